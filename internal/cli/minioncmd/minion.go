// Package minioncmd holds the commands that run on a managed host: the daemon, and call.
package minioncmd

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/minion"
)

// Minion is the minion daemon, or salt-minion.
func Minion() *urfave.Command {
	return asService(&urfave.Command{
		Name: "minion", Usage: "take jobs from a master",
		Description: "Example:\n   natron-minion -c /etc/natron -l info\n\nThe other commands of natron-minion are call, doctor, completion and version. Each has --help.",
		Flags:       cli.DaemonFlags(),
		Action: cli.Daemon[*config.Minion]{Load: load, Run: func(ctx context.Context, cfg *config.Minion, log *slog.Logger) error {
			keepID(cfg, log)
			return minion.Run(ctx, cfg, log)
		}}.Action,
	})
}

// keepID stores a detected id before the master gets to know the host by it.
func keepID(cfg *config.Minion, log *slog.Logger) {
	if cfg.NewIDFile == "" {
		return
	}
	err := os.MkdirAll(filepath.Dir(cfg.NewIDFile), 0o755)
	if err == nil {
		err = files.WriteAtomic(cfg.NewIDFile, []byte(cfg.ID+"\n"), 0o644)
	}
	if err != nil {
		log.Warn("cannot keep the detected id; it will follow the host's name", "error", err)
	}
}
