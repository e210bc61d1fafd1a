package saltyaml_test

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/rubyyaml"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// FuzzLoad wants each error on a line of the text, and each document to survive being written.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"a: &x [0644, 0x1f, 0b1, 1_000, 22:22, 1.5e+3, -.inf, 1:2.5, ~, yes, 2020-01-01]\nb: *x\n", "a: &m {k: 1}\nb:\n  <<: [*m]\n  é: |\n    x\n     y\n",
		"- !!binary aGk=\n- !!str 1\n- !!float '1'\n- !!set {a}\n- !!omap [a: 1]\n- !!python/tuple [1]\n", "? [a]\n: >-\n  x\n\n  y\n", ":sym: \"\\x00\\u2028\"",
		"a:\n\t- b", "a: b: c\n", "a: 'b\n", "a: 1\na: 2\n", "a: {{ b }}\n---\nc", "a: !encrypted YQ==",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, saved string, options uint8) {
		text, err := textfile.Clean("f", []byte(saved))
		if err != nil {
			return
		}
		style := saltyaml.Style{Layout: saltyaml.Layout(options % 3), Unicode: options&4 != 0, Width: int(options >> 5 * 10), Quote: "\x00'\"|"[options>>3&3]}
		checkDump(t, text, style)

		file := &diag.File{Name: "f", Text: text}
		_, _ = rubyyaml.Load(file)
		v, err := saltyaml.Load(text, file)
		for _, d := range diag.From(err) {
			if d.Pos.Line < 1 || d.Pos.Line > strings.Count(text, "\n")+1 || d.Detail() == "" {
				t.Fatalf("line %d is not in the text: %v", d.Pos.Line, d)
			}
		}
		if style.Quote = 0; err == nil && !strings.ContainsAny(text, "!*") { // Tags make other types, and aliases make much of little.
			checkDump(t, v, style)
		}
	})
}

func checkDump(t *testing.T, v value.Value, style saltyaml.Style) {
	style.Unsorted = true
	written, err := saltyaml.Dump(v, style)
	if err != nil {
		return
	}
	// Salt reads 0888 as a number, and yet writes that text without quotes.
	if back, err := saltyaml.LoadForeign(written); err != nil || value.Repr(back) != value.Repr(v) {
		t.Fatalf("%s is written as %q, which reads back as %s, %v", value.Repr(v), written, value.Repr(back), err)
	}
}
