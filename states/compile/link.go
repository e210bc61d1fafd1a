package compile

import (
	"cmp"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Requisite is a resolved reference. One written as an _in form is found on the state that it names.
type Requisite struct {
	Kind states.RequisiteKind
	Reference
	Targets *Group

	parts []Requisite // If it stands for several of its kind. Its Targets are then theirs, in turn.
}

// join adds a part. Copies that were made of r stay as they were.
func (r *Requisite) join(part Requisite) {
	r.parts, r.Targets = append(r.parts, part), newGroup(append(r.Targets.Chunks, part.Targets.Chunks...)...)
}

// makesDependent is true of a require or watch that gives its targets' own id or name.
func (r *Requisite) makesDependent() bool {
	return r.Kind <= states.WatchAny && r.Module != "sls" && !glob.IsPattern(r.Pattern)
}

// Program is a run's states, ready for the engine.
type Program struct {
	Chunks   []*Chunk  // By Order.
	Sequence []*Chunk  // As they run: a requisite pulls its targets forward.
	Problems diag.List // An error here means that nothing may run.
}

// Link applies extend, use and exclude, resolves every requisite, and fixes the order of the run.
// It leaves h as it is.
func (h *High) Link() *Program {
	set := newDeclarationSet(h.Declarations)
	excludes := excluder(h.Exclusions)
	for _, extension := range h.Extensions {
		if !excludes(&Declaration{File: extension.File}) {
			set.extend(extension)
		}
	}
	set.applyUses()
	var kept, excluded []*Declaration
	for _, d := range set.all {
		if excludes(d) {
			excluded = append(excluded, d)
		} else {
			kept = append(kept, d)
		}
	}
	p := &Program{Chunks: chunksOf(kept), Problems: slices.Concat(h.Problems, set.problems)}
	l := linker{Program: p, index: newIndex(p.Chunks, h.Files), excluded: newIndex(chunksOf(excluded), nil)}
	l.inward = inwardLinker{map[bundleKey]*bundle{}, map[sharer]*bundle{}}
	for _, c := range p.Chunks {
		l.link(c, false)
	}
	for _, c := range p.Chunks {
		l.link(c, true)
	}
	l.inward.finish()
	for _, c := range p.Chunks {
		if c.askers != nil {
			c.Requisites = append(c.Requisites, *c.askers)
		}
		slices.SortStableFunc(c.Requisites, func(a, b Requisite) int { return cmp.Compare(a.Kind, b.Kind) })
	}
	var cycles diag.List
	p.Sequence, cycles = sequence(p.Chunks)
	p.Problems = append(p.Problems, cycles...)
	return p
}

// Only narrows the run to the states with one id, and all that they need.
func (p *Program) Only(id string) error {
	wanted := slices.DeleteFunc(slices.Clone(p.Chunks), func(c *Chunk) bool { return c.ID != id })
	if len(wanted) == 0 {
		known := make([]string, len(p.Chunks))
		for i, c := range p.Chunks {
			known[i] = c.ID
		}
		return diag.Errorf(diag.Pos{}, "no state has the id %q", id).WithHelp(diag.DidYouMean(id, slices.Values(known)))
	}
	p.Sequence, _ = sequence(wanted)
	return nil
}

type linker struct {
	*Program
	index, excluded *index
	inward          inwardLinker
	advised         int
}

// Each piece of advice scans every id, so only the first few mistakes get one.
const maxAdvised = 50

// link resolves the requisites of one direction. The outward ones of every chunk come first.
func (l *linker) link(c *Chunk, inward bool) {
	for _, e := range c.links {
		kind, isInward, _ := states.ParseRequisite(value.Str(e.Key))
		if isInward && !inward {
			e.writers = append(e.writers, c)
		}
		if isInward != inward || kind == states.Use {
			continue
		}
		references, problems := readReferences(c.Declaration.File, e.Entry)
		c.Problems = append(c.Problems, problems...)
		for _, r := range references {
			targets := l.index.find(r)
			switch {
			case targets == nil:
				l.missing(c, e.Entry, r, inward)
			case !inward:
				attach(c, Requisite{Kind: kind, Reference: r, Targets: without(targets, c, r)})
			case c == e.writers[0]:
				l.inward.link(e.writers, kind, r, targets)
			}
		}
	}
}

func attach(c *Chunk, r Requisite) {
	c.Requisites = append(c.Requisites, r)
	if r.Kind == states.Prereq {
		back := Requisite{Kind: states.Prerequired, Reference: Reference{c.Module, c.ID, r.Origin}, Targets: newGroup(c)}
		for _, target := range r.Targets.Chunks {
			if target.askers == nil {
				target.askers = &Requisite{Kind: back.Kind, Targets: newGroup()}
			}
			target.askers.join(back)
		}
	}
	if r.makesDependent() {
		r.Targets.addDependents(&c.Ref)
	}
}

// without takes a state out of a group that it names itself, unless it plainly means itself.
func without(group *Group, c *Chunk, r Reference) *Group {
	if meansItself(group, r) {
		return group
	}
	return group.except(c)
}

func meansItself(group *Group, r Reference) bool {
	return len(group.Chunks) == 1 && r.Module != "sls" && !glob.IsPattern(r.Pattern)
}

// missing reports a reference that names nothing, as gravely as Salt takes it. What Salt
// passes over in silence is a warning.
func (l *linker) missing(c *Chunk, e value.Entry, r Reference, inward bool) {
	wasExcluded := l.excluded.find(r) != nil
	if inward && wasExcluded {
		return
	}
	problem := diag.Errorf(c.Declaration.File.at(r.Origin), "%s names %s, which is not in this run", e.Key, r)
	if problem.Cause = (Unresolved{r}); wasExcluded {
		problem.Help = "it is excluded"
	} else if l.advised++; l.advised <= maxAdvised {
		problem.Help = l.index.advise(r)
	}
	if inward && (r.Module == "" || r.Module == "sls" || e.Key == "listen_in") {
		problem.Severity = diag.Warning
	}
	if inward && problem.Severity == diag.Error {
		l.Problems = append(l.Problems, problem)
	} else {
		c.Problems = append(c.Problems, problem)
	}
}
