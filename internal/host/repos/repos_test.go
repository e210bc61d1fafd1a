package repos

import (
	"path"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// The edits are made in a dry run's forecast, so this machine's own files are neither read nor changed.
func TestEditsConverge(t *testing.T) {
	const list, sources, yumFile = "/etc/apt/sources.list.d/a.list", "/etc/apt/sources.list.d/a.sources", "/etc/yum.repos.d/a.repo"
	const paragraph = "Types: deb\nURIs: http://x/\nSuites: one two\nComponents: main more\nSigned-By: /k.gpg\n"
	for _, c := range []struct {
		name, family, file, before string
		repo                       Repo
		absent                     bool
		after                      string
	}{
		{"an equal line stays", "Debian", list, "\ufeffdeb  [ arch=arm64 ] http://x/ s b a\r\n", Repo{Name: "deb [arch=arm64] http://x s a b"}, false, "\ufeffdeb  [ arch=arm64 ] http://x/ s b a\r\n"},
		{"a line is enabled in place", "Debian", list, "# note\n#deb http://x s a\n# end", Repo{Name: "deb http://x s a", Comps: []string{"a,b"}}, false, "# note\ndeb http://x s a b\n# end\n"},
		{"architectures part sources", "Debian", list, "deb [arch=i386] http://x s a\n", Repo{Name: "deb [arch=arm64] http://x s a", File: list}, false, "deb [arch=i386] http://x s a\ndeb [arch=arm64] http://x s a\n"},
		{"clean_file", "Debian", list, "deb http://old s a\ndeb http://x s a\n", Repo{Name: "deb http://x s a", File: list, CleanFile: true}, false, "deb http://x s a\n"},
		{"one component goes", "Debian", list, "deb http://x s a b\n", Repo{Name: "deb http://x s b"}, true, "deb http://x s a\n"},
		{"a paragraph satisfies a line", "Debian", sources, paragraph, Repo{Name: "deb http://x two main more"}, false, paragraph},
		{"one suite leaves a paragraph", "Debian", sources, paragraph, Repo{Name: "deb http://x two main more"}, true, strings.Replace(paragraph, "one two", "one", 1)},
		{
			"a section is edited in place", "RedHat", yumFile, "[v]\nname=V\nmirrorlist = http://m\ngpgkey=a\n  b\ngpgcheck=yes\n\n# next\n[w]\n",
			Repo{Name: "v", BaseURL: []string{"http://x"}, Settings: value.MapOf("gpgcheck", true, "gpgkey", "c\nd=e")}, false,
			"[v]\nname=V\ngpgkey=c\n d=e\ngpgcheck=yes\nbaseurl=http://x\nenabled=1\n\n# next\n[w]\n",
		},
		{"a section goes", "RedHat", yumFile, "[v]\nname=V\n# next\n[w]\n", Repo{Name: "v"}, true, "# next\n[w]\n"},
		{"apk", "Alpine", apkList, "http://a\n#http://b/\nhttp://c\n", Repo{Name: "http://b"}, false, "http://a\nhttp://b\nhttp://c\n"},
		{
			"FreeBSD", "FreeBSD", "/usr/local/etc/pkg/repos/own.conf", "", Repo{Name: "own", BaseURL: []string{"pkg+https://x/${ABI}"}, Settings: value.MapOf("priority", 5)},
			false, "own: {\n  url: \"pkg+https://x/${ABI}\",\n  priority: 5,\n  enabled: true,\n}\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := calltest.New(t, nil)
			s.Host.Platform.OSFamily = c.family
			files.Sequence(files.Remove("/etc/apt"), files.Remove(path.Dir(c.file)), files.MkdirAll(path.Dir(c.file), files.Attributes{}),
				files.Put(c.file, files.Text(c.before), files.Attributes{})).Foresee(s.Host)
			for _, changes := range []bool{c.before != c.after, false} {
				edit, err := Set(t.Context(), s, c.repo)
				if c.absent {
					edit, err = Delete(s.Host, c.repo)
				}
				if err != nil || edit.Changes.Len() > 0 != changes {
					t.Fatalf("changes %s, error %v", value.Repr(edit.Changes), err)
				}
				files.Sequence(edit.Files...).Foresee(s.Host)
			}
			if got, err := files.Read(s.Host, c.file); string(got) != c.after {
				t.Errorf("got %q (%v)\nwant %q", got, err, c.after)
			}
		})
	}
}

func TestAKeyIsSavedInTheFormThatItsNameAsksFor(t *testing.T) {
	packets := "\x98" + strings.Repeat("key", 40)
	armored := strings.ReplaceAll(encodeKey("k.asc", []byte(packets)), "\n", "\r\n")
	armored = strings.Replace(strings.Replace(armored, "\r\n", "\r\nComment: x\r\n", 1), armorEnd, "=AAAA\r\n"+armorEnd, 1)
	if got, err := decodeKey([]byte(armored)); encodeKey("k.gpg", got) != packets {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := decodeKey([]byte("<html>Not found</html>")); err == nil {
		t.Error("an error page was taken for a key")
	}
}

func TestAnAmendmentKeepsWhatItDoesNotMention(t *testing.T) {
	for _, c := range []struct{ family, file, before, want string }{
		{"RedHat", "/etc/yum.repos.d/a.repo", "[v]\nbaseurl = http://x\ngpgkey=a\n  b=c\nenabled=0\n", `'baseurl': 'http://x', 'gpgkey': 'a\nb=c', 'enabled': '0', 'priority': '5'}}`},
		{"Arch", "/etc/pacman.conf", "[options]\nColor\n[v]\nServer = http://x\nUsage = Search\n", "'Server': 'http://x', 'Usage': 'Search', 'priority': '5'}}"},
		{"FreeBSD", freeBSDFolder + "/v.conf", "# a: b\nv: { url: \"http://x/${ABI}\", enabled: no }\n", "'url': 'http://x/${ABI}', 'priority': 5}}"},
	} {
		s := calltest.New(t, nil)
		s.Host.Platform.OSFamily = c.family
		files.Sequence(files.Remove(path.Dir(c.file)), files.MkdirAll(path.Dir(c.file), files.Attributes{}),
			files.Put(c.file, files.Text(c.before), files.Attributes{})).Foresee(s.Host)
		edit, err := Amend(t.Context(), s, Repo{Name: "v", Settings: value.MapOf("priority", 5)})
		if err != nil {
			t.Fatal(err)
		}
		files.Sequence(edit.Files...).Foresee(s.Host)
		all, err := List(s.Host)
		if got := value.Repr(all); !strings.HasSuffix(got, c.want) || all.Len() != 1 || strings.Contains(got, "True") {
			t.Errorf("%s gave %s (%v)", c.family, got, err)
		}
	}
}
