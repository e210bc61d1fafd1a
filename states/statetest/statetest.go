// Package statetest runs SLS text through the real compiler and engine, for tests of state types.
package statetest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
	"github.com/natron-cm/natron/states/engine"
)

// Host is where states are tried. In SLS text, @WORK@ stands for its Work folder.
type Host struct {
	call.Setup        // May be changed between runs: its Runner, Grains, Pillars, Functions.
	Work       string // An empty folder.
	Types      states.Table
	t          testing.TB
}

// New makes a host whose base environment holds files.
func New(t testing.TB, files map[string]string, types ...[]states.Type) *Host {
	t.Helper()
	setup := calltest.New(t, files).Setup
	return &Host{Setup: setup, Work: setup.Grains.Text("work"), Types: states.NewTable(types...), t: t}
}

// Apply runs SLS text, which must compile.
func (h *Host) Apply(sls string) []*engine.Result {
	h.t.Helper()
	return h.run(sls, false)
}

// DryRun is Apply with test=True.
func (h *Host) DryRun(sls string) []*engine.Result {
	h.t.Helper()
	return h.run(sls, true)
}

func (h *Host) run(sls string, dry bool) []*engine.Result {
	h.t.Helper()
	calltest.WriteFiles(h.t, h.Config.FileRoots[0].Folders[0], map[string]string{"main.sls": strings.ReplaceAll(sls, "@WORK@", h.Work)})
	s := call.NewScope(h.Setup)
	s.Test = dry
	program := compile.Load(h.t.Context(), s, []top.Entry{{Environment: "base", SLS: "main"}}).Link()
	if err := program.Problems.Err(); err != nil {
		h.t.Fatalf("the SLS does not compile: %v", err)
	}
	return engine.Run(h.t.Context(), s, host.New(s.Host.Platform, h.Runner), program, engine.Options{Types: h.Types, DryRun: dry})
}

// Conform checks what every state type must do: a dry run changes nothing in Work, and predicts
// which states the real run changes; the real run succeeds and changes something; and a second
// run, dry or real, finds nothing to do. It returns the results of the real run.
func (h *Host) Conform(sls string) []*engine.Result {
	h.t.Helper()
	return h.conform(func(dry bool) []*engine.Result { return h.run(sls, dry) })
}

// ConformThrough is Conform for states that run elsewhere and change the folder work. apply gives state.apply's answer.
func ConformThrough(t testing.TB, work string, apply func(dry bool) *value.Map) {
	t.Helper()
	(&Host{Work: work, t: t}).conform(func(dry bool) (results []*engine.Result) {
		for _, v := range apply(dry).All() {
			fields, result := v.(*value.Map), &engine.Result{}
			result.ID, result.Comment = fields.Text("__id__"), fields.Text("comment")
			result.Changes, _ = fields.At("changes").(*value.Map)
			result.Status = map[value.Value]engine.Status{true: engine.Succeeded, false: engine.Failed, nil: engine.Pending}[fields.At("result")]
			results = append(results, result)
		}
		return results
	})
}

func (h *Host) conform(run func(dry bool) []*engine.Result) []*engine.Result {
	h.t.Helper()
	results := h.conformOnce(run)
	before := h.snapshot()
	for _, result := range append(run(true), run(false)...) {
		if result.Status != engine.Succeeded || result.Changed() {
			h.t.Errorf("a second run is not quiet: %s", Describe(result))
		}
	}
	h.unchangedSince(before, "a second run")
	return results
}

// ConformOnce is Conform without the second run, for types that always act.
func (h *Host) ConformOnce(sls string) []*engine.Result {
	h.t.Helper()
	return h.conformOnce(func(dry bool) []*engine.Result { return h.run(sls, dry) })
}

func (h *Host) conformOnce(run func(dry bool) []*engine.Result) []*engine.Result {
	h.t.Helper()
	before := h.snapshot()
	predicted := run(true)
	h.unchangedSince(before, "a dry run")
	results := run(false)
	if len(predicted) != len(results) {
		h.t.Fatalf("the dry run has %d results, and the real one %d", len(predicted), len(results))
	}
	for i, result := range results {
		if result.Status != engine.Succeeded || predicted[i].Status == engine.Failed || predicted[i].Changed() != result.Changed() {
			h.t.Errorf("predicted: %s\nhappened:  %s", Describe(predicted[i]), Describe(result))
		}
	}
	if !slices.ContainsFunc(results, (*engine.Result).Changed) {
		h.t.Error("the run changed nothing, so it shows nothing")
	}
	return results
}

// Describe gives a result on one line.
func Describe(r *engine.Result) string {
	return fmt.Sprintf("%s: result %s, changes %s: %s", r.Key(), value.Repr(r.Value().At("result")), value.Repr(r.Changes), r.Comment)
}

func (h *Host) unchangedSince(before map[string]string, what string) {
	h.t.Helper()
	if after := h.snapshot(); !maps.Equal(before, after) {
		h.t.Errorf("%s changed files:\n%s", what, cmp.Diff(before, after))
	}
}

func (h *Host) snapshot() map[string]string {
	h.t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(h.Work, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		} else if info.Mode()&fs.ModeSymlink != 0 {
			var target string
			target, err = os.Readlink(path)
			content = []byte(target)
		}
		found[path] = fmt.Sprintf("%s %s %q", info.Mode(), info.ModTime(), content)
		return err
	})
	if err != nil {
		h.t.Fatal(err)
	}
	return found
}
