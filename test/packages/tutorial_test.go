//go:build hosts && linux

package packages

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// Each sh block says in its first line where it runs. Each line of a text block is in the output of the block before.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(checkout + "/docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	master, web := boot(t, debian.Image{}), boot(t, debian.Image{})
	master.Cable(web)
	hosts := map[string]*debian.Host{"# On the master": master, "# On web1": web}
	var said, token string
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)\n```").FindAllStringSubmatch(string(page), -1) {
		language, text := block[1], block[2]
		place, script, _ := strings.Cut(text, "\n")
		switch h := hosts[place]; {
		case language == "text":
			for line := range strings.SplitSeq(text, "\n") {
				if !strings.Contains(said, line) {
					t.Errorf("the page shows %q, and the output was:\n%s", line, said)
				}
			}
		case h != nil:
			if strings.HasSuffix(script, "test.ping") {
				await(t, h, script) // A reader is slower than the minion's first start.
			}
			if said = h.Sh(strings.Replace(script, "TOKEN", token, 1)); strings.HasPrefix(said, "natron://") {
				token = said
			}
		case script == "make dist TARGETS=linux-amd64": // boot has run that, for all the tests.
			master.Sh("cp -R /mnt/dist /tmp")
			web.Sh("cp -R /mnt/dist /tmp")
		default:
			t.Fatalf("there is no place to run:\n%s", text)
		}
	}
	expectWords(t, web, "natron-minion doctor; cat /etc/motd", "No problem found", "Natron manages")
}
