package jinja

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Guide accompanies a render in which some values are stand-ins (value.StandIn). Whatever is
// computed from a stand-in is one too, and a statement that branches on one runs as a guess.
type Guide interface {
	Doubt(Doubt)
	// Missing may give a stand-in for a key that a dict lacks. variable is the dict's name, if it has one.
	Missing(variable string, dict *value.Map, key value.Value) (value.Value, bool)
	// Lenient is true if a render is to succeed in spite of the mistakes that it passes over. What they
	// would have given is then a stand-in from AfterMistake.
	Lenient() bool
}

// DoubtKind says what a template did with a stand-in.
type DoubtKind int

// The kinds of doubt.
const (
	Called  DoubtKind = iota // A function gave it.
	Printed                  // It is part of a line of output.
	Spliced                  // It is a whole line of output, where the real value could be many.
	Guessed                  // It decides what a statement does.
)

// Doubt is a stretch of a template that depends on a stand-in.
type Doubt struct {
	Kind     DoubtKind
	Source   string // Of the stand-in.
	Pos      diag.Pos
	LastLine int
}

// unsure returns the first of values that is a stand-in.
func (r *renderer) unsure(values ...value.Value) (standIn value.Value, ok bool) {
	if r.env.Guide == nil {
		return nil, false
	}
	for _, v := range values {
		if source, ok := value.StandsIn(v); ok {
			return value.StandIn(source), true
		}
	}
	return nil, false
}

func (f *frame) doubt(kind DoubtKind, standIn value.Value, at syntax.Node, end int32) {
	d := Doubt{Kind: kind, Pos: f.unit.pos(at.Where())}
	d.Source, _ = value.StandsIn(standIn)
	if d.Source == AfterMistake && !f.env.Guide.Lenient() {
		return
	}
	d.LastLine, _ = f.unit.Position(max(end, at.Where().End))
	f.env.Guide.Doubt(d)
}

func (f *frame) doubtPrinted(n *syntax.Print, text string) {
	if standIn, ok := f.unsure(text); ok {
		kind := Printed
		if line, _ := f.unit.pos(n.Span).Excerpt(); strings.HasPrefix(strings.TrimSpace(line), "{{") && strings.HasSuffix(strings.TrimSpace(line), "}}") && standIn == text {
			kind = Spliced
		}
		f.doubt(kind, standIn, n.Value, 0)
	}
}

// guess runs one way through a statement. A failure on that way drops its output, and
// all that the statement can assign becomes a stand-in.
func (f *frame) guess(statement, on syntax.Node, end int32, standIn value.Value, run func() error) error {
	f.doubt(Guessed, standIn, on, end)
	before := len(f.mistakes)
	if start := f.mark(); (run() != nil || len(f.mistakes) > before) && len(f.out) >= start.bytes {
		f.cut(start)
	}
	f.mistakes = f.mistakes[:before]
	f.taint([]syntax.Node{statement}, standIn, true)
	return f.fail(statement, f.check())
}

// AfterMistake is the source of the stand-ins for what a failed statement would have given.
const AfterMistake = "mistake"

// maxMistakes bounds those that one render passes over.
const maxMistakes = 20

// passOver lets a guided render go on after an undefined value or filter, so that it finds each one.
func (f *frame) passOver(statement syntax.Node, err error) bool {
	if f.env.Guide == nil || !errors.Is(err, errUndefined) || len(f.mistakes) >= maxMistakes {
		return false
	}
	standIn := value.StandIn(AfterMistake)
	switch n := statement.(type) {
	case *syntax.Print:
		if f.doubtPrinted(n, standIn); f.write(standIn, segment{from: n.Span}) != nil {
			return false
		}
	case *syntax.If:
		f.doubt(Guessed, standIn, n, n.Close)
	case *syntax.For:
		f.doubt(Guessed, standIn, n, n.Close)
	case *syntax.Set, *syntax.Do:
	default:
		return false
	}
	gist := func(d *diag.Diagnostic) string {
		text, _, _ := strings.Cut(d.Message, ", of type") // A value of the wrong type lacks every attribute.
		return text
	}
	for _, mistake := range diag.From(err) {
		if !slices.ContainsFunc(f.mistakes, func(d *diag.Diagnostic) bool { return gist(d) == gist(mistake) }) {
			f.mistakes = append(f.mistakes, mistake)
		}
	}
	f.taint([]syntax.Node{statement}, standIn, true)
	return true
}

