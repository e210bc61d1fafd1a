package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/daemon/idle"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/reactor"
)

// daemon is what lasts for as long as the process, whether this master leads or follows.
type daemon struct {
	cfg       *config.Master
	log       *slog.Logger
	functions call.Table // What minions can call.
	runners   call.Table
	rules     []reactor.Rule
	policy    *access.Policy
	keys      atomic.Pointer[keys.Store] // Those of its latest term.
	member    *cluster.Member
	roots     *gitroots.Roots
	trimmer   *idle.Trimmer
}

// Run serves the fleet until ctx ends.
func Run(ctx context.Context, cfg *config.Master, log *slog.Logger) (err error) {
	d := &daemon{
		cfg: cfg, log: log, trimmer: idle.NewTrimmer(400 * time.Millisecond),
		functions: catalog.Functions(), runners: Runners(),
	}
	idle.PaceCollector()
	if err := d.readSettings(); err != nil {
		return err
	}
	if d.member, err = cluster.Join(ctx, cfg, log); err != nil {
		return err
	}
	defer d.member.Close()
	if d.roots, err = gitroots.New(cfg, log); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { d.roots.Follow(ctx) })
	for {
		switch err := d.takeTurn(ctx); {
		case ctx.Err() != nil:
			return nil
		case !errors.Is(err, cluster.ErrDeposed):
			return err
		default:
			log.Warn("this master has stopped leading, and has sent its clients away", "cause", err)
		}
	}
}

// readSettings finds mistakes as a master starts, and not only when its turn comes.
func (d *daemon) readSettings() (err error) {
	switch cfg := d.cfg; {
	case cfg.GatherJobTimeout <= 0:
		return errors.New("gather_job_timeout must be above 0")
	case cfg.KeepJobsSize < 0 || cfg.KeepJobsSeconds < 0:
		return errors.New("keep_jobs_seconds and keep_jobs_size cannot be negative")
	case cfg.MaxEventSize < 1024 || cfg.MinionEventRate < 1:
		return errors.New("max_event_size must be at least 1024, and minion_event_rate at least 1")
	}
	if d.policy, err = access.NewPolicy(d.cfg.Dir, d.trustedFacts); err != nil {
		return err
	}
	if d.rules, err = reactor.Rules(d.cfg.Reactor); err != nil {
		return err
	}
	_, err = schedule.Tasks(d.cfg.Schedule, d.runners, nil)
	return err
}

func (d *daemon) takeTurn(ctx context.Context) error {
	term, err := d.member.Lead(ctx, d.following(ctx))
	if err != nil {
		return err
	}
	defer term.Close()
	err = d.lead(ctx, term)
	return errors.Join(term.Err(), err)
}
