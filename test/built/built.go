// Package built gives tests the programs that make build writes.
package built

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	// Imported only so that go test's cache knows what the programs are made of.
	_ "github.com/natron-cm/natron/internal/cli/backupcmd"
	_ "github.com/natron-cm/natron/internal/cli/clustercmd"
	_ "github.com/natron-cm/natron/internal/cli/demo"
	_ "github.com/natron-cm/natron/internal/cli/execcmd"
	_ "github.com/natron-cm/natron/internal/cli/explaincmd"
	_ "github.com/natron-cm/natron/internal/cli/initcmd"
	_ "github.com/natron-cm/natron/internal/cli/keycmd"
	_ "github.com/natron-cm/natron/internal/cli/mastercmd"
	_ "github.com/natron-cm/natron/internal/cli/migratecmd"
	_ "github.com/natron-cm/natron/internal/cli/minioncmd"
	_ "github.com/natron-cm/natron/internal/cli/natscmd"
	_ "github.com/natron-cm/natron/internal/cli/operatorcmd"
	_ "github.com/natron-cm/natron/internal/cli/secretcmd"
	_ "github.com/natron-cm/natron/internal/cli/selfcmd"
	_ "github.com/natron-cm/natron/internal/cli/validatecmd"
)

// binVariable names the folder that make build wrote the programs to.
const binVariable = "NATRON_TEST_BIN"

// Main is the TestMain of a package that is directly in test/. It builds the programs, unless they are given.
func Main(m *testing.M) {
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

// Program is the path of one, such as "natron".
func Program(name string) string { return filepath.Join(os.Getenv(binVariable), name) }
