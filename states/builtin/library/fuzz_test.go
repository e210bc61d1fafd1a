package library

import (
	"slices"
	"strings"
	"testing"
)

func FuzzRequests(f *testing.F) {
	for _, seed := range []string{"a>=1,<2, b[x,y], c; python_version<'3', d", "a>1;<2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if requests := splitRequests(text); slices.Contains(requests, "") || len(requests) > strings.Count(text, ",")+1 {
			t.Errorf("got %q", requests)
		}
	})
}
