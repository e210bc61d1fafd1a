package jinja

import (
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// These unwind to the loop, which the resolver has made sure of.
var (
	errBreak    = errors.New("break")
	errContinue = errors.New("continue")
)

func (f *frame) run(body []syntax.Node) error {
	for _, node := range body {
		if err := f.spend(1); err != nil {
			return f.fail(node, err)
		}
		if err := f.execute(node); err != nil && !f.passOver(node, err) {
			return err
		}
	}
	return nil
}

func (f *frame) execute(node syntax.Node) error {
	switch n := node.(type) {
	case *syntax.Text:
		if f.muted {
			return nil
		}
		return f.write(n.Text, segment{from: n.Span, verbatim: true})
	case *syntax.Print:
		return f.print(n)
	case *syntax.If:
		return f.runIf(n)
	case *syntax.For:
		items, err := f.eval(n.Items)
		if err != nil {
			return err
		}
		if standIn, ok := f.unsure(items); ok {
			return f.guess(n, n.Items, n.Close, standIn, func() error { return f.runFor(n, value.Tuple{standIn}, 0) })
		}
		return f.runFor(n, items, 0)
	case *syntax.Set:
		return f.runSet(n)
	case *syntax.Do:
		_, err := f.eval(n.Value)
		return err
	case *syntax.Jump:
		if n.Break {
			return errBreak
		}
		return errContinue
	case *syntax.With:
		return f.runWith(n)
	case *syntax.FromImport:
		return f.runFromImport(n)
	case *syntax.Include:
		return f.runInclude(n)
	case *syntax.Extends:
		return f.runExtends(n)
	default:
		return f.runBlock(n.(*syntax.Block))
	}
}

func (f *frame) print(n *syntax.Print) error {
	if f.muted {
		return nil
	}
	f.origin = nil
	v, err := f.eval(n.Value)
	if err != nil {
		return err
	}
	if f.autoescape && !n.Unescaped {
		if v, err = escape(v); err != nil {
			return f.fail(n.Value, err)
		}
	}
	text, err := python.Str(v)
	if err == nil {
		err = usableWithin(v, false)
	}
	if err != nil {
		return f.fail(n.Value, err)
	}
	if data, ok := v.(value.Bytes); ok && f.env.PrintBytes != nil {
		if own, ok := f.env.PrintBytes(data); ok {
			return f.write(own, segment{from: n.Span})
		}
	}
	f.doubtPrinted(n, text)
	if f.env.Shield != nil {
		text = f.env.Shield.Print(v, text)
	}
	return f.write(text, segment{from: n.Span, inner: f.origin})
}

func (f *frame) runIf(n *syntax.If) error {
	for _, branch := range n.Branches {
		if branch.Test != nil {
			holds, standIn, err := f.test(branch.Test)
			if err != nil {
				return err
			}
			if standIn != nil {
				return f.guess(n, branch.Test, n.Close, standIn, func() error { return f.run(branch.Body) })
			}
			if !holds {
				continue
			}
		}
		return f.run(branch.Body)
	}
	return nil
}

func (f *frame) runSet(n *syntax.Set) error {
	f.origin = nil
	v, err := f.eval(n.Value)
	if err != nil {
		return err
	}
	if name, ok := n.Target.(*syntax.Name); ok {
		f.store(name.Variable, slot{value: v, origin: f.origin, set: true}, n.Private)
		return nil
	}
	return f.assign(n.Target, v)
}

func (f *frame) store(v *syntax.Variable, s slot, private bool) {
	if f.slots[v.Slot] = s; !v.TopLevel {
		return
	}
	in := f.instance
	in.assigned.Set(v.Key, s.value)
	if private && in.private == nil {
		in.private = map[string]bool{}
	}
	if in.private != nil {
		in.private[v.Name] = private
	}
}

func (f *frame) assign(target syntax.Expr, v value.Value) error {
	switch target := target.(type) {
	case *syntax.Name:
		f.store(target.Variable, slot{value: v, set: true}, false)
	case *syntax.Tuple:
		items, err := Iterate(v)
		if standIn, ok := f.unsure(v); ok {
			items = slices.Repeat([]value.Value{standIn}, len(target.Items))
		}
		if err == nil && len(items) != len(target.Items) {
			err = fmt.Errorf("cannot unpack a %s of length %d into %d names", value.TypeName(v), len(items), len(target.Items))
		}
		err = f.fail(target, err)
		for i := 0; err == nil && i < len(items); i++ {
			err = f.assign(target.Items[i], items[i])
		}
		return err
	case *syntax.Attribute:
		owner, err := f.eval(target.Of)
		if err != nil {
			return err
		}
		ns, ok := owner.(*namespace)
		if !ok {
			return f.fail(target, errorf("set can assign an attribute only of a namespace, not of a %s", value.TypeName(owner)).
				WithHelp("make it with namespace(), or, for a dict, write: do name.update({key: value})"))
		}
		ns.attributes.Set(target.Key, v)
	}
	return nil
}

func (f *frame) runWith(n *syntax.With) error {
	values, err := f.evalAll(nil, n.Values)
	if err != nil {
		return err
	}
	if n.Autoescape != nil {
		on, err := f.holds(n.Autoescape)
		if err != nil {
			return err
		}
		defer func(was bool) { f.autoescape = was }(f.autoescape)
		f.autoescape = on
	}
	f.enter(n.Scope)
	for i, target := range n.Targets {
		if err := f.assign(target, values[i]); err != nil {
			return err
		}
	}
	return f.run(n.Scope.Body)
}

func (f *frame) capture(n *syntax.Capture) (value.Value, error) {
	defer func(was bool) { f.muted = was }(f.muted)
	f.muted = false
	if f.enter(n.Scope); n.Mapped {
		output, err := f.mapped(f.unit.File, func() error { return f.run(n.Scope.Body) })
		return &module{output: output}, err
	}
	start := f.mark()
	err := f.run(n.Scope.Body)
	return f.rendered(start), err
}

// rendered cuts the output since start as a value, which autoescape must not escape again.
func (f *frame) rendered(start mark) value.Value {
	if f.autoescape {
		return markup(f.cut(start))
	}
	return f.cut(start)
}
