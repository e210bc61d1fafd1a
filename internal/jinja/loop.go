package jinja

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// A loop is the variable of that name. It reads ahead only when asked about what is to come,
// as a loop's test may depend on what its body has done so far.
type loop struct {
	frame *frame // The one that the for statement is in.
	node  *syntax.For
	next  cursor
	ahead []value.Value

	index, depth      int // From 0.
	previous, current value.Value
	changed           value.Tuple
}

func (f *frame) runFor(n *syntax.For, items value.Value, depth int) error {
	next, err := newCursor(items)
	if err != nil {
		return f.fail(n.Items, err)
	}
	l := &loop{frame: f, node: n, next: next, index: -1, depth: depth}
	if n.Recursive != nil {
		f = f.nested(n.Recursive)
		f.muted = l.frame.muted
	}
	if n.Test != nil {
		l.next = f.passing(n, next)
	}
	finishedOne := false
	for {
		more, err := l.advance()
		if err != nil {
			return f.fail(n.Items, err)
		}
		if more {
			err = f.runTurn(l)
		}
		// In Jinja a turn that ends in break or continue does not keep else from running.
		switch {
		case more && err == nil:
			finishedOne = true
		case errors.Is(err, errContinue):
		case more && !errors.Is(err, errBreak):
			return err
		case finishedOne || n.Else == nil:
			return nil
		default:
			f.enter(n.Else)
			return f.run(n.Else.Body)
		}
	}
}

func (f *frame) runTurn(l *loop) error {
	body := l.node.Body
	f.enter(body)
	if v := body.Implicit[syntax.LoopName]; v != nil {
		f.provide(v, l)
	}
	if err := f.assign(l.node.Target, l.current); err != nil {
		return err
	}
	return f.run(body.Body)
}

func (f *frame) passing(n *syntax.For, next cursor) cursor {
	return next.filter(func(item value.Value) (bool, error) {
		if err := f.spend(1); err != nil {
			return false, err
		}
		if err := f.assign(n.TestTarget, item); err != nil {
			return false, err
		}
		return f.holds(n.Test)
	})
}

func (l *loop) advance() (more bool, err error) {
	var item value.Value
	if more = len(l.ahead) > 0; more {
		item, l.ahead = l.ahead[0], l.ahead[1:]
	} else if item, more, err = l.next(); !more {
		return false, err
	}
	l.index, l.previous, l.current = l.index+1, l.current, item
	return true, l.frame.spend(1)
}

// readAhead reads until so many items are waiting, or, if count is negative, all of them.
func (l *loop) readAhead(count int) error {
	for count < 0 || len(l.ahead) < count {
		item, more, err := l.next()
		if !more {
			return err
		}
		l.ahead = append(l.ahead, item)
	}
	return nil
}

func (*loop) TypeName() string { return "LoopContext" }
func (*loop) Repr() string     { return "<LoopContext>" }

func (*loop) Names() iter.Seq[string] {
	return strings.FieldsSeq("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed")
}

func (l *loop) attribute(f *frame, at syntax.Node, name string) (v value.Value, found bool, err error) {
	switch name {
	case "index":
		v = l.index + 1
	case "index0":
		v = l.index
	case "first":
		v = l.index == 0
	case "depth":
		v = l.depth + 1
	case "depth0":
		v = l.depth
	case "previtem":
		if v = l.previous; l.index == 0 {
			v = f.undefined(at, "there is no previous item")
		}
	case "last":
		err = l.readAhead(1)
		v = len(l.ahead) == 0
	case "nextitem":
		if err = l.readAhead(1); len(l.ahead) == 0 {
			return f.undefined(at, "there is no next item"), true, err
		}
		v = l.ahead[0]
	case "length":
		err = l.readAhead(-1)
		v = l.index + 1 + len(l.ahead)
	case "revindex":
		err = l.readAhead(-1)
		v = len(l.ahead) + 1
	case "revindex0":
		err = l.readAhead(-1)
		v = len(l.ahead)
	case "cycle":
		v = builtin(l.cycle)
	case "changed":
		v = builtin(l.hasChanged)
	default:
		return nil, false, nil
	}
	return v, true, err
}

func (l *loop) cycle(c *Call) (value.Value, error) {
	if len(c.Args) == 0 || c.Named.Len() > 0 {
		return nil, errors.New("loop.cycle takes the values to cycle through")
	}
	return c.Args[l.index%len(c.Args)], nil
}

func (l *loop) hasChanged(c *Call) (value.Value, error) {
	now := append(value.Tuple{}, c.Args...)
	same, err := c.frame.equal(l.changed, now)
	changed := l.changed == nil || !same
	l.changed = slices.Clip(now)
	return changed, err
}

func (l *loop) invoke(c *Call) (value.Value, error) {
	if l.node.Recursive == nil {
		return nil, fmt.Errorf("loop can be called only if its for tag ends with %q", "recursive")
	}
	var items value.Value
	if err := c.Unpack("iterable", &items); err != nil {
		return nil, err
	}
	if err := c.frame.descend(); err != nil {
		return nil, err
	}
	defer c.frame.ascend()
	start := c.frame.mark()
	err := l.frame.runFor(l.node, items, l.depth+1)
	return c.frame.rendered(start), err
}
