package minion

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// host is what all jobs in this process share, with a master or without.
type host struct {
	cfg       *config.Minion
	log       *slog.Logger
	functions call.Table
	templates jinja.Cache
	grains    atomic.Pointer[value.Map] // Replaced, never changed.
	edited    atomic.Int64              // The grains file's time, as of grains.

	// Only a daemon has these.
	spoolID string
	holding func() (jobs []string)
}

func newHost(ctx context.Context, cfg *config.Minion, log *slog.Logger) (*host, error) {
	h := &host{cfg: cfg, log: log, functions: catalog.Functions()}
	return h, h.collectGrains(ctx)
}

func (h *host) collectGrains(ctx context.Context) error {
	h.edited.Store(h.grainsFileTime())
	collected, err := grains.Collect(ctx, h.cfg, h.log)
	if err == nil {
		h.grains.Store(collected)
	}
	return err
}

func (h *host) grainsFileTime() int64 {
	info, err := os.Stat(filepath.Join(h.cfg.Dir, "grains"))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// setup gives the part of a job's world that does not depend on where its files and pillar come from.
func (h *host) setup(progress func(string, *value.Map)) call.Setup {
	return call.Setup{
		Config: h.cfg, Grains: h.grains.Load().Copy(), Functions: h.functions, Templates: &h.templates,
		Runner: command.System{}, Log: h.log, GrainsChanged: h.collectGrains, Progress: progress,
	}
}
