package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/states/statetest"
)

type texts = map[string]string

// sls turns lines such as "file.managed a: contents: x" into states. The name is a path in the
// work folder, and ~ stands for that folder.
func sls(lines string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(lines), "\n") {
		head, arguments, _ := strings.Cut(strings.TrimSpace(line), ": ")
		kind, name, _ := strings.Cut(head, " ")
		if !strings.Contains(name, "://") {
			name = "~/" + name
		}
		fmt.Fprintf(&out, "s%d:\n  %s: [name: '%s', %s]\n", i, kind, name, arguments)
	}
	return strings.ReplaceAll(out.String(), "~", "@WORK@")
}

const gone = "(gone)"

func wantFiles(t *testing.T, h *statetest.Host, want texts) {
	t.Helper()
	for name, text := range want {
		path := filepath.Join(h.Work, name)
		data, _ := os.ReadFile(path)
		if stat, err := os.Lstat(path); err != nil {
			data = []byte(gone)
		} else if strings.HasPrefix(text, "mode ") {
			data = []byte("mode " + stat.Mode().String())
		}
		if string(data) != text {
			t.Errorf("%s: got %q, want %q", name, data, text)
		}
	}
}
