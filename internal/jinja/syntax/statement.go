package syntax

import (
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
)

// statement reads the tag with this name, up to its last delimiter, and appends it to body.
func (p *parser) statement(body []Node, name token) []Node {
	if p.textOf(name) == "print" {
		for first := true; p.peek().kind != tagEnd; first = false {
			if !first {
				p.expect(",")
			}
			body = append(body, &Print{Span: name.Span, Value: p.expression()})
		}
		return body
	}
	if node := p.builtinStatement(name); node != nil {
		return append(body, node)
	}
	i := slices.IndexFunc(p.tags, func(tag Tag) bool { return tag.Name == p.textOf(name) })
	if i < 0 {
		p.unknownTag(name)
	}
	return append(body, p.hostStatement(name, p.tags[i]))
}

func (p *parser) builtinStatement(name token) Node {
	switch word := p.textOf(name); word {
	case "if":
		return p.ifStatement(name)
	case "for":
		return p.forStatement(name)
	case "set":
		return p.setStatement(name)
	case "do":
		return &Do{name.Span, p.tuple(p.expression)}
	case "break", "continue":
		return &Jump{name.Span, word == "break"}
	case "macro":
		target := p.variable()
		return &Set{Span: name.Span, Target: target, Value: p.macroBody(name, p.signature(target.Span, target.Name))}
	case "call":
		return p.callStatement(name)
	case "filter":
		return &Print{Span: name.Span, Value: p.capture(name, true), Unescaped: true}
	case "with":
		return p.withStatement(name)
	case "autoescape":
		return &With{Span: name.Span, Autoescape: p.expression(), Scope: p.scope(name, "endautoescape")}
	case "import":
		module, target := p.importAs()
		return &Set{Span: name.Span, Target: target, Value: module, Private: true}
	case "from":
		return p.fromStatement(name)
	case "include":
		include := &Include{Import: *p.importOf(), IgnoreMissing: p.skip("ignore", "missing")}
		include.WithContext = true
		p.context(&include.Import)
		return include
	case "extends":
		parent := p.importOf()
		return &Extends{parent.Span, parent.Template}
	case "block":
		return p.blockStatement(name)
	}
	return nil
}

func (p *parser) hostStatement(name token, tag Tag) Node {
	set, filter := &Set{Span: name.Span}, &Filter{Span: name.Span, Name: tag.Filter}
	switch tag.Kind {
	case ImportTag:
		filter.Of, set.Target = p.importAs()
	case CaptureTag:
		p.expect("as")
		set.Target = p.target(false)
		filter.Of = &Capture{Span: name.Span, Scope: p.scope(name, tag.End), Mapped: true}
	case LabelTag:
		p.expect("as")
		label := &Do{name.Span, p.expression()}
		body, _ := p.block(name, tag.End)
		return &If{Span: name.Span, Branches: []Branch{{Body: append([]Node{label}, body...)}}}
	}
	set.Value = filter
	return set
}

func (p *parser) unknownTag(name token) {
	word := p.textOf(name)
	known := strings.Fields("if for set do break continue macro call filter with autoescape import from include extends block print raw")
	for _, tag := range p.tags {
		known = append(known, tag.Name)
	}
	problem := fail(name.Span, "unknown tag %q", word)
	if strings.HasPrefix(word, "end") || word == "else" || word == "elif" {
		problem = fail(name.Span, "unexpected %q", word).help("no block is open here")
	}
	if len(p.open) > 0 {
		inner := p.open[len(p.open)-1]
		known = append(known, inner.ends...)
		if line, _ := p.template.Position(inner.name.Start); problem.Help != "" {
			problem.help("the %q block on line %d needs its %s first", p.textOf(inner.name), line, inner.ends[len(inner.ends)-1])
		}
	}
	if word == "elseif" || word == "elsif" {
		word = "elif"
	}
	if problem.Help == "" {
		problem.Help = diag.DidYouMean(word, slices.Values(known))
	}
	problem.raise()
}

func (p *parser) ifStatement(name token) Node {
	node := &If{Span: name.Span}
	for end := "elif"; end != "endif"; {
		var branch Branch
		if end == "elif" {
			branch.Test = p.tuple(p.or)
			branch.Body, end = p.block(name, "elif", "else", "endif")
		} else {
			branch.Body, end = p.block(name, "endif")
		}
		node.Branches = append(node.Branches, branch)
	}
	node.Close = p.tokens[p.at-1].Start
	return node
}

func (p *parser) forStatement(name token) Node {
	targetAt := p.at
	node := &For{Span: name.Span, Target: p.target(false), Body: &Scope{}}
	p.expect("in")
	node.Items = p.tuple(p.or)
	if p.skip("if") {
		testAt := p.at
		p.at = targetAt
		node.TestTarget = p.target(false)
		p.at = testAt
		node.Test = p.expression()
	}
	if p.skip("recursive") {
		node.Recursive = &Function{}
	}
	var end string
	if node.Body.Body, end = p.block(name, "else", "endfor"); end == "else" {
		node.Else = p.scope(name, "endfor")
	}
	node.Close = p.tokens[p.at-1].Start
	return node
}

