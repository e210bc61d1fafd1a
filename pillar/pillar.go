// Package pillar compiles a host's private data from Hiera, the pillar top file and the files
// that it names, and says where each value came from.
package pillar

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar/hiera"
)

// Request says what to compile. The host and the settings are those of the scope.
type Request struct {
	Trees      tree.Environments // The pillar roots.
	External   tree.Environments // If set, further roots with a top file of their own, laid over Trees.
	Pillarenv  string            // The pillarenv setting if empty.
	Saltenv    string            // The job's; the saltenv setting if empty.
	Classifier *value.Map        // The classifier's parameters, which override every file.
	Override   *value.Map        // The command line's pillar=, which overrides all.
	PinID      bool              // Make the id grain the host's name, whatever the host claims.
	Cache      *Cache            // May be nil.
	Reads      *Reads            // If set, learns what the pillar was made from.
	// Visit, if set, is given each source of data, from the weakest to the strongest.
	Visit func(Layer)
	// Warn, if set, gets the problems that are otherwise logged.
	Warn func(*diag.Diagnostic)
}

// Layer is the data of one source.
type Layer struct {
	Source      string // hiera, top, ext_pillar, classifier or override.
	Environment string
	File        string
	Via         diag.Pos   // The top file entry, include or hierarchy level that chose the file.
	Data        *value.Map // Already under the key of its include. It is only to be read.
}

// Error says that a host's pillar could not be compiled.
type Error struct{ Problems diag.List }

func (e *Error) Error() string { return "pillar: " + e.Problems.Error() }

func (e *Error) Unwrap() error { return e.Problems }

var errTimeout = errors.New("compiling took longer than the pillar_timeout setting allows")

type compiler struct {
	Request
	scope    *call.Scope
	grains   *value.Map
	opts     *value.Map // A private clone, so that it can be watched.
	renders  int
	secrets  []value.Value // The marked values of every file.
	problems diag.List
	whole    *attempt // Nil unless the finished pillar may be kept.
}

// Compile returns a pillar that the caller owns. It reports every problem at once, in an *Error,
// and never gives part of a pillar.
func Compile(ctx context.Context, s *call.Scope, request Request) (*value.Map, error) {
	return (&compiler{Request: request, scope: s}).compile(ctx)
}

func (c *compiler) compile(ctx context.Context) (*value.Map, error) {
	s := c.scope
	if seconds := s.Config.PillarTimeout; seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, clock.Seconds(seconds), errTimeout)
		defer cancel()
	}
	c.grains, c.Saltenv = s.Grains, cmp.Or(c.Saltenv, s.Config.Saltenv)
	if c.PinID && s.Grains.At("id") != s.Config.ID {
		c.grains = s.Grains.Clone()
		c.grains.Set("id", s.Config.ID)
	}
	pillar := newStack(s.Config)
	pillar.push(c.Override) // Salt starts from it too, which decides the order of keys.
	sources := []tree.Environments{c.Trees}
	if c.External != nil {
		sources = append(sources, c.External)
	}
	environment := c.pillarenv(sources)
	if s.Config.ExtPillarFirst {
		c.external(ctx, pillar)
	}
	for _, c.Trees = range sources {
		if c.Pillarenv = environment; len(c.problems) == 0 && c.enter(len(sources) > 1) {
			pillar.push(c.hiera(ctx))
			c.topFiles(ctx, pillar)
		}
	}
	if !s.Config.ExtPillarFirst {
		c.external(ctx, pillar)
	}
	for _, layer := range []Layer{{Source: "classifier", Data: c.Classifier}, {Source: "override", Data: c.Override}} {
		if layer.Data.Len() > 0 {
			c.visit(layer)
			pillar.push(layer.Data)
		}
	}
	if ctx.Err() != nil { // A template may have passed over the failure of what was stopped.
		c.report(diag.Pos{}, context.Cause(ctx))
	}
	data, err := pillar.result()
	if c.report(diag.Pos{}, err); len(c.problems) > 0 {
		return nil, &Error{c.problems}
	}
	keepMarks(data, c.secrets)
	return data, nil
}

// pillarenv gives the one environment to use, or "" for all.
func (c *compiler) pillarenv(sources []tree.Environments) string {
	settings := c.scope.Config
	var known []string
	for _, trees := range sources {
		known = append(known, trees.Names()...)
	}
	known = slices.Compact(known)
	name := cmp.Or(c.Pillarenv, settings.Pillarenv)
	if name == "" && settings.PillarenvFromSaltenv {
		name = c.Saltenv
	}
	if name == "" && settings.PillarMergeStrategy == "none" {
		name = cmp.Or(c.Saltenv, "base")
	}
	switch {
	case len(known) == 0:
		return ""
	case name == "" || slices.Contains(known, name) || slices.Contains(known, "__env__"):
		return name
	case slices.Equal(known, []string{"base"}):
		return "base"
	}
	c.report(diag.Pos{}, tree.UnknownEnvironment(name, known))
	return name
}

