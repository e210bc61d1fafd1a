package jinja

import (
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

type macro struct {
	node       *syntax.Macro
	frame      *frame // Where it was defined.
	autoescape bool
}

func (*macro) TypeName() string { return "Macro" }
func (m *macro) Repr() string   { return "<Macro " + value.Repr(m.node.Name) + ">" }

func (m *macro) parameterNames() []string {
	names := make([]string, len(m.node.Parameters))
	for i, parameter := range m.node.Parameters {
		names[i] = parameter.Name
	}
	return names
}

func (m *macro) Attr(name string) (value.Value, bool) {
	implicit := &m.node.Function.Scope.Implicit
	switch name {
	case "name":
		return m.node.Name, true
	case "arguments":
		return value.Tuple(value.ListOf(m.parameterNames()).Items), true
	case "catch_kwargs":
		return implicit[syntax.KwargsName] != nil, true
	case "catch_varargs":
		return implicit[syntax.VarargsName] != nil, true
	case "caller":
		return implicit[syntax.CallerName] != nil, true
	}
	return nil, false
}

func (m *macro) invoke(c *Call) (value.Value, error) {
	if err := c.frame.descend(); err != nil {
		return nil, err
	}
	defer c.frame.ascend()
	scope, f := m.node.Function.Scope, m.frame.nested(m.node.Function)
	f.autoescape = m.autoescape
	f.enter(scope)
	if err := m.bind(f, c); err != nil {
		return nil, err
	}
	if err := m.fillDefaults(f, c); err != nil {
		return nil, err
	}
	start := f.mark()
	err := f.run(scope.Body)
	return c.frame.rendered(start), err
}

func (m *macro) bind(f *frame, c *Call) error {
	parameters, implicit := m.node.Parameters, &m.node.Function.Scope.Implicit
	positional := min(len(c.Args), len(parameters))
	for i, v := range c.Args[:positional] {
		f.provide(parameters[i].Variable, v)
	}
	if v := implicit[syntax.VarargsName]; v != nil {
		f.provide(v, value.Tuple(slices.Clone(c.Args[positional:])))
	} else if len(c.Args) > positional {
		return fmt.Errorf("macro %q takes at most %d arguments, but got %d", m.node.Name, positional, len(c.Args))
	}
	if v := implicit[syntax.CallerName]; v != nil {
		f.provide(v, c.frame.undefined(c.node, fmt.Sprintf("macro %q uses caller, but is not called from a call block", m.node.Name)))
	}
	var extra *value.Map
	if v := implicit[syntax.KwargsName]; v != nil {
		extra = &value.Map{}
		f.provide(v, extra)
	}
	for _, e := range c.Named.Entries() {
		name := value.Str(e.Key)
		switch i := slices.IndexFunc(parameters, func(p *syntax.Name) bool { return p.Name == name }); {
		case i >= positional:
			f.provide(parameters[i].Variable, e.Value)
		case name == "caller" && implicit[syntax.CallerName] != nil:
			f.provide(implicit[syntax.CallerName], e.Value)
		case extra != nil:
			extra.Put(e)
		case i >= 0:
			return fmt.Errorf("argument %q is given twice", name)
		case name == "caller":
			return fmt.Errorf("macro %q does not use caller, so it cannot take a call block", m.node.Name)
		default:
			return errorf("macro %q has no parameter %q", m.node.Name, name).WithHelp(diag.DidYouMean(name, slices.Values(m.parameterNames())))
		}
	}
	return nil
}

// fillDefaults evaluates them on each call and in order, so one may use the parameters before it.
func (m *macro) fillDefaults(f *frame, c *Call) error {
	required := len(m.node.Parameters) - len(m.node.Defaults)
	for i, parameter := range m.node.Parameters {
		switch {
		case f.slot(parameter.Variable).set:
		case i < required:
			f.provide(parameter.Variable, c.frame.undefined(c.node, "parameter \""+parameter.Name+"\" of macro \""+m.node.Name+"\" was not given"))
		default:
			v, err := f.eval(m.node.Defaults[i-required])
			if err != nil {
				return err
			}
			f.provide(parameter.Variable, v)
		}
	}
	return nil
}
