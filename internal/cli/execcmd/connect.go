package execcmd

import (
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
)

// ExternalAuthFlags are Salt's flags for logging in with a password.
const ExternalAuthFlags = "auth a eauth external-auth username password make-token T"

// Timeout is the timeout setting, or -t.
func Timeout(cfg *config.Master) time.Duration {
	return clock.Seconds(cfg.Timeout)
}

// WithMaster runs an operator's command with its connection and printer.
func WithMaster(c *urfave.Context, command func(*config.Master, *client.Client, *cli.Printer) error) error {
	cli.SpendMemoryOnSpeed()
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return err
	}
	log := cli.NewLogger(&cfg.Common, c.App.ErrWriter, c.IsSet("log-file"))
	log.Debug("connecting to the master", "config", cfg.Dir, "interface", cfg.Interface, "port", cfg.RetPort)
	master, err := client.Dial(c.Context, cfg)
	if err != nil {
		return err
	}
	defer master.Close()
	printer, err := cli.NewPrinter(c, &cfg.Common)
	if err != nil {
		return err
	}
	defer printer.Close()
	return command(cfg, master, printer)
}
