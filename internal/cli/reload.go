package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// Settings is a master's or a minion's configuration.
type Settings interface{ Shared() *config.Common }

// Daemon is how a master or a minion is configured and run.
type Daemon[S Settings] struct {
	Load func(*urfave.Context, ...value.Entry) (S, error)
	Run  func(context.Context, S, *slog.Logger) error
}

// Action runs the daemon. On SIGHUP it reads its configuration again, and if that is sound and has
// changed, stops as it does on SIGTERM and starts anew in the same process.
func (d Daemon[S]) Action(c *urfave.Context) error {
	cfg, err := d.Load(c)
	if err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	return serve(c, cfg.Shared(), func(log *slog.Logger) error {
		for {
			next, reload, err := d.runUntilChanged(c, cfg, log, hangups)
			if err != nil || !reload {
				return err
			}
			cfg, log = next, NewLogger(next.Shared(), c.App.ErrWriter, true)
		}
	})
}

func (d Daemon[S]) runUntilChanged(c *urfave.Context, cfg S, log *slog.Logger, hangups <-chan os.Signal) (next S, reload bool, err error) {
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	ended := make(chan error)
	go func() { ended <- d.Run(ctx, cfg, log) }()
	for {
		select {
		case err := <-ended:
			return next, false, err
		case <-hangups:
		}
		if next, err = d.Load(c); err == nil {
			err = needsRestart(cfg.Shared().Opts, next.Shared().Opts)
		}
		switch {
		case err != nil:
			log.Error("the configuration was not reloaded", "error", err)
		case value.Equal(cfg.Shared().Opts, next.Shared().Opts):
			log.Info("the configuration has not changed")
		default:
			log.Info("reloading the configuration")
			stop()
			err = <-ended
			return next, c.Context.Err() == nil, err
		}
	}
}

func needsRestart(old, next *value.Map) error {
	fixed := []string{"user", "pidfile"}
	if i := slices.IndexFunc(fixed, func(key string) bool { return !value.Equal(old.At(key), next.At(key)) }); i >= 0 {
		return fmt.Errorf("a change of %s needs a restart", fixed[i])
	}
	return nil
}
