//go:build linux

package scale

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/minion"
)

// SimulatorRole names Simulate.
const SimulatorRole = "minions"

// Simulate is the role of a process with many minions in it. Its arguments are their homes. Each runs the daemon's
// own code, with a key, a certificate, a connection, a spool and a file cache of its own.
func Simulate(homes []string) error {
	minions, ctx := errgroup.WithContext(context.Background())
	for _, home := range homes {
		cfg, err := config.LoadMinion(home)
		if err != nil {
			return err
		}
		log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: cfg.LogLevel})).With("minion", cfg.ID)
		minions.Go(func() error { return minion.RunShared(ctx, cfg, log, func() func() { return func() {} }) })
	}
	return minions.Wait()
}

// perProcess keeps a simulator within a modest limit on open files: each minion holds its socket and its spool's lock.
const perProcess = 2500

// states has 99 states whose files all hosts share, and one for a host's own secret. The master's
// work is that of any 100 states, and one machine can hold the files of the whole fleet.
const states = `{% for i in range(99) %}
{{ grains.shared }}/file{{ i }}:
  file.managed: [contents: '{{ pillar.token }} {{ i }}', mode: '0644']
{% endfor %}
{{ grains.shared }}/../{{ grains.id }}/secret:
  file.managed: [contents_pillar: secret, mode: '0600']
`

const stateCount = 100

func (f *simulated) checkSecret(id string) error {
	text, err := os.ReadFile(f.Path(filepath.Join(homes, id, "secret")))
	if err == nil && strings.TrimSpace(string(text)) != f.pillar.Secrets[id] {
		err = fmt.Errorf("its secret is %q", text)
	}
	return err
}
