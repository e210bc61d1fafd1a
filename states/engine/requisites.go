package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// summary is what became of a group of states.
type summary struct {
	total     int
	succeeded int
	pending   int
	failed    []*states.Ref // The first few.
	changed   []*states.Ref // Of those that did not fail.
}

func (s *summary) count(ref *states.Ref, outcome *Outcome) {
	s.total++
	switch outcome.Status {
	case Failed:
		if len(s.failed) <= maxListed {
			s.failed = append(s.failed, ref)
		}
		return
	case Succeeded:
		s.succeeded++
	case Pending:
		s.pending++
	}
	if outcome.SetsOffWatchers() {
		s.changed = append(s.changed, ref)
	}
}

func (s *summary) add(other summary) {
	if s.total == 0 {
		*s = other
		return
	}
	s.total, s.succeeded, s.pending = s.total+other.total, s.succeeded+other.succeeded, s.pending+other.pending
	s.failed, s.changed = append(s.failed, other.failed...), append(s.changed, other.changed...)
}

// summarize waits for a group's parallel states. It leaves out those that have not begun:
// the target of a prereq is tried before the state that asks, which it may require.
func (r *run) summarize(group *compile.Group) summary {
	s, known := r.summaries[group]
	if known {
		return s
	}
	for _, c := range group.Chunks {
		if result := r.byIndex[c.Index]; result != nil {
			if result.done != nil {
				<-result.done
			}
			s.count(&c.Ref, &result.Outcome)
		}
	}
	s.failed, s.changed = slices.Clip(s.failed), slices.Clip(s.changed)
	if s.total > 1 && s.total == len(group.Chunks) {
		r.summaries[group] = s
	}
	return s
}

// preview finds out what the targets of a prereq would do.
func (r *run) preview(ctx context.Context, group *compile.Group) (s summary) {
	for _, c := range group.Chunks {
		verdict := r.judge(ctx, c)
		t := &task{chunk: c, changed: verdict.changed, outcome: verdict.instead, previewing: true}
		if r.prepare(ctx, t); t.outcome == nil {
			t.outcome = r.attempt(ctx, t)
		}
		s.count(&c.Ref, t.outcome)
	}
	return s
}

// noteDoubt follows a state's turn. Only its failure matters to the targets of its prereqs, which
// so need not look through all who have asked each time that they are tried.
func (r *run) noteDoubt(c *compile.Chunk) {
	if result := r.byIndex[c.Index]; result.done == nil && result.Status != Failed {
		return
	}
	for _, requisite := range c.Requisites {
		if requisite.Kind == states.Prereq {
			for _, target := range requisite.Targets.Chunks {
				r.doubted[target] = true
			}
		}
	}
}

// verdict is what a state's requisites decide.
type verdict struct {
	instead *Outcome      // If set, the state does not run.
	changed []*states.Ref // The watched states that changed.
}

func (r *run) judge(ctx context.Context, c *compile.Chunk) verdict {
	if len(c.Requisites) == 0 || c.Problems.Err() != nil {
		return verdict{}
	}
	var of [states.Listen]summary
	var has [states.Listen]bool
	for _, requisite := range c.Requisites {
		if requisite.Kind == states.Listen || requisite.Kind == states.Prerequired && !r.doubted[c] {
			continue
		}
		switch requisite.Kind {
		case states.Prereq:
			of[requisite.Kind].add(r.preview(ctx, requisite.Targets))
		case states.Watch, states.WatchAny:
			of[requisite.Kind].add(r.summarize(requisite.Targets))
		default:
			s := r.summarize(requisite.Targets)
			s.changed = slices.Clip(s.changed[:min(len(s.changed), 1)]) // Only a watcher asks which.
			of[requisite.Kind].add(s)
		}
		has[requisite.Kind] = true
	}
	if failed := blockers(&of); len(failed) > 0 {
		return verdict{instead: &Outcome{Status: Failed, Comment: "One or more requisite failed: " + listStates(failed)}}
	}
	noneFailed := func(kind states.RequisiteKind) bool { return has[kind] && of[kind].succeeded == of[kind].total }
	switch {
	case has[states.Prereq] && of[states.Prereq].pending == 0:
		return verdict{instead: &Outcome{Comment: "No changes detected"}}
	case noneFailed(states.Onfail) || noneFailed(states.OnfailAny) || of[states.OnfailAll].succeeded > 0:
		return verdict{instead: &Outcome{Comment: "State was not run because onfail req did not change"}}
	case (has[states.Onchanges] || has[states.OnchangesAny]) && len(of[states.Onchanges].changed)+len(of[states.OnchangesAny].changed) == 0:
		return verdict{instead: &Outcome{Comment: "State was not run because none of the onchanges reqs changed"}}
	}
	of[states.Watch].add(of[states.WatchAny])
	return verdict{changed: of[states.Watch].changed}
}

// blockers lists the failures that keep a state from running.
func blockers(of *[states.Listen]summary) (failed []*states.Ref) {
	for kind := range states.Listen {
		s := of[kind]
		switch kind {
		case states.Onfail, states.OnfailAny, states.OnfailAll:
			continue
		case states.RequireAny, states.WatchAny:
			if s.succeeded+s.pending > 0 {
				continue
			}
		case states.OnchangesAny:
			if len(s.changed) > 0 {
				continue
			}
		default:
		}
		failed = append(failed, s.failed[:min(len(s.failed), maxListed+1)]...)
	}
	return failed
}

const maxListed = 20

func listStates(refs []*states.Ref) string {
	var names []string
	for _, ref := range refs[:min(len(refs), maxListed)] {
		if name := ref.SLS + "." + ref.ID; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(refs) > maxListed {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
