package status

import (
	"strings"
	"testing"
)

func FuzzTables(f *testing.F) {
	for _, seed := range []string{"Filesystem 1K-blocks Used Available Capacity Mounted on\nmy disk 10 4 6 40% 1 2 33% /a b\n", "up 1 day\nUSER TTY LOGIN@ WHAT\nroot pts/0 09:00 vi a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, v := range append(parseDF(text, false), parseDF(text, true)...) {
			if len(v.figures) != 4 || v.device == "" || v.mount == "" {
				t.Errorf("got %+v", v)
			}
		}
		if sessions := parseSessions(text).Len(); sessions > strings.Count(text, "\n") {
			t.Errorf("got %d sessions", sessions)
		}
	})
}
