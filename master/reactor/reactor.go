// Package reactor owns the master's reactions to events: which SLS files an event sets off, and what they order.
package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/master/gitroots"
)

const (
	// renderers is how many events are worked on at once.
	renderers = 8
	// A runner may take long, so it does not hold up the next event. These bound how many are under way.
	runners       = 256
	runnersOfLane = 8
)

// Rule is one entry of the reactor setting.
type Rule struct {
	Pattern string
	Files   []string // Each is a salt:// name or an absolute path, which may be a glob.
}

// Rules reads the reactor setting.
func Rules(setting value.Value) (rules []Rule, err error) {
	listed := call.ListedRequest("", setting)
	entries := listed.Kwargs.Entries()
	if items, ok := value.Sequence(setting); ok && len(listed.Args) == 0 { // A tag may be listed twice.
		entries = nil
		for _, item := range items {
			entries = append(entries, item.(*value.Map).Entries()...)
		}
	} else if len(listed.Args) > 0 {
		return nil, errors.New(`setting "reactor": want a list of tags, each with a list of SLS files`)
	}
	for _, e := range entries {
		rule, files := Rule{Pattern: value.Str(e.Key)}, call.ListedRequest("", e.Value)
		for _, file := range files.Args {
			name := value.Str(file)
			if _, _, inTree := tree.ParseURL(name); !inTree && !filepath.IsAbs(name) {
				return nil, diag.Errorf(e.Origin.Pos(), `setting "reactor": %q is neither a salt:// name nor an absolute path`, name)
			}
			rule.Files = append(rule.Files, name)
		}
		if len(rule.Files) == 0 || files.Kwargs.Len() > 0 {
			return nil, diag.Errorf(e.Origin.Pos(), `setting "reactor": the tag %q needs a list of SLS files`, rule.Pattern)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// Reactor reacts to events. Each minion's wait in a lane of their own and are
// taken in order, so a minion that sends many delays only its own reactions.
type Reactor struct {
	Rules []Rule
	Name  string // As an operator. The start of its own jobs, and its own runner calls, set nothing off.
	Log   *slog.Logger
	// Scope gives the world of one event's files, which must be shielded and have a Fleet.
	Scope func(context.Context) (*call.Scope, error)
	// Start starts a job, and does not wait for it. With a Ledger, the cause must be stored with the job.
	Start  func(ctx context.Context, job call.FleetJob, cause string) error
	Ledger *Ledger

	begun              chan struct{}
	rendering, running chan struct{}
	work               sync.WaitGroup
	mu                 sync.Mutex
	lanes              map[string]*lane
}

type lane struct {
	events.Queue
	busy    bool // Guarded by the Reactor's lock.
	running chan struct{}
	kept    chan struct{} // With a Ledger, closed once that has every event so far. Guarded as busy is.
}

// Listen takes a bus's events until wait is called, and reacts to them from Begin until ctx ends. The caller must then call wait.
func (r *Reactor) Listen(ctx context.Context, bus *events.Bus) (wait func()) {
	r.rendering, r.running, r.lanes = make(chan struct{}, renderers), make(chan struct{}, runners), map[string]*lane{}
	if r.begun = make(chan struct{}); r.Ledger != nil {
		r.mu.Lock()
		for _, n := range r.Ledger.left {
			r.enqueue(ctx, r.lane(n.Event.Minion), n.Event)
		}
		r.mu.Unlock()
	}
	stop := bus.Listen(r.Wants, func(e events.Event) { r.take(ctx, e) })
	return func() {
		r.mu.Lock() // A take that is under way ends first, and a later one finds no lanes.
		r.lanes = nil
		r.mu.Unlock()
		stop()
		r.work.Wait()
	}
}

// Begin lets the reactions start.
func (r *Reactor) Begin() { close(r.begun) }

// Wants reports whether a tag sets anything off.
func (r *Reactor) Wants(tag string) bool { return len(r.filesFor(tag)) > 0 }

func (r *Reactor) filesFor(tag string) (files []string) {
	for _, rule := range r.Rules {
		if glob.Match(rule.Pattern, tag) {
			for _, file := range rule.Files {
				if !slices.Contains(files, file) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}

func (r *Reactor) take(ctx context.Context, e events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Operator == r.Name || r.lanes == nil || r.Ledger != nil && !r.Ledger.admit(&e) {
		return
	}
	l := r.lane(e.Minion)
	if r.Ledger != nil { // Even as this master stops, since the next will react.
		before, kept := l.kept, make(chan struct{})
		l.kept = kept
		r.work.Go(func() {
			defer close(kept)
			if err := r.Ledger.write(note{Event: e}); err != nil {
				r.Log.Error("an event cannot be stored", "tag", e.Tag, "error", err)
			}
			if before != nil {
				<-before
			}
		})
	}
	r.enqueue(ctx, l, e)
}

// Settle returns once the Ledger has every event so far about a minion, or about none. It reports false if events are no longer taken.
func (r *Reactor) Settle(minion string) (listening bool) {
	var kept chan struct{}
	r.mu.Lock()
	if l := r.lanes[minion]; l != nil {
		kept = l.kept
	}
	listening = r.lanes != nil
	if r.mu.Unlock(); kept != nil {
		<-kept
	}
	return listening
}

// SettleAll is Settle for every event.
func (r *Reactor) SettleAll() {
	r.mu.Lock()
	minions := slices.Collect(maps.Keys(r.lanes))
	r.mu.Unlock()
	for _, minion := range minions {
		r.Settle(minion)
	}
}

// lane and enqueue need the Reactor's lock.
func (r *Reactor) lane(minion string) *lane {
	if r.lanes[minion] == nil {
		r.lanes[minion] = &lane{running: make(chan struct{}, runnersOfLane)}
	}
	return r.lanes[minion]
}

func (r *Reactor) enqueue(ctx context.Context, l *lane, e events.Event) {
	if l.Add(e); !l.busy && ctx.Err() == nil {
		l.busy = true
		r.work.Go(func() { r.follow(ctx, l, e.Minion) })
	}
}

func (r *Reactor) follow(ctx context.Context, l *lane, minion string) {
	select {
	case <-r.begun:
	case <-ctx.Done():
	}
	for {
		r.mu.Lock()
		batch, missed := l.Drain()
		l.busy = len(batch) > 0
		r.mu.Unlock()
		if missed > 0 {
			r.Log.Warn("the reactor has fallen behind, and dropped events", "minion", minion, "events", missed)
		}
		if len(batch) == 0 {
			return
		}
		r.Settle(minion)
		for _, e := range batch {
			r.react(ctx, l, e)
		}
	}
}

func acquire(ctx context.Context, places chan struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *Reactor) react(ctx context.Context, l *lane, e events.Event) {
	if ctx.Err() != nil || !acquire(ctx, r.rendering) {
		return
	}
	s, err := r.Scope(ctx)
	var reactions []reaction
	if err == nil {
		reactions, err = r.render(ctx, s, e)
	}
	<-r.rendering
	report := func(id string, err error) {
		if err != nil && ctx.Err() == nil {
			text := err.Error()
			if s != nil {
				text = s.Secrets.Text(text)
			}
			r.Log.Error("a reaction has failed", "tag", e.Tag, "reaction", id, "error", text)
		}
	}
	report("", err)
	for i := r.Ledger.begun(e); i < len(reactions) && ctx.Err() == nil; i++ {
		if order := reactions[i]; order.job != nil {
			report(order.id, r.start(ctx, *order.job, e, i))
		} else if acquire(ctx, l.running) && acquire(ctx, r.running) {
			unnoted := r.Ledger.begin(e, i)
			r.work.Go(func() {
				defer func() { <-l.running; <-r.running }()
				if report(order.id, unnoted); unnoted == nil {
					report(order.id, callRunner(ctx, s, order.runner))
				}
			})
		}
	}
	if ctx.Err() == nil {
		report("", r.Ledger.finish(e))
	}
}

func (r *Reactor) start(ctx context.Context, job call.FleetJob, e events.Event, index int) error {
	if r.Ledger == nil {
		return r.Start(ctx, job, "")
	}
	if cause := fmt.Sprint(e.Key, "/", index); !r.Ledger.Started[cause] {
		return r.Start(ctx, job, cause)
	}
	return nil
}

func callRunner(ctx context.Context, s *call.Scope, request call.Request) error {
	result, err := s.Fleet.Call(ctx, request)
	if err == nil && result.Retcode != 0 {
		err = fmt.Errorf("%s: %.2000s", request.Function, value.Str(result.Value))
	}
	return err
}

// render returns the reactions of each file that is right, and the problems of the others.
func (r *Reactor) render(ctx context.Context, s *call.Scope, e events.Event) (reactions []reaction, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the reactor hit a fault in Natron: %v", fault)
		}
	}()
	var problems []error
	for _, name := range r.filesFor(e.Tag) {
		files, err := locate(ctx, s, name)
		problems = append(problems, err)
		for _, file := range files {
			found, err := renderFile(ctx, s, file, e)
			reactions, problems = append(reactions, found...), append(problems, err)
		}
	}
	return reactions, errors.Join(problems...)
}

func renderFile(ctx context.Context, s *call.Scope, file render.File, e events.Event) ([]reaction, error) {
	data, err := e.Data.Map()
	if err != nil {
		return nil, err
	}
	file.Vars = value.MapOf("tag", e.Tag, "data", data)
	rendered, err := render.SLS(ctx, s, file)
	if err != nil {
		return nil, err
	}
	return readReactions(rendered, file.Name, data.Text("id"))
}

// locate finds a rule's files. One outside the file roots can import its neighbours, and from the file roots.
func locate(ctx context.Context, s *call.Scope, name string) (files []render.File, err error) {
	if inTree, saltenv, ok := tree.ParseURL(name); ok {
		served, err := s.Tree(ctx, saltenv)
		if err != nil {
			return nil, err
		}
		return []render.File{{Tree: served, Saltenv: cmp.Or(saltenv, s.Saltenv), Name: inTree}}, nil
	}
	paths, err := filepath.Glob(name)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s: %w", name, os.ErrNotExist)
	}
	for _, path := range paths {
		roots := gitroots.Overlay([]tree.Root{{Environment: "base", Folders: []string{filepath.Dir(path)}}}, s.Config.FileRoots)
		around, err := tree.Local(roots).Tree(ctx, "base")
		if err != nil {
			return nil, err
		}
		files = append(files, render.File{Tree: around, Saltenv: "base", Name: filepath.Base(path)})
	}
	return files, err
}
