//go:build unix

package e2e

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	// Imported only so that go test's cache knows what the built programs are made of.
	_ "github.com/natron-cm/natron/internal/cli/demo"
	_ "github.com/natron-cm/natron/internal/cli/execcmd"
	_ "github.com/natron-cm/natron/internal/cli/explaincmd"
	_ "github.com/natron-cm/natron/internal/cli/initcmd"
	_ "github.com/natron-cm/natron/internal/cli/keycmd"
	_ "github.com/natron-cm/natron/internal/cli/mastercmd"
	_ "github.com/natron-cm/natron/internal/cli/minioncmd"
	_ "github.com/natron-cm/natron/internal/cli/selfcmd"
)

// binVariable names the folder that make build wrote the programs to.
const binVariable = "NATRON_TEST_BIN"

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	if os.Getenv(binVariable) == "" {
		bin, err := os.MkdirTemp("", "natron-bin-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(bin)
		if said, err := exec.Command("make", "-C", "../..", "build", "BIN="+bin).CombinedOutput(); err != nil {
			log.Panicf("make build: %v\n%s", err, said)
		}
		os.Setenv(binVariable, bin)
	}
	m.Run()
}

func program(name string) string { return filepath.Join(os.Getenv(binVariable), name) }
