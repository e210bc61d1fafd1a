// Package backupcmd is `natron backup` and `natron restore`.
package backupcmd

import (
	"context"
	"errors"
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/backup"
)

// Backup makes the command.
func Backup() *urfave.Command {
	return command("backup", "save the master's CA, keys and history",
		"The master may be running. The file holds the CA's key, so guard it as you do the master.\n\nExample:\n   natron backup master.tar.gz", write)
}

// Restore makes the command.
func Restore() *urfave.Command {
	return command("restore", "put a backup in place for a new master",
		"pki_dir and cachedir must be empty. Minions then connect as before.\n\nExample:\n   natron restore master.tar.gz", restore)
}

func command(name, usage, description string, work func(ctx context.Context, cfg *config.Master, path string) error) *urfave.Command {
	return &urfave.Command{
		Name: name, Usage: usage, ArgsUsage: "FILE", Description: description, Flags: cli.ConfigFlags(),
		Action: func(c *urfave.Context) error {
			if c.NArg() != 1 {
				return cli.Usagef("name one file")
			}
			cfg, err := cli.LoadMaster(c)
			if err != nil {
				return err
			}
			return work(c.Context, cfg, c.Args().First())
		},
	}
}

func write(ctx context.Context, cfg *config.Master, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(backup.Write(ctx, cfg, file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func restore(_ context.Context, cfg *config.Master, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// The files must be the master's user's, who may not be able to open the backup.
	if err := cli.BecomeUser(&cfg.Common); err != nil {
		return err
	}
	return backup.Restore(cfg, file)
}
