package glob

import (
	"path"
	"testing"

	"pgregory.net/rapid"
)

func TestMatchIsPythonsFnmatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*", "a/b", true}, {"/etc/*.conf", "/etc/a/b.conf", true}, {"?", "é", true}, {"a*b*c", "abcb", false},
		{"web[!0-4]", "web5", true}, {"web[!0-4]", "web3", false}, {"[]]", "]", true}, {"a[", "a[", true},
		{`a\*`, `a\b`, true}, {"[a-]", "-", true}, {"[^a]", "^", true}, {"A", "a", false}, {"", "", true},
	} {
		if Match(c.pattern, c.name) != c.want {
			t.Errorf("Match(%q, %q) is not %v", c.pattern, c.name, c.want)
		}
	}
}

func TestMatchAgreesWithPathMatchWhereTheyMeanTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`([ab*?]|\[a-c\]){0,7}`).Draw(t, "pattern"), rapid.StringMatching(`[abc]{0,8}`).Draw(t, "name")
		if want, _ := path.Match(pattern, name); Match(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}
