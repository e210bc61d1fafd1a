package accounts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host"
)

func FuzzAccountFiles(f *testing.F) {
	f.Add("root:x:0:0:Root,1,2,3,more:/root:/bin/sh\r\n+nis::::::\n# a\ntoor:*:0:0:::\nroot:x:1:1:::")
	f.Add("wheel:*:0:a,,b\nempty:*:1\n")
	f.Add("root:$6$a$b:19000:0:99999:7:::\nroot:*:0:0:class:0:0:Root:/root:/bin/sh\n")
	f.Fuzz(func(t *testing.T, text string) {
		users := parseTable(text, parseUser)
		for _, u := range users.entries {
			line := fmt.Sprintf("%s:%s:%d:%d:%s:%s:%s", u.Name, u.Password, u.UID, u.GID, u.Gecos, u.Home, u.Shell)
			back, _ := parseTable(line, parseUser).named(u.Name)
			named, _ := users.named(u.Name)
			if numbered, found := users.numbered(u.UID); back != u || named != u || !found || numbered.UID != u.UID {
				t.Errorf("%v reads back as %v, is found by name as %v and by id as %v", u, back, named, numbered)
			}
			if gecos := u.Profile().Gecos(); (User{Gecos: gecos}).Profile().Gecos() != gecos {
				t.Errorf("the comment %q changes each time that it is written", gecos)
			}
		}
		for _, g := range parseTable(text, parseGroup).entries {
			if strings.ContainsAny(strings.Join(g.Members, ""), ",:\n") {
				t.Errorf("the members %q hold a separator", g.Members)
			}
		}
		for _, p := range []host.Platform{{Kernel: "Linux"}, {Kernel: "FreeBSD"}} {
			for _, s := range parseTable(text, func(fields []string) (Shadow, bool) { return parseShadow(p, fields) }).entries {
				if len(s.Limits) != len(Limits(p)) {
					t.Errorf("%s has the limits %v", s.Name, s.Limits)
				}
			}
		}
	})
}
