package syntax

import "slices"

// A resolver gives meaning to the names of one scope. As in Jinja, the whole of a scope is read
// before the scopes inside it, so these see a variable that is only assigned further down.
type resolver struct {
	template *Template
	outer    *resolver
	function *Function
	scope    *Scope
	provides []int // The implicit names.

	variables map[string]*Variable
	names     []*Name  // To be bound once the scope is read.
	later     []func() // The scopes inside.

	branches    int  // The if statements around this point, in this scope.
	conditional bool // Some if, in any scope, is around this point.
	inLoop      bool
}

func implicitNames() [implicitCount]string {
	return [...]string{"loop", "caller", "varargs", "kwargs", "self", "super"}
}

func resolve(t *Template) {
	(&resolver{template: t, function: t.Root, scope: t.Root.Scope, provides: []int{SelfName}}).run()
	for _, block := range t.Blocks {
		(&resolver{template: t, function: block.Function, scope: block.Function.Scope, provides: []int{SelfName, SuperName}}).run()
	}
}

// inner prepares a scope inside r. It gets a frame of its own if function is not nil.
func (r *resolver) inner(scope *Scope, function *Function, provides ...int) *resolver {
	inner := &resolver{
		template: r.template, outer: r, function: r.function, scope: scope, provides: provides,
		conditional: r.conditional, inLoop: r.inLoop && function == nil,
	}
	if function != nil {
		inner.function, function.Level = function, r.function.Level+1
	}
	return inner
}

// schedule reads an inner scope after r: first its parameters, then extra expressions, then its body.
func (r *resolver) schedule(inner *resolver, parameters []Expr, extra ...Expr) {
	r.later = append(r.later, func() {
		for _, parameter := range parameters {
			inner.assign(parameter)
		}
		for _, v := range inner.scope.Locals {
			v.Outer, v.Inherits = nil, false
		}
		inner.visit(extra...)
		inner.run()
	})
}

func (r *resolver) run() {
	r.visit(r.scope.Body...)
	for _, name := range r.names {
		name.Variable = r.find(name.Name)
	}
	for _, inner := range r.later {
		inner()
	}
}

func (r *resolver) find(name string) *Variable {
	for ; r != nil; r = r.outer {
		if v := r.variables[name]; v != nil {
			return v
		}
	}
	return nil
}

func (r *resolver) declare(name string) *Variable {
	if r.variables == nil {
		r.variables = map[string]*Variable{}
	}
	v := &Variable{Name: name, Key: name, Level: r.function.Level, Slot: -1, TopLevel: r.scope == r.template.Root.Scope}
	r.variables[name] = v
	return v
}

func (r *resolver) allot(v *Variable) *Variable {
	if v.Slot < 0 {
		v.Slot = r.function.Slots
		r.function.Slots++
		r.scope.Locals = append(r.scope.Locals, v)
	}
	return v
}

// provide declares an implicit name in the scopes around r that offer it.
func (r *resolver) provide(implicit int) {
	name := implicitNames()[implicit]
	for ; r != nil && r.variables[name] == nil; r = r.outer {
		if slices.Contains(r.provides, implicit) {
			r.scope.Implicit[implicit] = r.allot(r.declare(name))
		}
	}
}

func (r *resolver) read(name *Name) {
	implicit := implicitNames()
	if i := slices.Index(implicit[:], name.Name); i >= 0 {
		r.provide(i)
	}
	if r.find(name.Name) == nil {
		r.declare(name.Name).Inherits = true
	}
	r.names = append(r.names, name)
}

func (r *resolver) assign(target Expr) {
	switch target := target.(type) {
	case *Tuple:
		for _, item := range target.Items {
			r.assign(item)
		}
	case *Attribute:
		r.visit(target.Of)
	case *Name:
		if target.Name == "loop" && r.inLoop {
			fail(target.Span, `"loop" cannot be assigned inside a loop`).raise()
		}
		v := r.variables[target.Name]
		if v == nil {
			v = r.declare(target.Name)
			v.Inherits = r.branches > 0
			if outer := r.outer.find(target.Name); outer != nil {
				if v.Inherits = outer.Inherits; outer.Slot >= 0 {
					v.Outer = outer
				}
			}
		}
		target.Variable = r.allot(v)
		r.template.Names = append(r.template.Names, v.Name)
	}
}

