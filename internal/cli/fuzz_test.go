package cli

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSplit takes a command line with a word to each line. Written in its normal form, it must mean the same.
func FuzzSplit(f *testing.F) {
	f.Add("-lquiet\nweb*\n--no-col\ntest.arg\n--out=json\n-5\n-c\n/a\n--\n--b")
	f.Add("--state-output\nterse\n-h\n--=\n-é")
	f.Fuzz(func(t *testing.T, text string) {
		flags := slices.Concat(ConfigFlags(), OutputFlags(), StateFlags(), RequestFlags())
		first := split(flags, strings.Split(text, "\n"))
		if first.err != nil {
			return
		}
		second := split(flags, slices.Concat(first.flags, []string{"--"}, first.operands()))
		if second.err != nil || !slices.Equal(first.flags, second.flags) || !slices.Equal(first.operands(), second.operands()) {
			t.Errorf("%q %q became %q %q, %v", first.flags, first.operands(), second.flags, second.operands(), second.err)
		}
	})
}
