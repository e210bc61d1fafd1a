package cliarg

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

func TestWordsAreTypedAsSaltTypesThem(t *testing.T) {
	for word, want := range map[string]string{
		"1": "1", "2.5": "2.5", "no": "False", "None": "None", "null": "None", `"7"`: "'7'", "007": "7", "0x10": "16",
		"1_000": "'1_000'", "[1, b]": "[1, 'b']", "{k: v}": "{'k': 'v'}", "": "''", " ": "' '", "---": "'---'",
		"key: value": "'key: value'", "- a": "'- a'", "#tag": "'#tag'", "a #b": "'a #b'", "[open": "'[open'",
		"|": "'|'", "!": "'!'", "*star": "'*star'", "a\tb": `'a\tb'`, "2024-01-02": "'2024-01-02'",
		`{"a": "x #1"}`: "{'a': 'x #1'}", "echo a: b # c": "'echo a: b # c'",
	} {
		if got := value.Repr(Value(word)); got != want {
			t.Errorf("Value(%q) = %s, want %s", word, got, want)
		}
	}
}

func TestOnlyANameMakesAKeyword(t *testing.T) {
	positional, named := Parse([]string{"a=b=c", "k==v", "has space=1", "1a=2", "=x", "é.b-c=1", "A=1\necho", "raw=[1]", "empty="}, "raw")
	got := value.Repr(value.Tuple{value.NewList(positional...), named})
	want := `(['k==v', 'has space=1', '1a=2', '=x', 'A=1\necho'], {'a': 'b=c', 'é.b-c': 1, 'raw': '[1]', 'empty': ''})`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAVersionKeepsItsText(t *testing.T) {
	var target struct {
		Version args.Text `arg:"version"`
	}
	_, named := Parse([]string{"version=1.10"})
	if err := args.Bind(&target, nil, named); err != nil || target.Version != "1.10" {
		t.Errorf("got %q, %v", target.Version, err)
	}
}

func TestQuotedTextSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -"$-~]*`).Draw(t, "text")
		if _, named := Parse([]string{"k=" + strconv.Quote(text)}); named.At("k") != text {
			t.Fatalf("got %s", value.Repr(named))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=1", "{a: [1, {b: c}]}", "&a [*a]", "x=!!binary aGk=", "a #b", "'", "{<<: {a: 1}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		positional, named := Parse([]string{word})
		if len(positional)+named.Len() != 1 {
			t.Fatalf("%q gave %d positional and %d named arguments", word, len(positional), named.Len())
		}
		if _, err := value.Encode(value.Tuple{value.NewList(positional...), named}); err != nil && len(word) < value.MaxDepth {
			t.Fatalf("%q cannot be sent to a minion: %v", word, err)
		}
	})
}
