//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/bench/rig"
	// Imported only so that go test's cache knows what the built programs are made of.
	_ "github.com/natron-cm/natron/internal/cli/mastercmd"
	_ "github.com/natron-cm/natron/internal/cli/minioncmd"
)

func TestEverySuiteWorksAtATinySize(t *testing.T) {
	probe := exec.Command("true")
	probe.SysProcAttr = rig.Namespaces()
	if err := probe.Run(); err != nil {
		t.Skip("cannot make namespaces:", err)
	}
	bin, out := t.TempDir(), t.TempDir()
	said, err := exec.Command("make", "-C", "..", "bench", "BIN="+bin, "BENCHFLAGS=-tiny -runs 1 -timeout 1m -out "+out).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	for _, suite := range suites() {
		table, err := os.ReadFile(filepath.Join(out, suite.Name+".md"))
		if rows := strings.Count(string(table), "\n| ") - 1; err != nil || rows < 1 || suite.Name == "fleet" && rows != 13 {
			t.Errorf("%s has %d rows: %v\n%s", suite.Name, rows, err, table)
		}
	}
}
