package engine

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSlotArguments(f *testing.F) {
	for _, seed := range []string{`a, b="x,)", c=[1, {2: (3)}]).stdout ~ x`, `)`, `"open`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words, rest, closed := splitArguments(text)
		if !closed {
			return
		}
		again, left, _ := splitArguments(strings.Join(words, ",") + ")" + rest)
		if !slices.Equal(again, words) || left != rest {
			t.Errorf("%q then %q is read back as %q then %q", words, rest, again, left)
		}
	})
}
