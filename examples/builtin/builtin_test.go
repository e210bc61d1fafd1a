package builtin

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/statetest"
)

func TestLoginsAreClosedOnce(t *testing.T) {
	h := statetest.New(t, nil, Types())
	h.Conform("Back at noon:\n  logins.closed: [file: '@WORK@/nologin']\n")
	calltest.Expect(t, calltest.New(t, nil, Functions()), "logins.open "+h.Work+"/nologin => False")
}

func TestLoginsAreOpenWithoutTheFile(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions()), "logins.open file=absent => True")
}

func TestThePageSizeIsAPowerOfTwo(t *testing.T) {
	g := value.NewMap(1)
	PageSize(g)
	if size, _ := g.At("page_size").(int); size == 0 || size&(size-1) != 0 {
		t.Errorf("got %s", value.Repr(g))
	}
}

func TestTheGuideShowsThisCode(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	code := read("state.go") + read("function.go") + read("grain.go") + read("builtin_test.go")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../CONTRIBUTING.md"), -1)
	if len(blocks) == 0 {
		t.Error("CONTRIBUTING.md has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(code, block[1]) {
			t.Errorf("CONTRIBUTING.md has code that is not here:\n%s", block[1])
		}
	}
}
