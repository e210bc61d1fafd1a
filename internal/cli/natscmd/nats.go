// Package natscmd is `natron nats-config`.
package natscmd

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/transport/external"
)

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "nats-config", Usage: "write the files that external NATS servers need", ArgsUsage: "FOLDER",
		Description: "Run it first on the one master whose CA, keys and history are to move to those servers.\n" +
			"Run it again, on any master, after `natron key rotate-ca`.\n\n" +
			"Example:\n   natron nats-config /tmp/natron --at /etc/nats/natron",
		Flags:  append(cli.ConfigFlags(), cli.Text("at", "the `PATH` that the folder will have on the servers, if it is another")),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	if c.NArg() != 1 {
		return cli.Usagef("name one folder to write to")
	}
	folder, err := filepath.Abs(c.Args().First())
	if err != nil {
		return err
	}
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return err
	}
	if err := cli.BecomeUser(&cfg.Common); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	at := cmp.Or(c.String("at"), filepath.ToSlash(folder))
	setup, err := cluster.ServerSetup(cfg, at)
	if err != nil {
		return err
	}
	for name, data := range setup {
		if err := files.WriteAtomic(filepath.Join(folder, name), data, 0o600); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(c.App.Writer, `Wrote %s. Guard its %s: whoever has that can pose as the master. Next:
1. Put the folder at %s on each NATS server, readable by the server's user alone.
2. Include %s in each server's configuration, and start or reload it.
3. List the servers under nats_servers in the master's configuration, and start or restart it.
`, folder, external.ServerFile, at, path.Join(path.Base(at), external.MainFile))
	return err
}