func (p *parser) variable() *Name {
	name := p.name()
	if _, isConstant := constant(p.textOf(name)); isConstant {
		fail(name.Span, "cannot assign to %s", p.textOf(name)).raise()
	}
	return &Name{Span: name.Span, Name: p.textOf(name)}
}

// target reads what is assigned to. Only set takes the attribute of a namespace.
func (p *parser) target(namespaces bool) Expr {
	return p.tuple(func() Expr {
		if p.skip("(") {
			p.descend()
			inner := p.target(false)
			p.expect(")")
			p.depth--
			return inner
		}
		name := p.variable()
		if namespaces && p.is(".") {
			return p.attribute(name)
		}
		return name
	})
}

func (p *parser) setStatement(name token) Node {
	node := &Set{Span: name.Span, Target: p.target(true)}
	switch {
	case p.skip("="):
		node.Value = p.tuple(p.expression)
	case p.is("[") || p.is("."):
		fail(p.peek().Span, "set cannot assign to an item").help("to change a dict, write: do name.update({key: value})").raise()
	default:
		node.Value = p.capture(name, p.skip("|"))
	}
	return node
}

// capture reads the filters and body of a set or filter block.
func (p *parser) capture(name token, filtered bool) Expr {
	captured := &Capture{Span: name.Span}
	result, depth := Expr(captured), p.depth
	for ; filtered; filtered = p.skip("|") {
		p.descend()
		result = p.filter(result)
	}
	captured.Scope = p.scope(name, "end"+p.textOf(name))
	p.depth = depth
	return result
}

func (p *parser) signature(at Span, name string) *Macro {
	macro := &Macro{Span: at, Name: name}
	p.expect("(")
	p.separated(")", func() {
		parameter := p.variable()
		if slices.ContainsFunc(macro.Parameters, func(other *Name) bool { return other.Name == parameter.Name }) {
			fail(parameter.Span, "two parameters are named %q", parameter.Name).raise()
		}
		macro.Parameters = append(macro.Parameters, parameter)
		if p.skip("=") {
			macro.Defaults = append(macro.Defaults, p.expression())
		} else if len(macro.Defaults) > 0 {
			fail(parameter.Span, "parameter %q needs a default, as it follows one that has one", parameter.Name).raise()
		}
	})
	return macro
}

func (p *parser) macroBody(name token, macro *Macro) *Macro {
	macro.Function = &Function{Scope: p.scope(name, "end"+p.textOf(name))}
	return macro
}

func (p *parser) callStatement(name token) Node {
	caller := &Macro{Span: name.Span, Name: "caller"}
	if p.is("(") {
		caller = p.signature(name.Span, caller.Name)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(name.Span, "a call block needs a call, such as name()").raise()
	}
	call.Names, call.Named = append(call.Names, caller.Name), append(call.Named, p.macroBody(name, caller))
	return &Print{Span: call.Span, Value: call, Unescaped: true}
}

func (p *parser) withStatement(name token) Node {
	node := &With{Span: name.Span}
	for p.peek().kind != tagEnd {
		if len(node.Targets) > 0 {
			p.expect(",")
		}
		node.Targets = append(node.Targets, p.target(false))
		p.expect("=")
		node.Values = append(node.Values, p.expression())
	}
	node.Scope = p.scope(name, "endwith")
	return node
}

func (p *parser) importOf() *Import {
	start := p.peek()
	template := p.expression()
	return &Import{Span: p.since(start), Template: template}
}

// context reads "with context" or "without context", if either comes next.
func (p *parser) context(node *Import) bool {
	with := p.skip("with", "context")
	if !with && !p.skip("without", "context") {
		return false
	}
	node.WithContext = with
	return true
}

func (p *parser) importAs() (*Import, *Name) {
	module := p.importOf()
	p.expect("as")
	target := p.variable()
	p.context(module)
	return module, target
}

func (p *parser) fromStatement(name token) Node {
	node := &FromImport{Span: name.Span, Module: p.importOf()}
	p.expect("import")
	for !p.context(node.Module) {
		if len(node.Names) > 0 && (!p.skip(",") || p.context(node.Module)) {
			break
		}
		imported := p.variable()
		if strings.HasPrefix(imported.Name, "_") {
			fail(imported.Span, "a name that starts with an underscore cannot be imported").raise()
		}
		target := imported
		if p.skip("as") {
			target = p.variable()
		}
		node.Names, node.Targets = append(node.Names, imported), append(node.Targets, target)
	}
	return node
}

func (p *parser) blockStatement(name token) Node {
	label := p.name()
	block := &Block{Span: label.Span, Name: p.textOf(label), Scoped: p.skip("scoped"), Required: p.skip("required")}
	if slices.ContainsFunc(p.template.Blocks, func(other *Block) bool { return other.Name == block.Name }) {
		fail(label.Span, "block %q is defined twice", block.Name).raise()
	}
	p.template.Blocks = append(p.template.Blocks, block)
	block.Function = &Function{Scope: p.scope(name, "endblock")}
	p.skip(block.Name)
	for _, node := range block.Function.Scope.Body {
		if text, ok := node.(*Text); block.Required && (!ok || strings.TrimSpace(text.Text) != "") {
			fail(node.Where(), "a required block can hold only comments and white space").raise()
		}
	}
	return block
}
