package scm

import (
	"strings"
	"testing"
)

func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{`"C:\a b\c.exe" -x`, `C:\a b\c.EXE -x`, "a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if program, rest, _ := splitCommand(text); !strings.HasPrefix(strings.TrimPrefix(text, `"`), program) || !strings.Contains(text, rest) {
			t.Errorf("got %q and %q", program, rest)
		}
	})
}
