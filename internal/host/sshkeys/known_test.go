package sshkeys

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestAKeyMayComeWithItsOwnFingerprintOnly(t *testing.T) {
	key := Key{Type: "ssh-rsa", Data: "AAAA"}
	own, err := key.Fingerprint("")
	if err != nil {
		t.Fatal(err)
	}
	h := calltest.New(t, nil).Host
	for fingerprint, accepted := range map[string]bool{own: true, "SHA256:other": false} {
		file, err := OpenKnown(t.Context(), h, "", filepath.Join(t.TempDir(), "known_hosts"))
		if err != nil {
			t.Fatal(err)
		}
		server := Server{Name: "db"}
		_, err = file.Set(t.Context(), h, server, Pin{Key: key.Data, Type: key.Type, Fingerprint: fingerprint})
		if (err == nil) != accepted || (len(file.Find(server)) == 1) != accepted {
			t.Errorf("with %s: %v, and the file has %v", fingerprint, err, file.Find(server))
		}
	}
}

// hashedFile writes a known_hosts file for servers named by their numbers.
func hashedFile(t *testing.T, servers int) string {
	var lines []string
	for i := range servers {
		lines = append(lines, HostKey{"h" + strconv.Itoa(i), Key{Type: "ssh-rsa", Data: "AAAA"}}.Hashed().line())
	}
	path := filepath.Join(t.TempDir(), "known_hosts")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHashedNamesInTheFilesOrderCostNoMoreInALargerFile(t *testing.T) {
	allocations := func(servers int) float64 { // Each hash that is tried allocates.
		h, path, next := calltest.New(t, nil).Host, hashedFile(t, servers), 0
		return testing.AllocsPerRun(servers-1, func() {
			file, err := OpenKnown(t.Context(), h, "", path)
			if err != nil || !file.hasPinned(Server{Name: "h" + strconv.Itoa(next)}, Pin{}) {
				t.Fatalf("server %d was not found: %v", next, err)
			}
			next++
		})
	}
	if small, large := allocations(100), allocations(1000); large > 2*small {
		t.Errorf("%v allocations for each of 100 servers, but %v for each of 1,000", small, large)
	}
}

func TestAHashedNameIsFoundWhereverTheLastSearchEnded(t *testing.T) {
	file, err := OpenKnown(t.Context(), calltest.New(t, nil).Host, "", hashedFile(t, 5))
	if err != nil {
		t.Fatal(err)
	}
	for _, number := range []int{3, 1, 5, 4, 0, 0} {
		server := Server{Name: "h" + strconv.Itoa(number)}
		if file.hasPinned(server, Pin{}) != (number < 5) || file.hasPinned(server, Pin{Type: "ed25519"}) || file.hasPinned(server, Pin{Fingerprint: "SHA256:other"}) {
			t.Errorf("%s is misjudged", server)
		}
	}
}
