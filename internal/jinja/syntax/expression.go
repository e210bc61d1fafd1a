package syntax

import (
	"slices"

	"github.com/natron-cm/natron/internal/value"
)

// tuple reads one item, or several with commas and no brackets.
func (p *parser) tuple(item func() Expr) Expr {
	start := p.peek()
	first := item()
	if !p.is(",") {
		return first
	}
	items := []Expr{first}
	for p.skip(",") && p.peek().kind != tagEnd && p.peek().kind != printEnd && !p.is(")") && !p.is("in") {
		items = append(items, item())
	}
	return &Tuple{p.since(start), items}
}

// separated reads items with commas up to and past a closing bracket.
func (p *parser) separated(closer string, item func()) {
	for !p.skip(closer) {
		if item(); !p.skip(",") && !p.is(closer) {
			p.unexpected(`"," or "` + closer + `"`)
		}
	}
}

func (p *parser) expression() Expr {
	depth := p.depth
	p.descend()
	result := p.or()
	for p.is("if") {
		p.descend()
		node := &Conditional{Span: p.next().Span, Then: result, Test: p.or()}
		if p.skip("else") {
			node.Else = p.expression()
		}
		result = node
	}
	p.depth = depth
	return result
}

// binary reads operands joined by the operators from first to last, which group to the left.
func (p *parser) binary(operand func() Expr, first, last Operator) Expr {
	depth := p.depth
	result := operand()
	for {
		at := p.peek().Span
		operator, ok := p.operator(first, last)
		if !ok {
			p.depth = depth
			return result
		}
		p.descend()
		result = &Binary{at, operator, result, operand()}
	}
}

func (p *parser) operator(first, last Operator) (Operator, bool) {
	if t := p.peek(); t.kind == nameToken || t.kind == operatorToken {
		for operator := first; operator <= last; operator++ {
			if p.textOf(t) == operator.String() {
				p.next()
				return operator, true
			}
		}
	}
	return NotIn, last == NotIn && p.skip("not", "in")
}

func (p *parser) or() Expr      { return p.binary(p.and, Or, Or) }
func (p *parser) and() Expr     { return p.binary(p.not, And, And) }
func (p *parser) sum() Expr     { return p.binary(p.concat, Add, Subtract) }
func (p *parser) product() Expr { return p.binary(p.power, Multiply, Modulo) }
func (p *parser) power() Expr   { return p.binary(p.filtered, Power, Power) }

func (p *parser) not() Expr {
	if !p.is("not") {
		return p.comparison()
	}
	p.descend()
	node := &Unary{p.next().Span, Not, p.not()}
	p.depth--
	return node
}

func (p *parser) comparison() Expr {
	start := p.peek()
	first := p.sum()
	operator, ok := p.operator(Equal, NotIn)
	if !ok {
		return first
	}
	node := &Compare{Operands: []Expr{first}}
	for ; ok; operator, ok = p.operator(Equal, NotIn) {
		node.Operators, node.Operands = append(node.Operators, operator), append(node.Operands, p.sum())
	}
	node.Span = p.since(start)
	return node
}

func (p *parser) concat() Expr {
	start := p.peek()
	first := p.product()
	if !p.is("~") {
		return first
	}
	parts := []Expr{first}
	for p.skip("~") {
		parts = append(parts, p.product())
	}
	return &Concat{p.since(start), parts}
}

func (p *parser) filtered() Expr {
	depth := p.depth
	for result := p.unary(); ; p.descend() {
		switch {
		case p.skip("|"):
			result = p.filter(result)
		case p.skip("is"):
			result = p.test(result)
		case p.is("("):
			result = p.call(result)
		default:
			p.depth = depth
			return result
		}
	}
}

func (p *parser) unary() Expr {
	at := p.peek().Span
	if sign, ok := p.operator(Add, Subtract); ok {
		p.descend()
		return &Unary{at, sign, p.unary()}
	}
	return p.postfix()
}

func (p *parser) postfix() Expr {
	for result := p.primary(); ; p.descend() {
		switch {
		case p.is(".") && p.tokens[p.at+1].kind == numberToken:
			dot, index := p.next(), p.next()
			result = &Item{p.since(dot), result, &Literal{index.Span, p.numberValue(index)}}
		case p.is("."):
			result = p.attribute(result)
		case p.is("["):
			result = p.subscript(result)
		case p.is("("):
			result = p.call(result)
		default:
			return result
		}
	}
}