// expose lists, once every scope around r is read, the variables that another template is to see.
func (r *resolver) expose(visible *[]*Variable) {
	r.later = append(r.later, func() {
		for at := r; at != nil; at = at.outer {
			for _, v := range at.scope.Locals {
				if !v.TopLevel && r.find(v.Name) == v {
					*visible = append(*visible, v)
				}
			}
		}
	})
}

func (r *resolver) visit(nodes ...Node) {
	for _, node := range nodes {
		if node != nil && !r.visitExpression(node) {
			r.visitStatement(node)
		}
	}
}

func (r *resolver) visitStatement(node Node) {
	switch n := node.(type) {
	case *Print:
		r.visit(n.Value)
	case *Do:
		r.visit(n.Value)
	case *Set:
		r.visit(n.Value)
		r.assign(n.Target)
	case *If:
		r.visitIf(n)
	case *For:
		r.visitFor(n)
	case *Jump:
		if !r.inLoop {
			fail(n.Span, "%s is outside a loop", r.template.Source[n.Start:n.End]).raise()
		}
	case *With:
		r.visit(n.Autoescape)
		r.visit(n.Values...)
		r.schedule(r.inner(n.Scope, nil), n.Targets)
	case *FromImport:
		r.visit(n.Module)
		for _, target := range n.Targets {
			r.assign(target)
		}
	case *Include:
		r.visit(&n.Import)
	case *Extends:
		if r.scope != r.template.Root.Scope {
			fail(n.Span, "extends must be at the top level of a template").raise()
		}
		r.visit(n.Template)
	case *Block:
		if n.Scoped {
			r.provide(LoopName)
			r.expose(&n.Visible)
		}
	}
}

func (r *resolver) visitIf(n *If) {
	conditional := r.conditional
	r.conditional = true
	r.branches++
	for _, branch := range n.Branches {
		r.visit(branch.Test)
		r.visit(branch.Body...)
	}
	r.branches--
	r.conditional = conditional
}

func (r *resolver) visitFor(n *For) {
	r.visit(n.Items)
	if n.Test != nil {
		r.schedule(r.inner(&Scope{}, n.Recursive), []Expr{n.TestTarget}, n.Test)
	}
	body := r.inner(n.Body, n.Recursive, LoopName)
	body.inLoop = true
	r.schedule(body, []Expr{n.Target})
	if n.Else != nil {
		r.schedule(r.inner(n.Else, n.Recursive), nil)
	}
}

func (r *resolver) visitArguments(args *Arguments) {
	r.visit(args.Positional...)
	r.visit(args.Named...)
	r.visit(args.Spread, args.SpreadNamed)
}

func (r *resolver) visitExpression(node Node) bool {
	switch n := node.(type) {
	case *Name:
		r.read(n)
	case *List:
		r.visit(n.Items...)
	case *Tuple:
		r.visit(n.Items...)
	case *Dict:
		r.visit(n.Keys...)
		r.visit(n.Values...)
	case *Attribute:
		r.visit(n.Of)
	case *Item:
		r.visit(n.Of, n.Key)
	case *Slice:
		r.visit(n.Of, n.From, n.To, n.Step)
	case *Unary:
		r.visit(n.Operand)
	case *Binary:
		r.visit(n.Left, n.Right)
	case *Concat:
		r.visit(n.Parts...)
	case *Compare:
		r.visit(n.Operands...)
	case *Conditional:
		conditional := r.conditional
		r.conditional = true
		r.visit(n.Test, n.Then, n.Else)
		r.conditional = conditional
	case *Call:
		r.visit(n.Callee)
		r.visitArguments(&n.Arguments)
	case *Filter:
		r.visit(n.Of)
		r.visitArguments(&n.Arguments)
		if !r.conditional {
			r.template.Uses = append(r.template.Uses, n)
		}
	case *Macro:
		parameters := make([]Expr, len(n.Parameters))
		for i, parameter := range n.Parameters {
			parameters[i] = parameter
		}
		r.schedule(r.inner(n.Function.Scope, n.Function, CallerName, VarargsName, KwargsName), parameters, n.Defaults...)
	case *Capture:
		r.schedule(r.inner(n.Scope, nil), nil)
	case *Import:
		if r.visit(n.Template); n.WithContext {
			r.expose(&n.Visible)
		}
	default:
		return false
	}
	return true
}
