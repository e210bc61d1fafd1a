package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// A builtin is a Function of the engine's own. It is given values as they are, and keeps neither the Call nor its Args.
type builtin func(c *Call) (value.Value, error)

func (builtin) TypeName() string                      { return "function" }
func (builtin) Repr() string                          { return "<function>" }
func (builtin) Equal(value.Value) bool                { return false }
func (b builtin) invoke(c *Call) (value.Value, error) { return b(c) }

// An invoker is a callable value of the engine's own.
type invoker interface {
	invoke(c *Call) (value.Value, error)
}

func (f *frame) newCall(at syntax.Node, name string) *Call {
	var c *Call
	if last := len(f.spareCalls) - 1; last >= 0 {
		c, f.spareCalls = f.spareCalls[last], f.spareCalls[:last]
	} else {
		c = &Call{Args: make([]value.Value, 0, 4)}
	}
	*c = Call{Args: c.Args[:0], frame: f, node: at, name: name}
	return c
}

func (c *Call) release() { c.frame.spareCalls = append(c.frame.spareCalls, c) }

func (f *frame) evalArguments(c *Call, args *syntax.Arguments) (err error) {
	if c.Args, err = f.evalAll(c.Args, args.Positional); err != nil {
		return err
	}
	if args.Named != nil {
		c.Named = value.NewMap(len(args.Named))
	}
	for i, e := range args.Named {
		v, err := f.eval(e)
		if err != nil {
			return err
		}
		c.Named.Set(args.Names[i], v)
	}
	if args.Spread == nil && args.SpreadNamed == nil {
		return nil
	}
	spread, spreadNamed, err := f.evalPair(args.Spread, args.SpreadNamed)
	if c.spread, _ = f.unsure(spread, spreadNamed); c.spread != nil {
		return nil
	}
	if err == nil && args.Spread != nil {
		spread, err := Iterate(spread)
		if c.Args = append(c.Args, spread...); err != nil {
			return f.fail(args.Spread, err)
		}
	}
	if err == nil && args.SpreadNamed != nil {
		return f.fail(args.SpreadNamed, c.addNamed(spreadNamed))
	}
	return err
}

func (c *Call) addNamed(v value.Value) error {
	dict, ok := v.(*value.Map)
	if !ok {
		return cmp.Or(defined(v), fmt.Errorf("** needs a dict, not a %s", value.TypeName(v)))
	}
	c.Named = c.Named.Clone()
	for _, e := range dict.Entries() {
		if !isString(e.Key) {
			return errors.New("the keys after ** must be strings")
		}
		if c.Named.Has(e.Key) {
			return fmt.Errorf("argument %q is given twice", e.Key)
		}
		c.Named.Put(e)
	}
	return nil
}

func (f *frame) evalCall(n *syntax.Call) (value.Value, error) {
	c := f.newCall(n, "the function")
	defer c.release()
	callee, err := f.evalCallee(c, n.Callee)
	if err == nil {
		err = f.evalArguments(c, &n.Arguments)
	}
	if err != nil {
		return nil, err
	}
	// Later arguments may be defaults that go unused, but a host's function always looks at its first.
	if len(c.Args) > 0 && usable(c.Args[0]) != nil && is[Callable](callee) {
		return nil, f.fail(n, usable(c.Args[0]))
	}
	result, err := c.apply(callee)
	return result, f.fail(n, err)
}

// evalCallee passes a method's receiver straight to the call, so that no bound method is made.
func (f *frame) evalCallee(c *Call, callee syntax.Expr) (value.Value, error) {
	switch n := callee.(type) {
	case *syntax.Name:
		c.name = n.Name
	case *syntax.Attribute:
		of, err := f.eval(n.Of)
		if err != nil {
			return nil, err
		}
		c.name = n.Name
		if method := f.builtins.methodsOf(of)[n.Name]; method != nil {
			c.Args, c.implicit = append(c.Args, of), 1
			return method, nil
		}
		return f.attribute(n, of)
	}
	return f.eval(callee)
}

