//go:build hosts && linux

package packages

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

const (
	checkout = "../.."
	target   = "linux-" + runtime.GOARCH
	next     = "99.0.0" // The release to upgrade to.
)

// shared is the folder that every host has at /mnt. It holds dist, the same of the next release, and examples.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "natron-packages-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

var fill = sync.OnceValue(func() error {
	const script = `chmod 755 "$1"; cp -R examples packaging/freebsd "$1"
		make dist TARGETS="$2" DIST="$1/dist"; make dist TARGETS="$2" DIST="$1/next" VERSION="$3"`
	cmd := exec.Command("sh", "-ec", script, "sh", shared, target, next)
	cmd.Dir = checkout
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, said)
	}
	return nil
})

func boot(t *testing.T, image debian.Image) *debian.Host {
	t.Helper()
	debian.Require(t)
	if err := fill(); err != nil {
		t.Fatal(err)
	}
	h := debian.BootFresh(t, image, shared, "/mnt")
	t.Cleanup(func() {
		if t.Failed() {
			said, _ := h.Try("journalctl -n 40 -o cat -u 'natron-*'")
			t.Logf("journal:\n%s", said)
		}
	})
	return h
}

func await(t *testing.T, h *debian.Host, script string) {
	t.Helper()
	debian.Await(t, script, func() bool { _, ok := h.Try(script); return ok })
}

// expectWords checks that a script prints each of some texts, whatever its commands exit with.
func expectWords(t *testing.T, h *debian.Host, script string, texts ...string) {
	t.Helper()
	got, _ := h.Try("set +e; " + script)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%s: want %q in:\n%s", script, text, got)
		}
	}
}
