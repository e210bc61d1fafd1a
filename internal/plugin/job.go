// Package plugin runs the code that a tree brings along: the programs in _plugins, and through the
// bridge its Python. It owns finding them, their processes, and Natron's side of the protocol.
package plugin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/tree"
)

// Options say where a job's plugins come from.
type Options struct {
	// Trees holds the plugins. If it is nil, the scope's own trees do.
	Trees tree.Environments
	// Environment, if set, is the only one to take plugins from.
	Environment string
	// AtHand says that looking at the tree costs no request, so even a built-in function is first sought there.
	// Without it that begins only once the job has needed its tree.
	AtHand bool
	// Beside keeps plugins from taking the place of what is built in.
	Beside bool
	// Cache is where plugins are unpacked; a folder in cachedir if empty.
	Cache string
}

// Job is the plugins of one job. It does nothing until one is asked for, and is safe for concurrent use.
type Job struct {
	options Options
	ctx     context.Context // Processes outlive the call that starts them, and templates look names up without a context.
	atHand  atomic.Bool
	chosen  string // The environment that the job's own function was given.

	mu           sync.Mutex
	environments map[string]*environment
	barren       map[place]bool // Where a search has found no plugin at all.
	started      []*process
	log          *slog.Logger
}

type place struct {
	kind    kind
	saltenv string
}

func (j *Job) isBarren(at place) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.barren[at]
}

func (j *Job) setBarren(at place) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.barren[at] = true
}

// Open returns a job's plugins. The caller must Close them.
func Open(ctx context.Context, options Options) *Job {
	j := &Job{options: options, ctx: ctx, barren: map[place]bool{}}
	j.atHand.Store(options.AtHand)
	return j
}

// Close ends the plugins that were started.
func (j *Job) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, p := range j.started {
		p.stop(j.log)
	}
	j.started = nil
}

func cacheFolder(cfg *config.Minion) string { return filepath.Join(cfg.CacheDir, "plugins") }

// Used reports whether this host has ever run a plugin.
func Used(cfg *config.Minion) bool {
	_, err := os.Stat(cacheFolder(cfg))
	return err == nil
}

// environment is the plugins of one tree. The Job's lock guards its maps.
type environment struct {
	*Job
	name      string
	tree      tree.Tree // Nil if there is no such environment.
	sources   map[kind][]source
	described map[string]described // By file.
	processes map[string]*process  // By file; Python's is under "".
}

// own names the host's environment, and says whether it is held to it.
func (j *Job) own(s *call.Scope) (name string, pinned bool, err error) {
	if j.options.Environment != "" {
		return j.options.Environment, true, nil
	}
	if s, err = s.Place(j.ctx); err != nil {
		return "", false, err
	}
	name = cmp.Or(s.Placed.Environment, j.chosen, s.Config.Saltenv)
	return cmp.Or(name, "base"), name != "", nil
}

// searched lists where names are sought. A host that is not pinned also uses the plugins
// of the environment of the file that it is working on.
func (j *Job) searched(s *call.Scope) (found []*environment, err error) {
	own, pinned, err := j.own(s)
	if err != nil {
		return nil, err
	}
	names := []string{own}
	if !pinned && s.Saltenv != own {
		names = []string{s.Saltenv, own}
	}
	for _, name := range names {
		e, err := j.environment(s, name)
		if err != nil {
			return nil, err
		}
		found = append(found, e)
	}
	return found, nil
}

func (j *Job) environment(s *call.Scope, name string) (*environment, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if e := j.environments[name]; e != nil {
		return e, nil
	}
	e := &environment{Job: j, name: name, sources: map[kind][]source{}, described: map[string]described{}, processes: map[string]*process{}}
	trees := j.options.Trees
	if trees == nil {
		trees = s.Trees
	}
	if names := trees.Names(); slices.Contains(names, name) || slices.Contains(names, "__env__") {
		var err error
		if e.tree, err = trees.Tree(j.ctx, name); err != nil {
			return nil, err
		}
	}
	if j.environments == nil {
		j.environments = map[string]*environment{}
	}
	j.environments[name] = e
	j.atHand.Store(true)
	return e, nil
}

func (e *environment) index(k kind) (sources []source, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	sources, known := e.sources[k]
	if !known && e.tree != nil {
		if sources, err = index(e.ctx, e.tree, k); err == nil {
			e.sources[k] = sources
		}
	}
	return sources, err
}

// process starts a source's plugin, unless it is running. One that has failed is started anew.
func (e *environment) process(s *call.Scope, from source) (p *process, isNew bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key, label, command := "", s.Config.PluginPython, e.pythonCommand
	if from.program {
		key, label, command = from.file, from.file, e.programCommand
	}
	if p = e.processes[key]; p != nil && p.usable() {
		return p, false, nil
	}
	argv, err := command(s, from)
	if err == nil {
		p, err = start(e.ctx, label, argv)
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot start the plugin %s: %s", label, err.Error())
	}
	e.processes[key], e.started, e.log = p, append(e.started, p), s.Log
	return p, true, nil
}

func (e *environment) cache(s *call.Scope) string {
	return cmp.Or(e.options.Cache, cacheFolder(s.Config))
}

func (e *environment) programCommand(s *call.Scope, from source) ([]string, error) {
	folder, err := fromTree(e.ctx, e.tree, []string{from.file}).unpack(e.cache(s))
	return []string{filepath.Join(folder, filepath.FromSlash(from.file))}, err
}

func (e *environment) pythonCommand(s *call.Scope, _ source) ([]string, error) {
	program, err := bridge()
	if err != nil {
		return nil, err
	}
	home, err := program.unpack(e.cache(s))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, k := range []kind{functionKind, stateKind, grainKind, pillarKind, utilityKind} {
		if e.tree == nil {
			break
		}
		below, err := filesBelow(e.ctx, e.tree, string(k))
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(below, func(name string) bool { return strings.HasSuffix(name, ".pyc") })...)
	}
	folder, err := fromTree(e.ctx, e.tree, names).unpack(e.cache(s))
	return []string{s.Config.PluginPython, filepath.Join(home, "main.py"), folder}, err
}