// outcome is the error of a render that ended with err. After a mistake, a failure may only follow from it,
// unless it is a template that does not exist.
func (r *renderer) outcome(err error) error {
	switch {
	case len(r.mistakes) == 0 || err == nil && r.env.Guide.Lenient():
		return err
	case errors.Is(err, fs.ErrNotExist) && !strings.Contains(err.Error(), value.StandIn(AfterMistake)):
		return append(r.mistakes, diag.From(err)...)
	}
	return r.mistakes
}

// taint goes through statements. What a loop's body sets is not seen outside it, so there own is false.
func (f *frame) taint(body []syntax.Node, standIn value.Value, own bool) {
	for _, node := range body {
		switch n := node.(type) {
		case *syntax.If:
			for _, branch := range n.Branches {
				f.taint(branch.Body, standIn, own)
			}
		case *syntax.For:
			if n.Recursive == nil {
				f.taint(n.Body.Body, standIn, false)
			}
		case *syntax.Do:
			f.taintChanged(n.Value, standIn)
		case *syntax.Set:
			f.taintChanged(n.Value, standIn)
			_, isMacro := n.Value.(*syntax.Macro)
			if _, ofNamespace := n.Target.(*syntax.Attribute); ofNamespace || own && !isMacro && !n.Private {
				_ = f.assign(n.Target, standIn) // A namespace that does not exist needs no mark.
			}
		}
	}
}

// taintChanged makes a stand-in of the variable that a call such as x.y.update(z) changes.
func (f *frame) taintChanged(e syntax.Expr, standIn value.Value) {
	call, ok := e.(*syntax.Call)
	if !ok {
		return
	}
	var changed syntax.Expr
	switch name := pathOf(call.Callee); {
	case len(call.Positional) > 1 && (strings.Contains(name, ".merge") || strings.Contains(name, ".update")):
		changed = call.Positional[0]
	case slices.ContainsFunc([]string{".update", ".append", ".extend", ".insert", ".setdefault", ".pop", ".remove"}, func(method string) bool { return strings.HasSuffix(name, method) }):
		changed = call.Callee
	}
	for {
		switch n := changed.(type) {
		case *syntax.Attribute:
			changed = n.Of
		case *syntax.Item:
			changed = n.Of
		case *syntax.Name:
			if v := n.Variable; v.Slot >= 0 {
				if *f.slot(v) = (slot{value: standIn, set: true}); v.TopLevel {
					f.instance.assigned.Set(v.Key, standIn)
				}
			}
			return
		default:
			return
		}
	}
}

// applyGuided is apply where there may be stand-ins.
func (c *Call) applyGuided(callee value.Value) (value.Value, error) {
	if _, isMacro := callee.(*macro); isMacro {
		return c.applyPlainly(callee)
	}
	deciding := 1
	if c.name == "get" {
		deciding += c.implicit
	}
	if standIn, ok := c.frame.unsure(append([]value.Value{callee, c.spread}, c.Args[:min(deciding, len(c.Args))]...)...); ok {
		return standIn, nil
	}
	result, err := c.applyPlainly(callee)
	if err != nil {
		if source, ok := value.StandInWithin(value.Tuple{value.Tuple(c.Args), c.Named}); ok {
			c.frame.taintChanged(c.node, value.StandIn(source))
			return value.StandIn(source), nil
		}
	} else if standIn, ok := c.frame.unsure(result); ok {
		c.frame.doubt(Called, standIn, c.node, 0)
	}
	return result, err
}

// absent gives what stands for a key that is not there.
func (f *frame) absent(at syntax.Node, of, key value.Value) value.Value {
	if dict, ok := of.(*value.Map); ok && f.env.Guide != nil && f.probed != at {
		var owner syntax.Expr
		switch n := at.(type) {
		case *syntax.Attribute:
			owner = n.Of
		case *syntax.Item:
			owner = n.Of
		}
		if standIn, ok := f.env.Guide.Missing(pathOf(owner), dict, key); ok {
			return standIn
		}
	}
	return f.missing(at, of, key)
}
