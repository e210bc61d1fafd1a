package archive

import (
	"slices"
	"strings"
	"testing"
)

func FuzzOptions(f *testing.F) {
	for _, seed := range []string{"xzf --strip-components 1 --exclude=a b", "-oq --no-same-owner"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, isZip := range []bool{false, true} {
			if o, err := parseOptions(strings.Fields(text), isZip); err == nil && (o.Strip < 0 || slices.ContainsFunc(o.Include, func(name string) bool { return name[0] == '-' })) {
				t.Errorf("got %+v", o)
			}
		}
	})
}
