package saltyaml

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

const usualYAML = `# A comment.
---
include: [a.b, 'c', {d: 1.10, "e": [yes, -5,]}]
é x:   # Another.
  file.managed:

    - name: /etc/a#b:c
    -   mode: 0644
        user: 'it''s'
    - contents: |
        one

          two # kept
    - - "a\n\"b"
      -
    - text: |-
       x
  pkg.installed:
  - pkgs:
    - vim
  empty:
last: ~`

// describe writes a value with all of its origins.
func describe(v value.Value) string {
	text := value.Repr(v)
	value.Walk(v, func(_, inner value.Value, origin *value.Origin) value.Value {
		text += fmt.Sprint(" ", origin)
		return inner
	})
	return text
}

// checkQuick reports whether the quick reader took text, and fails if yaml.v3 then disagrees.
func checkQuick(t interface{ Fatalf(string, ...any) }, text string) bool {
	got, taken := new(loader).quickLoad(text)
	if taken {
		if want, err := new(loader).fullLoad(text); err != nil || describe(got) != describe(want) {
			t.Fatalf("%q\n quick: %s\n  full: %s, %v", text, describe(got), describe(want), err)
		}
	}
	return taken
}

func TestQuickReaderTakesUsualYAML(t *testing.T) {
	for _, text := range []string{usualYAML, states(20), "", "word"} {
		if !checkQuick(t, text) {
			t.Errorf("it gave up on %q", text)
		}
	}
}

func TestQuickReaderAgreesOnDamagedYAML(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("|| |  |\n|\n  |\n    |:|: |- |-|#| #|'|\"|\\|[|]|{|}|,|?|\t|a|1|é|---|...|<<", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := usualYAML
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			text = text[:at] + pieces.Draw(t, "piece") + text[min(at+rapid.IntRange(0, 3).Draw(t, "cut"), len(text)):]
		}
		checkQuick(t, text)
	})
}

func FuzzQuickReaderAgrees(f *testing.F) {
	for _, seed := range []string{usualYAML, "a: |\n b\n  \n", "- [a, {b: c}]\n-\n  d: 'e'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkQuick(t, text) })
}
