package source

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/tree"
)

// FuzzNamesAndHashes takes the input as a salt:// URL, a source_hash, and a file of digests.
func FuzzNamesAndHashes(f *testing.F) {
	digest := strings.Repeat("aB", 16)
	for _, seed := range []string{"md5=" + digest, digest + " *dir/a.tgz\r\n", "\ufeffMD5 (a.tgz) = " + digest, "salt://a//b/../c?saltenv=dev", `salt://|a\..\b`} {
		f.Add(seed, "a.tgz")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		if h, found := pickHash(text, name); found {
			if back, _ := ParseHash(h.Type + "=" + h.Digest); back != h || !strings.Contains(strings.ToLower(text), h.Digest) {
				t.Errorf("%v is not a digest of the list", h)
			}
		} else if h, ok := ParseHash(text); ok {
			t.Errorf("%v is a digest, but not in a file", h)
		}
		// A file's own line wins over those of others.
		if own := strings.Repeat("0", 64); name != "" && strings.Trim(name, "ghijklmnopqrstuvwxyz") == "" && !strings.Contains(text, name) {
			if h, _ := pickHash(text+"\n"+own+"  "+name, name); h.Digest != own {
				t.Errorf("%s got the digest %v", name, h)
			}
		}
		inTree, _, _ := tree.ParseURL(text)
		if clean, err := tree.CleanName(inTree); err == nil {
			if again, _ := tree.CleanName(clean); again != clean || !fs.ValidPath(clean) {
				t.Errorf("%q is not a name within the tree", clean)
			}
		}
	})
}