// enter reports whether the current trees serve the environment, which with several sources one may lack.
func (c *compiler) enter(several bool) bool {
	known := c.Trees.Names()
	if !several || c.Pillarenv == "" || slices.Contains(known, c.Pillarenv) || slices.Contains(known, "__env__") {
		return true
	}
	c.Pillarenv = "base"
	return slices.Equal(known, []string{"base"})
}

// hiera reads one environment's hierarchy only: it has no targets to keep another's data from a host.
func (c *compiler) hiera(ctx context.Context) *value.Map {
	known, environment := c.Trees.Names(), c.Pillarenv
	if environment == "" {
		if environment = c.Saltenv; !slices.Contains(known, environment) {
			environment = "base"
		}
		if !slices.Contains(known, environment) {
			return nil
		}
	}
	t, err := c.Trees.Tree(ctx, environment)
	if err != nil {
		c.report(diag.Pos{}, err)
		return nil
	}
	data, err := hiera.Compile(ctx, hiera.Request{
		Tree: t, Environment: cmp.Or(c.Saltenv, environment), Facts: c.facts(), Trusted: c.scope.Trusted,
		Load: func(ctx context.Context, name, format string) (value.Value, error) {
			return c.cachedFile(ctx, strings.Join([]string{format, environment, name}, "\x00"), isLarge(ctx, t, name), func(r *recorder) (value.Value, error) {
				s, file := c.isolate(r, render.File{Tree: t, Saltenv: environment}, c.grains.Clone())
				defer func() { r.volatile = r.volatile || s.Observed() }()
				return hiera.Load(ctx, s, file.Tree, name, format)
			})
		},
		Visit: func(name string, level diag.Pos, data *value.Map) {
			c.visit(Layer{Source: "hiera", Environment: environment, File: name, Via: level, Data: data})
		},
	})
	c.report(diag.Pos{}, err)
	return data
}

func (c *compiler) topTable(ctx context.Context) *top.Table {
	large := func() bool {
		return slices.ContainsFunc(c.Trees.Names(), func(environment string) bool {
			t, err := c.Trees.Tree(ctx, environment)
			return err == nil && isLarge(ctx, t, tree.TopName(c.scope.Config.StateTop))()
		})
	}
	table, err := c.cachedFile(ctx, "top\x00"+c.Pillarenv, large, func(r *recorder) (value.Value, error) {
		return top.Prepare(ctx, c.scope, top.Request{
			Trees: recordedTrees{c.Trees, r}, Only: c.Pillarenv, Pillar: true, Warn: c.Warn,
			Render: func(ctx context.Context, file render.File) (value.Value, error) {
				data, err := c.renderInto(ctx, r, file)
				r.bytes += weigh(data, 0, generationBytes) // The table is about as large.
				return data, err
			},
		})
	})
	c.report(diag.Pos{}, err)
	prepared, _ := table.(*top.Table) // There is none if the wait for another host's was cut short.
	return cmp.Or(prepared, &top.Table{})
}

func (c *compiler) topFiles(ctx context.Context, pillar *stack) {
	entries, err := c.topTable(ctx).Select(match.Host{ID: c.scope.Config.ID, Grains: c.facts(), Trusted: c.scope.Trusted})
	c.report(diag.Pos{}, err)
	var files *environment
	for _, entry := range entries {
		if files == nil || files.name != entry.Environment {
			t, err := c.Trees.Tree(ctx, entry.Environment)
			if err != nil {
				c.report(entry.Pos, err)
				continue
			}
			files = &environment{compiler: c, name: entry.Environment, tree: t, own: map[string]*value.Map{}}
		}
		names, err := files.expand(ctx, entry.SLS)
		c.report(entry.Pos, err)
		for _, sls := range names {
			pillar.push(files.load(ctx, reference{sls: sls, pos: entry.Pos, optional: entry.IgnoreMissing}))
		}
	}
}

func (c *compiler) visit(layer Layer) {
	if c.Visit != nil {
		c.Visit(layer)
	}
}

// report adds each problem once, however many files lead to it.
func (c *compiler) report(pos diag.Pos, err error) {
	var found diag.List
	found.Add(pos, err)
	for _, d := range found {
		if !slices.ContainsFunc(c.problems, func(had *diag.Diagnostic) bool {
			return had.Message == d.Message && had.Pos.String() == d.Pos.String()
		}) {
			c.problems = append(c.problems, d)
		}
	}
}

// Lookup follows a path as value.Traverse does, and also finds a key such as ntp::servers.
func Lookup(data *value.Map, path, delimiter string) (value.Value, bool) {
	v, found := value.Traverse(data, path, delimiter)
	if found || delimiter != ":" || !strings.Contains(path, "::") {
		return v, found
	}
	return value.Traverse(data, markSteps(path), "\x00")
}

// markSteps turns each colon that stands alone into a NUL.
func markSteps(path string) string { return strings.NewReplacer("::", "::", ":", "\x00").Replace(path) }
