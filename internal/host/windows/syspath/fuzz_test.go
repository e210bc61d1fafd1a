package syspath

import (
	"slices"
	"strings"
	"testing"
)

func FuzzPath(f *testing.F) {
	for _, seed := range []string{`C:\a;"C:\b;c";;%X%\d; `, `a"b;c`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		folders := split(text)
		if again := split(strings.Join(folders, ";")); !slices.Equal(again, folders) {
			t.Errorf("%q is read back as %q", folders, again)
		}
	})
}
