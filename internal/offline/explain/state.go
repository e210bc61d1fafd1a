package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// State says why the states with an id, or else a name, are in the host's run, and why each
// runs where it does. The run is that of the named SLS files, if there are any.
func (s *Subject) State(ctx context.Context, id string, names ...string) (string, error) {
	runs := s.Runs(ctx, names...)
	for _, key := range []func(*compile.Chunk) string{func(c *compile.Chunk) string { return c.ID }, func(c *compile.Chunk) string { return c.Name }} {
		for _, run := range runs {
			story := story{steps: map[*compile.Chunk]int{}, run: run}
			for i, c := range run.Program.Sequence {
				story.steps[c] = i + 1
			}
			var told []string
			for _, c := range run.Program.Sequence {
				if key(c) == id {
					told = append(told, fmt.Sprintf("%s on %s\n\nWhy it is included\n%s\n\nWhy it runs where it does\n%s\n", label(c), s.Host.ID,
						indented(strings.Join(s.inclusion(ctx, run, c), "\n"), "  "), indented(strings.Join(story.place(c), "\n"), "  ")))
				}
			}
			if told != nil {
				return s.Mask(strings.Join(told, "\n")), nil
			}
		}
	}
	return "", diag.Errorf(diag.Pos{}, "%s has no state %q", s.Host.ID, id).WithHelp(s.whyAbsent(ctx, runs, id))
}

func label(c *compile.Chunk) string {
	if name, _, _ := strings.Cut(c.Name, "\n"); c.Name != c.ID {
		return c.ID + " (" + c.TypeName() + ": " + name + ")"
	}
	return c.ID + " (" + c.TypeName() + ")"
}

func (s *Subject) whyAbsent(ctx context.Context, runs []*offline.Compiled, id string) string {
	var known []string
	for _, run := range runs {
		for _, d := range run.High.Declarations {
			if known = append(known, d.ID); d.ID == id {
				return fmt.Sprintf("%s declares it, but an exclude takes it out of the run", d.Origin.Pos())
			}
		}
	}
	for _, name := range s.slsNames(ctx) {
		for _, d := range compile.Load(ctx, s.Scope, []top.Entry{{Environment: s.Scope.Saltenv, SLS: name}}).Declarations {
			if d.ID == id && s.Fatal == nil {
				return fmt.Sprintf("%s declares it, but no top file entry or include gives this host %s", d.Origin.Pos(), d.File.SLS)
			}
		}
	}
	return diag.DidYouMean(id, slices.Values(known))
}

// inclusion follows the includes from the top file down to the state.
func (s *Subject) inclusion(ctx context.Context, run *offline.Compiled, c *compile.Chunk) []string {
	own := c.Declaration.File
	lines, file := []string{fmt.Sprintf("%s declares it", c.Declaration.Origin.Pos())}, own
	for ; file.Parent != nil; file = file.Parent {
		lines = append(lines, fmt.Sprintf("%s includes %s", file.Pos, file.SLS))
	}
	lines = append(lines, s.topEntry(ctx, file))
	slices.Reverse(lines)
	for _, other := range run.High.Files {
		if other != own.Parent && slices.Contains(other.Includes, own) {
			lines = append(lines, fmt.Sprintf("%s also includes %s", other.Name, own.SLS))
		}
	}
	for _, e := range run.High.Extensions {
		if e.Module == c.Module && (e.ID == c.ID || e.ID == c.Name) {
			lines = append(lines, fmt.Sprintf("%s extends it", e.Origin.Pos()))
		}
	}
	return lines
}

func (s *Subject) topEntry(ctx context.Context, file *compile.File) string {
	if file.Pos.File == nil {
		return fmt.Sprintf("%s is applied by name", file.SLS)
	}
	// A loop can write many entries on one line, so the host's own rule is the one that also matches.
	for _, rule := range s.Site.Rules(ctx, []*offline.Host{s.Host}) {
		for _, item := range rule.Items {
			if pos := item.Origin.Pos(); !rule.InPillar && pos.String() == file.Pos.String() && rule.Matches(s.Host, s.Pillar) {
				return fmt.Sprintf("%s gives %s, in %s, to hosts that match '%s'", file.Pos, file.SLS, file.Saltenv, rule.Target)
			}
		}
	}
	return fmt.Sprintf("%s gives %s, in %s, to this host", file.Pos, file.SLS, file.Saltenv)
}

// story tells of the order of one run.
type story struct {
	run   *offline.Compiled
	steps map[*compile.Chunk]int
}

func (s story) name(c *compile.Chunk) string { return fmt.Sprintf("step %d, %s", s.steps[c], label(c)) }

func (s story) place(c *compile.Chunk) []string {
	sequence := s.run.Program.Sequence
	lines := []string{fmt.Sprintf("It is step %d of %d.", s.steps[c], len(sequence)), fmt.Sprintf("Without requisites it would be step %d: %s.", c.Index+1, ownOrder(c))}
	// Whatever runs ahead of its turn does so for the state whose turn it is.
	if due := slices.MinFunc(sequence[s.steps[c]-1:], func(a, b *compile.Chunk) int { return cmp.Compare(a.Index, b.Index) }); due != c {
		lines = append(lines, fmt.Sprintf("It is brought forward for %s.", s.name(due)))
	}
	var own, others []string
	for r := range c.EachRequisite {
		for _, target := range r.Targets.Chunks {
			if r.Kind != states.Prerequired {
				own = append(own, fmt.Sprintf("  %s %s: %s at %s", relation(r.Kind, "after", "before", "listens to"), s.name(target), r.Kind, r.Origin.Pos()))
			}
		}
	}
	holds := map[*compile.Group]bool{}
	for _, other := range sequence {
		for r := range other.EachRequisite {
			if _, seen := holds[r.Targets]; !seen {
				holds[r.Targets] = slices.Contains(r.Targets.Chunks, c)
			}
			if holds[r.Targets] && r.Kind != states.Prerequired {
				others = append(others, fmt.Sprintf("  %s %s: %s at %s", relation(r.Kind, "before", "after", "is heard by"), s.name(other), r.Kind, r.Origin.Pos()))
			}
		}
	}
	if own != nil {
		lines = append(append(lines, "By its own requisites it"), own...)
	}
	if others != nil {
		lines = append(append(lines, "By those of other states it"), others...)
	}
	return lines
}

func relation(kind states.RequisiteKind, usual, forPrereq, forListen string) string {
	switch kind {
	case states.Listen:
		return forListen
	case states.Prereq:
		return "runs " + forPrereq
	default:
		return "runs " + usual
	}
}

func ownOrder(c *compile.Chunk) string {
	if order := c.Args.Entry("order"); order != nil {
		return fmt.Sprintf("%s says order: %s", order.Origin.Pos(), value.Str(order.Value))
	}
	if c.Declaration.AutoOrder == 0 {
		return "it has no place in the order of definition, so it follows those that have, by type and name"
	}
	return "states go in the order that they are defined, an SLS after those that it includes"
}
