package text_test

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/text/textfile"
)

// FuzzText feeds the small parsers below this folder. Package pyre has a target of its own.
func FuzzText(f *testing.F) {
	for _, seed := range [][2]string{
		{"top=1\n\n[a]\n; why\n  k = v\n    more\n#new = 0\n[b]\nk\n[a]\nk=2", "v"}, {"\ufeffa=1\r\n# k=2\r\n", "2"},
		{"[a]\n#new =\n =", "v"}, {"[a]\nk=1\n#new=\n m=2", "v"}, {"a*[!b-d]?[]x]", "azzeqx"}, {"*a*a*b", "aaab"}, {"10.0.0.1/255.255.0.0", ""}, {"fe80::1%a/64", ""}, {"\xff\xfea\x00\r\x00", ""},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, word string) {
		checkGlob(t, text, word)
		if network, err := netaddr.ParseNetwork(text); err == nil {
			if back, err := netaddr.ParseNetwork(network.String()); back != network {
				t.Errorf("the network %v reads back as %v, %v", network, back, err)
			}
		}
		if clean, err := textfile.Clean("f", []byte(text)); err == nil && (!utf8.ValidString(clean) || strings.ContainsAny(clean, "\r\x00")) {
			t.Errorf("%q is not clean", clean)
		}
		if word = strings.TrimSpace(word); !strings.ContainsAny(word, "\r\n") {
			checkEdits(t, text, word)
		}
	})
}

func checkGlob(t *testing.T, pattern, name string) {
	got := glob.Match(pattern, name)
	// The standard library agrees wherever its syntax is the same.
	if both := pattern + name; utf8.ValidString(both) && !strings.ContainsAny(both, `/\^`) && !strings.Contains(pattern, "[]") && !strings.ContainsFunc(both, func(r rune) bool { return r > '~' }) {
		if want, err := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name); err == nil && got != want && !strings.Contains(name, "!") && strings.Count(pattern, "[!") <= min(1, 2-strings.Count(pattern, "[")) {
			t.Errorf("matching %q with %q gives %v", name, pattern, got)
		}
	}
	if literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(name); !glob.Match(literal, name) {
		t.Errorf("%q does not match %q", name, literal)
	}
}

func checkEdits(t *testing.T, text, word string) {
	for _, separator := range []string{"=", " "} {
		file := edit.ParseINI(text, separator)
		file.Set("a", "new", word)
		if got, found := edit.ParseINI(file.String(), separator).Get("a", "new"); got != word || !found {
			t.Errorf("%q reads back from %q as %q", word, file, got)
		}
	}
	setting, pairs := edit.KeyValues{Separator: "=", Count: 1, Uncomment: "# ", Fallback: edit.Fallback{Append: true}}, []edit.Pair{{Key: "k", Value: word}}
	once, err := setting.Apply(text, pairs)
	if twice, _ := setting.Apply(once, pairs); err != nil || twice != once {
		t.Errorf("setting a key again turns %q into %q: %v", once, twice, err)
	}
}
