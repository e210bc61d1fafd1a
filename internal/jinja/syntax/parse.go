package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The limits of a template's text.
const (
	MaxSource  = 64 << 20
	MaxNesting = 500 // Of blocks, brackets and chained operators together.
)

// Mistake is a fault in a template's text.
type Mistake struct {
	Span
	Message, Help string
}

func fail(at Span, format string, operands ...any) *Mistake {
	return &Mistake{Span: at, Message: fmt.Sprintf(format, operands...)}
}

func (m *Mistake) help(format string, operands ...any) *Mistake {
	m.Help = fmt.Sprintf(format, operands...)
	return m
}

// raise unwinds to catch, which spares every rule of the grammar an error result.
func (m *Mistake) raise() { panic(m) }

func catch(work func()) (problem *Mistake) {
	defer func() {
		if raised := recover(); raised != nil {
			if problem, _ = raised.(*Mistake); problem == nil {
				panic(raised)
			}
		}
	}()
	work()
	return nil
}

// Parse lexes, parses and resolves a template. Even with an error it returns
// a Template, whose Position can place that error.
func Parse(text string, options Options, tags []Tag) (*Template, *Mistake) {
	t := &Template{lines: []int32{0}}
	if len(text) > MaxSource {
		return t, fail(Span{}, "the template is larger than %d MiB", MaxSource>>20)
	}
	t.Source = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	for line := range strings.Lines(t.Source) {
		if strings.HasSuffix(line, "\n") {
			t.lines = append(t.lines, t.lines[len(t.lines)-1]+int32(len(line)))
		}
	}
	options = options.withDefaults()
	p := &parser{template: t, source: t.Source, newline: options.NewlineSequence, tags: tags}
	p.tokens, p.cutShort = lex(t.Source, options)
	return t, catch(func() {
		body, _ := p.body()
		t.Root = &Function{Scope: &Scope{Body: body}}
		resolve(t)
	})
}

type parser struct {
	template *Template
	source   string
	newline  string
	tags     []Tag
	tokens   []token
	cutShort *Mistake // Why the tokens end before the text does.
	at       int
	depth    int
	opening  token     // The delimiter that opened the current tag.
	open     []openTag // The tags whose bodies are being read.
}

type openTag struct {
	name token
	ends []string
}

func (p *parser) textOf(t token) string { return p.source[t.Start:t.End] }

func (p *parser) withNewlines(text string) string { return strings.ReplaceAll(text, "\n", p.newline) }

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// since spans from start to the end of the last token read.
func (p *parser) since(start token) Span {
	return Span{start.Start, max(start.Start, p.tokens[p.at-1].End)}
}

// isAt reports whether the token so many places ahead is a given name or operator.
func (p *parser) isAt(ahead int, word string) bool {
	t := p.tokens[min(p.at+ahead, len(p.tokens)-1)]
	return (t.kind == nameToken || t.kind == operatorToken) && p.textOf(t) == word
}

func (p *parser) is(word string) bool { return p.isAt(0, word) }

// skip passes the words if they all come next.
func (p *parser) skip(words ...string) bool {
	for i, word := range words {
		if !p.isAt(i, word) {
			return false
		}
	}
	p.at += len(words)
	return true
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		p.unexpected(fmt.Sprintf("%q", word))
	}
}

func (p *parser) expectKind(kind tokenKind, wanted string) token {
	if p.peek().kind != kind {
		p.unexpected(wanted)
	}
	return p.next()
}

func (p *parser) name() token { return p.expectKind(nameToken, "a name") }

func (p *parser) unexpected(wanted string) {
	t := p.peek()
	found := fmt.Sprintf("%q", p.textOf(t))
	switch t.kind {
	case endOfFile:
		cmp.Or(p.cutShort, fail(p.opening.Span, "this tag is never closed")).raise()
	case stringToken: // A literal may be a secret.
		found = "a string"
	case numberToken:
		found = "a number"
	default:
	}
	problem := fail(t.Span, "expected %s, found %s", wanted, found)
	opened, _ := p.template.Position(p.opening.Start)
	if line, _ := p.template.Position(t.Start); line > opened {
		problem.help("the tag starts on line %d; is it closed?", opened)
	}
	problem.raise()
}

// descend counts one more level of the tree. The caller restores p.depth.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxNesting {
		fail(p.peek().Span, "the template is nested more than %d levels deep", MaxNesting).raise()
	}
}

// body reads statements up to the end of the file, or past the name of a tag that ends the innermost open one.
func (p *parser) body() (body []Node, end string) {
	for {
		switch t := p.next(); t.kind {
		case textToken:
			body = append(body, &Text{t.Span, p.withNewlines(p.textOf(t))})
		case printStart:
			p.opening = t
			printed := p.tuple(p.expression)
			p.expectKind(printEnd, "the end of the expression")
			body = append(body, &Print{Span: p.since(t), Value: printed})
		case tagStart:
			p.opening = t
			name := p.expectKind(nameToken, "the name of a tag")
			if len(p.open) > 0 && slices.Contains(p.open[len(p.open)-1].ends, p.textOf(name)) {
				return body, p.textOf(name)
			}
			body = p.statement(body, name)
			p.expectKind(tagEnd, "the end of the tag")
		default:
			if p.cutShort != nil {
				p.cutShort.raise()
			}
			return body, ""
		}
	}
}

// block reads the end of the opening tag, and then a body up to one of ends, the last of which closes it.
func (p *parser) block(name token, ends ...string) (body []Node, end string) {
	p.skip(":")
	p.expectKind(tagEnd, "the end of the tag")
	p.descend()
	p.open = append(p.open, openTag{name, ends})
	if body, end = p.body(); end == "" {
		fail(name.Span, "this %q block is never closed", p.textOf(name)).help("end it with %s", ends[len(ends)-1]).raise()
	}
	p.open = p.open[:len(p.open)-1]
	p.depth--
	return body, end
}

func (p *parser) scope(name token, end string) *Scope {
	body, _ := p.block(name, end)
	return &Scope{Body: body}
}
