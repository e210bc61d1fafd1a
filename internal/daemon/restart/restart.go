// Package restart owns a state run that spans a reboot. A state orders one through the job's Run, the
// run ends there and is stored, and whoever started the job delivers its result, and only then reboots.
package restart

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/host/power"
)

// Run is one job's way to a reboot, and back from one. It is safe for concurrent use.
type Run struct {
	Store  Store
	Origin func() (Origin, error)
	// Earlier holds the states that finished before the reboot, by their keys. Read only.
	Earlier map[string]Finished

	mu        sync.Mutex
	state     string
	ordered   *Suspended
	suspended bool
}

type runKey struct{}

// With gives a job its Run.
func With(ctx context.Context, r *Run) context.Context { return context.WithValue(ctx, runKey{}, r) }

// From returns the job's Run, or nil if it is not one that can reboot its host.
func From(ctx context.Context) *Run {
	r, _ := ctx.Value(runKey{}).(*Run)
	return r
}

// Allow fails if a state has rebooted the host limit times in the last day.
func (r *Run) Allow(m power.Machine, state string, limit int) error {
	stored, err := r.Store.read()
	if err != nil {
		return err
	}
	boot, err := m.BootID()
	if err != nil {
		return err
	}
	// An order of this boot has not been carried out.
	if done := len(recent(stored.Reboots, func(each reboot) bool { return each.State == state && each.Boot != boot })); done >= limit {
		return fmt.Errorf("this state has rebooted the host %d times in a day, which looks like a loop: find the cause, or raise max_reboots", done)
	}
	return nil
}

// recent counts a reboot that seems to lie ahead too, so that a clock which is reset at each boot cannot hide a loop.
func recent(all []reboot, keep func(reboot) bool) []reboot {
	return slices.DeleteFunc(all, func(each reboot) bool { return time.Since(each.At) > window || !keep(each) })
}

// Order makes the run end after this state.
func (r *Run) Order(m power.Machine, state string, order power.Order, resume bool) error {
	origin, err := r.Origin()
	if err != nil {
		return err
	}
	boot, err := m.BootID()
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.ordered = state, &Suspended{Origin: origin, Order: order, Boot: boot, At: time.Now(), Resume: resume, Finished: map[string]Finished{}}
	return nil
}

// OrderedBy returns the key of the state that has given an order, or "".
func (r *Run) OrderedBy() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// Suspend stores the order, with the states that have finished. A run within a run adds its own.
func (r *Run) Suspend(finished map[string]Finished) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	stored, err := r.Store.read()
	if err == nil {
		run, this := r.ordered, reboot{r.state, r.ordered.Boot, r.ordered.At}
		maps.Copy(run.Finished, r.Earlier)
		maps.Copy(run.Finished, finished)
		stored.Reboots = append(recent(stored.Reboots, func(each reboot) bool { return each.State != this.State || each.Boot != this.Boot }), this)
		stored.Run = run
		err = r.Store.write(stored)
	}
	r.suspended = err == nil
	return err
}

// Suspended reports whether the job has stored an order.
func (r *Run) Suspended() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.suspended
}
