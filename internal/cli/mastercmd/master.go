// Package mastercmd holds the commands that run on the master: the daemon, exec and run.
package mastercmd

import (
	"log/slog"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/master"
)

// Master is the master daemon, or salt-master.
func Master() *urfave.Command {
	return &urfave.Command{
		Name: "master", Usage: "serve a fleet",
		Description: "Example:\n   natron master -c /etc/salt -l info",
		Flags:       cli.DaemonFlags(),
		Action: func(c *urfave.Context) error {
			cfg, err := cli.LoadMaster(c)
			if err != nil {
				return err
			}
			return cli.Serve(c, &cfg.Common, func(log *slog.Logger) error { return master.Run(c.Context, cfg, log) })
		},
	}
}
