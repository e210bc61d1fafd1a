// Package graph draws a run's states and requisites as DOT, Mermaid or an HTML page.
package graph

import (
	"strings"

	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// Graph is a drawing's content. Its texts are ready to show, but not yet quoted for any format.
type Graph struct {
	Title string
	Nodes []Node // In the order of the run.
	Edges []Edge
}

// Node is a state, or a junction that stands for several.
type Node struct {
	Step                    int // The state's place in the run, from 1; 0 for a junction.
	ID, Type, Name, SLS, At string
}

// Edge joins two of Nodes, from cause to effect.
type Edge struct {
	From, To int
	Kind     string // The requisite; empty from a state to its junction.
}

// A reference that more states than this write, and that names more than this, gets a
// junction. Without one, the arrows would number the product of the two.
const maxDirect = 3

// New makes the graph of a program. show makes users' text fit to be seen.
func New(program *compile.Program, show func(string) string) *Graph {
	b := builder{
		Graph: &Graph{}, show: show,
		nodes: map[*compile.Chunk]int{}, junctions: map[*compile.Group]int{}, drawn: map[Edge]bool{},
	}
	users := map[*compile.Group]int{}
	for _, c := range program.Sequence {
		for _, r := range c.Requisites {
			users[r.Targets]++
		}
	}
	for i, c := range program.Sequence {
		for _, r := range c.Requisites {
			if _, made := b.junctions[r.Targets]; !made && r.Kind != states.Prereq && min(users[r.Targets], len(r.Targets.Chunks)) > maxDirect {
				b.junctions[r.Targets] = b.add(Node{ID: strings.Trim(r.Reference.String(), "`"), Type: "several states"})
			}
		}
		node := Node{Step: i + 1, ID: c.ID, Type: c.TypeName(), SLS: c.SLS, At: c.Pos().String()}
		if c.Name != c.ID {
			node.Name = c.Name
		}
		b.nodes[c] = b.add(node)
	}
	joined := map[*compile.Group]bool{}
	for _, c := range program.Sequence {
		for _, r := range c.Requisites {
			b.connect(b.nodes[c], r, joined)
		}
	}
	return b.Graph
}

type builder struct {
	*Graph
	show      func(string) string
	nodes     map[*compile.Chunk]int
	junctions map[*compile.Group]int
	drawn     map[Edge]bool
}

func (b builder) add(n Node) int {
	b.Nodes = append(b.Nodes, Node{n.Step, b.show(n.ID), b.show(n.Type), b.show(n.Name), b.show(n.SLS), b.show(n.At)})
	return len(b.Nodes) - 1
}

func (b builder) connect(node int, r compile.Requisite, joined map[*compile.Group]bool) {
	if r.Kind == states.Prerequired { // The other end draws it.
		return
	}
	kind := r.Kind.String()
	if junction, ok := b.junctions[r.Targets]; ok && r.Kind != states.Prereq {
		b.draw(Edge{junction, node, kind})
		if joined[r.Targets] {
			return
		}
		joined[r.Targets], node, kind = true, junction, ""
	}
	for _, target := range r.Targets.Chunks {
		if r.Kind == states.Prereq {
			b.draw(Edge{node, b.nodes[target], kind})
		} else {
			b.draw(Edge{b.nodes[target], node, kind})
		}
	}
}

func (b builder) draw(e Edge) {
	if !b.drawn[e] {
		b.drawn[e], b.Edges = true, append(b.Edges, e)
	}
}

// Family gives the requisite without its _any or _all.
func (e Edge) Family() string {
	family, _, _ := strings.Cut(e.Kind, "_")
	return family
}

// Color is from Okabe and Ito's palette, which colour-blind readers can tell apart.
func (e Edge) Color() string {
	switch e.Family() {
	case "watch":
		return "#0072b2"
	case "onchanges":
		return "#009e73"
	case "onfail":
		return "#d55e00"
	case "prereq":
		return "#cc79a7"
	case "listen":
		return "#e69f00"
	}
	return "#777777"
}

// Union is several graphs as one, with one node for a state that they share. The zero Union is empty.
type Union struct {
	Graph
	places map[Node]int
	drawn  map[Edge]bool
	steps  int
}

// Add joins a graph to the union. States keep the order that they are first met in.
func (u *Union) Add(g *Graph) {
	if u.places == nil {
		u.places, u.drawn = map[Node]int{}, map[Edge]bool{}
	}
	moved, copies := make([]int, len(g.Nodes)), map[Node]int{}
	for i, n := range g.Nodes {
		// States of one graph stay apart, even where masking has made them look alike.
		key := n
		key.Step = 0
		copies[key]++
		key.Step = copies[key]
		if _, seen := u.places[key]; !seen {
			if n.Step > 0 {
				u.steps++
				n.Step = u.steps
			}
			u.places[key], u.Nodes = len(u.Nodes), append(u.Nodes, n)
		}
		moved[i] = u.places[key]
	}
	for _, e := range g.Edges {
		builder{Graph: &u.Graph, drawn: u.drawn}.draw(Edge{moved[e.From], moved[e.To], e.Kind})
	}
}
