package revision

import (
	"slices"
	"strings"
	"testing"
)

func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"100644 blob 0123abcd      12\ta/b.sls", "160000 commit 0123abcd       -\t../c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if e, _, err := parseEntry(text); err == nil && slices.Contains(strings.Split(e.name, "/"), "..") {
			t.Errorf("%q leads out of the folder", e.name)
		}
	})
}
