//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"github.com/natron-cm/natron/test/built"
)

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	built.Main(m)
}
