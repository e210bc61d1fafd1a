// Package mastercmd holds the commands that run on the master: the daemon, run and status.
package mastercmd

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master"
)

// Master is the master daemon, or salt-master.
func Master() *urfave.Command {
	return &urfave.Command{
		Name: "master", Usage: "serve a fleet",
		Description: "Example:\n   natron master -c /etc/natron -l info",
		Flags:       cli.DaemonFlags(),
		Action:      cli.Daemon[*config.Master]{Load: cli.LoadMaster, Run: master.Run}.Action,
	}
}
