package saltyaml

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

// The expected texts are PyYAML's, with libyaml.
func TestDumpLaysOutAsPyYAML(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("lorem ipsum ", 4))
	for _, c := range []struct {
		source string
		style  Style
		want   string
	}{
		{"{b: [1, [2]], a: {c: []}}", Style{}, "a:\n  c: []\nb:\n- 1\n- [2]\n"},
		{"{b: [{c: 1, d: [2]}]}", Style{Layout: Block, Indent: 4}, "b:\n-   c: 1\n    d:\n    - 2\n"},
		{"{b: 1, a: 2}", Style{Layout: Flow, Unsorted: true, ExplicitStart: true}, "--- {b: 1, a: 2}\n"},
		{"{2: 1, a: 2, 1: 3}", Style{}, "{2: 1, a: 2, 1: 3}\n"},
		{"{a: &x [1], b: *x}", Style{Layout: Block}, "a: &id001\n- 1\nb: *id001\n"},
		{`['no', '1.0', '2020-01-01', '', 'a:b', é, "\t", 1.0e+20]`, Style{}, `['no', '1.0', '2020-01-01', '', 'a:b', "\xE9", "\t", 1.0e+20]` + "\n"},
		{"{a: " + long + "}", Style{Layout: Block, Width: 20}, "a: lorem ipsum lorem ipsum\n  lorem ipsum lorem ipsum\n"},
		{`{a: "x\ny\n"}`, Style{Layout: Block}, "a: 'x\n\n  y\n\n  '\n"},
		{`{a: "x\ny\n"}`, Style{Quote: '|'}, "\"a\": |\n  x\n  y\n"},
		{"{a: !!binary /w==}", Style{}, "a: !!binary |\n  /w==\n"},
	} {
		v, err := Load(c.source, nil)
		if got, dumpErr := Dump(v, c.style); got != c.want || errors.Join(err, dumpErr) != nil {
			t.Errorf("%s gives %q, %v; want %q", c.source, got, errors.Join(err, dumpErr), c.want)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom(strings.Split("a|word | |\n|:|: | #|-|?|'|\"|\\|é|😀|\t|,|[|{|1|0|.|yes|~|---|*|<<|\r", "|"))
	return rapid.Map(rapid.SliceOfN(pieces, 0, 40), func(parts []string) string { return strings.Join(parts, "") })
}

func anyValue(depth int) *rapid.Generator[value.Value] {
	return rapid.Custom(func(t *rapid.T) value.Value {
		switch rapid.IntRange(0, 3+min(depth, 1)*3).Draw(t, "kind") {
		case 0:
			return rapid.SampledFrom([]value.Value{nil, true, false, 0, -7, 1.5, 1e-7, value.Bytes("\xff")}).Draw(t, "scalar")
		case 1, 2, 3:
			return awkwardText().Draw(t, "text")
		case 4:
			return value.NewList(rapid.SliceOfN(anyValue(depth-1), 0, 4).Draw(t, "items")...)
		}
		m := value.NewMap(0)
		for range rapid.IntRange(0, 4).Draw(t, "size") {
			m.Set(awkwardText().Draw(t, "key"), anyValue(depth-1).Draw(t, "value"))
		}
		return m
	})
}

func TestLoadReadsBackWhatDumpWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(3).Draw(t, "value")
		text, err := Dump(v, Style{
			Layout: Layout(rapid.IntRange(0, 2).Draw(t, "layout")), Unicode: rapid.Bool().Draw(t, "unicode"),
			Width: rapid.IntRange(0, 40).Draw(t, "width"), Indent: rapid.IntRange(2, 5).Draw(t, "indent"),
		})
		got, loadErr := Load(text, nil)
		if !value.Equal(got, v) || errors.Join(err, loadErr) != nil {
			t.Fatalf("%s\nreads back as %s, %v", text, value.Repr(got), errors.Join(err, loadErr))
		}
	})
}
