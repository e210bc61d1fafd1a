package compile

import (
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/states"
)

// sequence orders chunks for running: each in its turn, but after all that it needs.
func sequence(chunks []*Chunk) ([]*Chunk, diag.List) {
	s := sequencer{placed: make(map[*Chunk]bool, len(chunks)), done: map[*Group]bool{}, order: make([]*Chunk, 0, len(chunks))}
	for _, c := range chunks {
		s.place(c)
	}
	return s.order, s.cycles
}

// edge is a requisite that is being followed.
type edge struct {
	from *Chunk
	*Requisite
}

type sequencer struct {
	placed map[*Chunk]bool // False while a chunk's requisites are being placed.
	done   map[*Group]bool
	path   []edge
	order  []*Chunk
	cycles diag.List
}

func (s *sequencer) place(c *Chunk) {
	if placed, seen := s.placed[c]; seen {
		if !placed {
			s.reportCycle(c)
		}
		return
	}
	s.placed[c] = false
	s.placeNeeds(c, c.Requisites, nil)
	s.placed[c], s.order = true, append(s.order, c)
}

// placeNeeds places what c needs. A state with a prereq runs before its target, but after
// what the target needs, so that the target's dry run sees the host as its real run will.
// askers are the states that wait for that dry run.
func (s *sequencer) placeNeeds(c *Chunk, requisites []Requisite, askers []*Chunk) {
	for i := range requisites {
		r := &requisites[i]
		if r.Kind == states.Listen || r.Kind == states.Prerequired && askers != nil || r.Kind != states.Prereq && s.done[r.Targets] {
			continue
		}
		if r.parts != nil {
			s.placeNeeds(c, r.parts, askers)
		} else {
			s.follow(edge{c, r}, askers)
		}
		if r.Kind != states.Prereq && askers == nil {
			s.done[r.Targets] = true
		}
	}
}

func (s *sequencer) follow(e edge, askers []*Chunk) {
	s.path = append(s.path, e)
	for _, target := range e.Targets.Chunks {
		switch isAsker := slices.Contains(askers, target); {
		case e.Kind != states.Prereq && !isAsker:
			s.place(target)
		case e.Kind != states.Prereq:
		case isAsker || target == e.from:
			s.reportCycle(target)
		default:
			s.placeNeeds(target, target.Requisites, append(slices.Clip(askers), e.from))
		}
	}
	s.path = s.path[:len(s.path)-1]
}

// One tangle can hold very many cycles, and mending the first few mends most.
const maxCycles = 10

func (s *sequencer) reportCycle(start *Chunk) {
	if len(s.cycles) == maxCycles {
		return
	}
	cycle := s.path[slices.IndexFunc(s.path, func(e edge) bool { return e.from == start }):]
	problem := diag.Errorf(start.Declaration.File.at(cycle[0].Origin), "Recursive requisite found: %q waits for itself", start.ID)
	for _, e := range cycle {
		problem.WithNote(fmt.Sprintf("%s: %s has %s on %s", e.from.Declaration.File.at(e.Origin), e.from.ID, e.Kind, e.Reference))
	}
	s.cycles = append(s.cycles, problem)
}