// apply is the one way by which anything is called.
func (c *Call) apply(callee value.Value) (value.Value, error) {
	if c.frame.env.Guide != nil {
		return c.applyGuided(callee)
	}
	return c.applyPlainly(callee)
}

func (c *Call) applyPlainly(callee value.Value) (result value.Value, err error) {
	if m, ok := callee.(*macro); ok {
		return m.invoke(c)
	}
	c.forceArguments()
	switch callee := callee.(type) {
	case invoker:
		if result, err = callee.invoke(c); err == nil {
			return result, c.frame.account(result)
		}
	case Callable:
		var plain *Call
		if plain, err = c.forHost(); err == nil {
			result, err = callee.Call(plain)
		}
		if err == nil {
			return c.frame.force(c.node, result)
		}
	default:
		return nil, cmp.Or(defined(callee), fmt.Errorf("a value of type %s cannot be called", value.TypeName(callee)))
	}
	// When a function that was given an undefined value fails, that value is the likely cause.
	if _, placed := soleDiagnostic(err); !placed || diag.From(err)[0].Pos.File == nil {
		err = cmp.Or(c.usable(), err)
	}
	return nil, err
}

func (c *Call) usable() error {
	err := usable(c.Args...)
	for _, e := range c.Named.Entries() {
		err = cmp.Or(err, usable(e.Value))
	}
	return err
}

// forHost copies the call with plain values, for a function that may keep it.
func (c *Call) forHost() (_ *Call, err error) {
	plain := *c
	plain.Args = slices.Clone(c.Args)
	for i := 0; err == nil && i < len(plain.Args); i++ {
		plain.Args[i], err = plainValue(plain.Args[i])
	}
	for i, named := 0, c.Named.Entries(); err == nil && i < len(named); i++ {
		named[i].Value, err = plainValue(named[i].Value)
	}
	return &plain, cmp.Or(err, c.frame.spend(stepsBetweenChecks/16))
}

func (f *frame) evalFilter(n *syntax.Filter) (value.Value, error) {
	if f.env.Guide != nil && slices.Contains([]string{"defined", "undefined", "default", "d"}, n.Name) {
		f.probed = n.Of
	}
	subject, err := f.eval(n.Of)
	if err != nil {
		return nil, err
	}
	c := f.newCall(n, n.Name)
	defer c.release()
	c.Args = append(c.Args, subject)
	if err := f.evalArguments(c, &n.Arguments); err != nil {
		return nil, err
	}
	result, err := c.shieldedFilter(n.IsTest)
	if _, isTag := n.Of.(*syntax.Import); isTag && err != nil {
		return nil, f.failVia(n, "imported", err)
	}
	return result, f.fail(n, err)
}

// filter applies the filter or test that c names.
func (c *Call) filter(isTest bool) (value.Value, error) {
	callee, err := c.frame.findFilter(c.name, isTest)
	if _, isHost := callee.(Function); isHost && !isTest && !slices.Contains(c.frame.env.TakeUndefined, c.name) {
		err = c.usable()
	}
	if err != nil {
		return nil, err
	}
	if c.implicit = 1; !isTest {
		c.forceItems()
	}
	return c.apply(callee)
}

func (r *renderer) findFilter(name string, isTest bool) (value.Value, error) {
	kind, host, own := "filter", r.env.Filters, r.builtins.filters
	if isTest {
		kind, host, own = "test", r.env.Tests, r.builtins.tests
	}
	if function := host[name]; function != nil {
		return function, nil
	}
	if function := own[name]; function != nil {
		return function, nil
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(host)), maps.Keys(own))
	problem := errorf("there is no %s named %q", kind, name).WithHelp(diag.DidYouMean(name, slices.Values(known)))
	problem.Cause = errUndefined
	return nil, problem
}
