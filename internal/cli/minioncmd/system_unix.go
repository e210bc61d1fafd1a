//go:build unix

package minioncmd

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// SystemCommands lists the commands that only this operating system has.
func SystemCommands() []*urfave.Command { return nil }

func asService(daemon *urfave.Command) *urfave.Command { return daemon }

func load(c *urfave.Context, extra ...value.Entry) (*config.Minion, error) {
	return cli.LoadMinion(c, extra...)
}