func (p *parser) attribute(of Expr) Expr {
	dot, name := p.next(), p.textOf(p.name())
	return &Attribute{p.since(dot), of, name, name}
}

func (p *parser) subscript(of Expr) Expr {
	bracket := p.next()
	bound := func() Expr {
		if p.is(":") || p.is("]") {
			return nil
		}
		return p.expression()
	}
	key := bound()
	if p.skip(":") {
		node := &Slice{Of: of, From: key, To: bound()}
		if p.skip(":") {
			node.Step = bound()
		}
		p.expect("]")
		node.Span = p.since(bracket)
		return node
	}
	if key == nil {
		p.unexpected("an expression")
	}
	if p.is(",") {
		keys := &Tuple{key.Where(), []Expr{key}}
		for key = keys; p.skip(","); {
			keys.Items = append(keys.Items, p.expression())
		}
	}
	p.expect("]")
	return &Item{p.since(bracket), of, key}
}

func constant(name string) (value.Value, bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, name == "none" || name == "None"
}

func (p *parser) primary() Expr {
	switch t := p.peek(); {
	case t.kind == nameToken:
		if v, ok := constant(p.textOf(p.next())); ok {
			return &Literal{t.Span, v}
		}
		return &Name{Span: t.Span, Name: p.textOf(t)}
	case t.kind == numberToken:
		return &Literal{t.Span, p.numberValue(p.next())}
	case t.kind == stringToken:
		var text []byte
		for p.peek().kind == stringToken {
			text = append(text, p.stringValue(p.next())...)
		}
		return &Literal{p.since(t), string(text)}
	case p.skip("(", ")"):
		return &Tuple{Span: p.since(t)}
	case p.skip("("):
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.skip("["):
		var items []Expr
		p.separated("]", func() { items = append(items, p.expression()) })
		return &List{p.since(t), items}
	case p.skip("{"):
		return p.dict(t)
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) dict(brace token) Expr {
	node := &Dict{}
	p.separated("}", func() {
		node.Keys = append(node.Keys, p.expression())
		if p.is("}") && p.source[brace.Start-1] == '{' {
			fail(brace.Span, "braces do not nest inside a tag").help("write the variable's name alone, and join text with ~").raise()
		}
		p.expect(":")
		node.Values = append(node.Values, p.expression())
	})
	node.Span = p.since(brace)
	return node
}

func (p *parser) call(callee Expr) Expr {
	return &Call{callee.Where(), callee, p.arguments()}
}

func (p *parser) arguments() (args Arguments) {
	p.expect("(")
	p.separated(")", func() {
		start := p.peek()
		inOrder := args.SpreadNamed == nil
		switch {
		case p.skip("**"):
			args.SpreadNamed = p.expression()
		case p.skip("*"):
			inOrder = inOrder && args.Spread == nil
			args.Spread = p.expression()
		case start.kind == nameToken && p.isAt(1, "="):
			name := value.Value(p.textOf(start))
			if p.at += 2; slices.Contains(args.Names, name) {
				fail(start.Span, "argument %q is given twice", name).raise()
			}
			args.Names, args.Named = append(args.Names, name), append(args.Named, p.expression())
		default:
			inOrder = inOrder && args.Spread == nil && args.Names == nil
			args.Positional = append(args.Positional, p.expression())
		}
		if !inOrder {
			fail(p.since(start), "this argument is out of order").help("positional arguments come first, and **kwargs last").raise()
		}
	})
	return args
}

func (p *parser) filter(of Expr) *Filter {
	start := p.name()
	node := &Filter{Of: of, Name: p.textOf(start)}
	for p.skip(".") {
		node.Name += "." + p.textOf(p.name())
	}
	if node.Span = p.since(start); p.is("(") {
		node.Arguments = p.arguments()
	}
	return node
}

func (p *parser) test(of Expr) Expr {
	negated := p.skip("not")
	node := p.filter(of)
	node.IsTest = true
	if p.tokens[p.at-1].kind == nameToken && p.startsTestArgument() {
		node.Positional = []Expr{p.postfix()}
	}
	if negated {
		return &Unary{node.Span, Not, node}
	}
	return node
}

// startsTestArgument finds the one argument that a test may take without brackets.
func (p *parser) startsTestArgument() bool {
	if p.is("is") {
		fail(p.peek().Span, "tests cannot be chained").raise()
	}
	kind := p.peek().kind
	return kind == numberToken || kind == stringToken || p.is("[") || p.is("{") ||
		kind == nameToken && !p.is("else") && !p.is("or") && !p.is("and") && !p.is("if")
}
