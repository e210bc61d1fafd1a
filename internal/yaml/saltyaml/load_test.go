package saltyaml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

func loadFile(text string) (value.Value, error) {
	return Load(text, &diag.File{Name: "f.sls", Text: text})
}

func TestScalarsHaveSaltsTypes(t *testing.T) {
	for text, want := range map[string]string{
		"yes": "True", "Off": "False", "y": "'y'", "yEs": "'yEs'", "~": "None", "": "None", "None": "'None'",
		"0644": "644", "000": "0", "-010": "-8", "0888": "'0888'", "0o644": "'0o644'", "0x1F": "31", "0b11": "3", "1_000": "1000",
		"22:22": "1342", "22:61": "'22:61'", "0:30": "'0:30'", "1:30.5": "90.5", "12345678901234567890": "12345678901234567890",
		"1.10": "1.1", "1.": "1.0", ".5": "0.5", "-.5": "'-.5'", "1e3": "'1e3'", "1.0e3": "'1.0e3'", "1.0e+3": "1000.0",
		"-.inf": "-inf", ".NaN": "nan", "1.2.3": "'1.2.3'", "2020-01-02": "'2020-01-02'", "'1'": "'1'", "=": "'='",
		"!!str 1": "'1'", "!!int '1'": "1", "!!float 1": "1.0", "!!bool 'ON'": "True", "!!binary |\n  /w\n  ==": `b'\xff'`,
		"!!set {a, b}": "['a', 'b']", "!!pairs [a: 1]": "[('a', 1)]", "{on: 1, 0644: 2}": "{True: 1, 644: 2}",
	} {
		got, err := loadFile("k: " + text)
		if want = "{'k': " + want + "}"; value.Repr(got) != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestMergeKeysComeFirstAndLose(t *testing.T) {
	got, err := loadFile("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n  '<<': 4\n")
	if err != nil {
		t.Fatal(err)
	}
	if c := value.Repr(got.(*value.Map).At("c")); c != "{'y': 1, 'z': 2, 'x': 3, '<<': 4}" {
		t.Errorf("got %s", c)
	}
}

func TestEntriesKnowWhereAndHowTheyWereTyped(t *testing.T) {
	got, err := loadFile("a:\n  - é: [x, 1.10]\n    mode: &m 0644\nb: *m\n")
	if err != nil {
		t.Fatal(err)
	}
	root := got.(*value.Map)
	inner := root.At("a").(*value.List).Items[0].(*value.Map)
	for want, origin := range map[string]*value.Origin{
		"2:5 ": root.At("a").(*value.List).Origin(0), "2:12 1.10": inner.At("é").(*value.List).Origin(1),
		"3:5 0644": inner.Entry("mode").Origin, "4:1 0644": root.Entry("b").Origin,
	} {
		if got := fmt.Sprintf("%d:%d %s", origin.Pos().Line, origin.Pos().Column, origin.Typed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMissingValueInBracketsIsAtItsOwnLine(t *testing.T) {
	_, err := Load("x: {a: 1,\n  b: 2,\n  c: ]\ny: 1\n", nil)
	if problems := diag.From(err); len(problems) != 1 || problems[0].Pos.Line != 3 {
		t.Errorf("got %v, want an error at line 3", err)
	}
}

func TestErrorsAreAtTheLineToMend(t *testing.T) {
	const before = "one:\n  test.nop:\n    - name: 'a\n      b'\n    - other: [1,\n       2]\n"
	const after = "last:\n  test.nop:\n    - name: 'x'\n"
	for damage, want := range map[string]string{
		"   - order: 1\n":       "indentation",
		"\t- order: 1\n":        "tab",
		"    - a: b: c\n":       "mapping values are not allowed",
		"    - a: 'open\n":      "quote is not closed",
		"    - a: \"open\n":     "quote is not closed",
		"    - a: [1, 2\n":      "brackets",
		"    - a: [x?y, ?]]\n":  "quote a value that has a ?",
		"    - a: *nope\n":      "starts with *",
		"    - a: %x\n":         "starts with %",
		"    - a: {{ b }}\n":    "cannot be a key",
		"    - a: !vault x\n":   "tag !vault",
		"    - a: !!int x\n":    "tag !!int",
		"    - a: &a [*a]\n":    "inside the value",
		"    - <<: 1\n":         "takes a mapping",
		"    - a: \x01\n":       "control characters",
		"one: 2\n":              "conflicting ID 'one' (first given at f.sls:1)",
		"two:\u00a0x\n":         "no-break space",
		"no colon\n":            "could not find expected ':'",
		"---\n":                 "only one YAML document",
		"two\n  test.nop: []\n": "colon",
		"two:\t\"\\q\"\n":       "unknown escape",
		"x: " + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "\n": "nested more than",
	} {
		_, err := loadFile(before + damage + after)
		if err == nil || !strings.HasPrefix(err.Error(), "f.sls:7: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want line 7 and %q", damage, err, want)
		}
	}
}

func TestAliasesCannotMultiply(t *testing.T) {
	for _, level := range []string{"l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d]\n", "l%d: &l%[1]d {<<: *l%d, k%[1]d: [*l%[2]d, *l%[2]d]}\n"} {
		text := "l0: &l0 {a: b}\n"
		for i := range 100 {
			text += fmt.Sprintf(level, i+1, i)
		}
		if _, err := loadFile(text); len(diag.From(err)) != 1 || !strings.Contains(err.Error(), "aliases expand") {
			t.Errorf("got %.200v", err)
		}
	}
}

func TestForeignFilesHaveOctalNumbers(t *testing.T) {
	if got, err := LoadForeign("[0644, 0, 0x10, 10]"); value.Repr(got) != "[420, 0, 16, 10]" {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func states(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "file-%d:\n  file.managed:\n    - name: /etc/app/%[1]d.conf\n    - mode: '0644'\n    - require:\n      - file: file-%d\n\n", i, i-1)
	}
	return text.String()
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(count, " states"), func(b *testing.B) {
			text := states(count)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(text, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
