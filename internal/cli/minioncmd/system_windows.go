package minioncmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/windows/private"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/winservice"
)

// SystemCommands lists the commands that only this operating system has.
func SystemCommands() []*urfave.Command {
	return []*urfave.Command{{
		Name: "service", Usage: "install or remove the Windows service", ArgsUsage: "install|remove",
		Description: "Examples:\n   natron-minion service install --start\n   natron-minion service remove",
		Flags:       []urfave.Flag{cli.ConfigDirFlag(), cli.Switch("start", "start the service once it is installed")},
		Action:      service,
	}}
}

func service(c *urfave.Context) error {
	switch action := c.Args().First(); {
	case c.NArg() != 1 || action != "install" && action != "remove":
		return cli.Usagef("say install or remove")
	case action == "remove" && c.NumFlags() > 0:
		return cli.Usagef("remove takes no options")
	case !private.Privileged():
		return errors.New("run this as an administrator, from an elevated prompt")
	case action == "remove":
		return winservice.Remove(c.Context)
	}
	cfg, err := loadSecurely(c, true)
	if err != nil {
		return err
	}
	for _, warning := range cfg.Warnings {
		_, _ = fmt.Fprintln(c.App.ErrWriter, warning.Error())
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err == nil {
		err = private.Claim(dir)
	}
	if err != nil {
		return err
	}
	program, err := winservice.Install(c.Context, []string{"minion", "--service", "--config-dir", dir}, c.Bool("start"))
	if err == nil {
		_, err = fmt.Fprintf(c.App.Writer, "The service %s runs %s, with the settings in %s.\n", winservice.Name, program, filepath.Join(dir, "minion"))
	}
	return err
}

// asService gives the daemon the switch that Windows starts it with.
func asService(daemon *urfave.Command) *urfave.Command {
	run := daemon.Action
	daemon.Flags = append(daemon.Flags, cli.Switch("service", ""))
	daemon.Description += "\nTo run it as a Windows service, see 'natron-minion service --help'."
	daemon.Action = func(c *urfave.Context) error {
		if !c.Bool("service") {
			return run(c)
		}
		return winservice.Run(c.Context, func(ctx context.Context, events io.Writer) error {
			c.Context, c.App.ErrWriter = ctx, events
			return run(c)
		})
	}
	return daemon
}

func load(c *urfave.Context, extra ...value.Entry) (*config.Minion, error) {
	return loadSecurely(c, c.Bool("service"), extra...)
}

// loadSecurely makes the minion's folders private before it reads anything in them. A configuration folder
// that the user has named is left as it is, unless it is the service's.
func loadSecurely(c *urfave.Context, forService bool, extra ...value.Entry) (*config.Minion, error) {
	var evicted []string
	var err error
	if private.Privileged() {
		evicted, err = private.Seize(config.UsualRoot())
	}
	if dir := c.String("config-dir"); err == nil && forService && dir != "" {
		if _, err = os.Stat(dir); err == nil {
			err = private.Claim(dir)
		}
	}
	if err != nil {
		return nil, err
	}
	cfg, err := cli.LoadMinion(c, extra...)
	if err != nil {
		return nil, err
	}
	for _, path := range evicted {
		cfg.Warnings = append(cfg.Warnings, diag.Warningf(diag.Pos{}, "what another account had put in %s was moved to %s", config.UsualRoot(), path))
	}
	if !private.Privileged() && cfg.RootDir == config.UsualRoot() {
		return nil, fmt.Errorf("only an administrator may use %s: run this from an elevated prompt, or set root_dir", cfg.RootDir)
	}
	return cfg, errors.Join(private.Claim(cfg.PKIDir), private.Claim(cfg.CacheDir))
}
