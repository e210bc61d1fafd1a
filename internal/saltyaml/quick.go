package saltyaml

import (
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// quick reads the plain YAML that nearly all states are written in, several times faster than
// yaml.v3, whose work would be most of a run that changes nothing. It gives up on anything else
// (anchors, tags, scalars folded over lines, every mistake), so yaml.v3 alone says what is valid.
type quick struct {
	*loader
	text      string
	offset    int
	line      int
	lineStart int
	runes     int // Between lineStart and counted.
	counted   int
	depth     int
	gaveUp    bool
}

// node is a value, and its text if it is a scalar.
type node struct {
	value value.Value
	text  string
}

func (l *loader) quickLoad(text string) (value.Value, bool) {
	if strings.ContainsFunc(text, isUnusual) {
		return nil, false
	}
	q := quick{loader: l, text: text, line: 1}
	if q.skipBlanks(); q.indent() == 0 && strings.HasPrefix(text[q.offset:], "---\n") {
		q.offset += len("---")
	}
	var root node
	if q.next(); q.indent() >= 0 {
		root = q.block(-1)
	}
	return root.value, !q.gaveUp && q.offset == len(text)
}

func isUnusual(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return r < 0xa0 || isBreak(r) || r == 0xfeff || r >= utf8.RuneError && r <= 0xffff
}

// giveUp goes to the end, which stops every loop.
func (q *quick) giveUp() node {
	q.gaveUp, q.offset = true, len(q.text)
	return node{}
}

// peek gives a newline beyond the end.
func (q *quick) peek(ahead int) byte {
	if i := q.offset + ahead; i < len(q.text) {
		return q.text[i]
	}
	return '\n'
}

func isBlank(c byte) bool { return c == ' ' || c == '\n' || c == '\t' }

// startsWith reports whether an indicator such as "- " comes next.
func (q *quick) startsWith(indicator byte) bool { return q.peek(0) == indicator && isBlank(q.peek(1)) }

// indent is the column from 0, or -1 at the end.
func (q *quick) indent() int {
	if q.offset == len(q.text) {
		return -1
	}
	return q.offset - q.lineStart
}

func (q *quick) here() *value.Origin {
	if q.counted < q.lineStart {
		q.counted, q.runes = q.lineStart, 0
	}
	q.counted, q.runes = q.offset, q.runes+utf8.RuneCountInString(q.text[q.counted:q.offset])
	return q.new(q.line, q.runes+1)
}

func (q *quick) skipSpaces() {
	for q.peek(0) == ' ' {
		q.offset++
	}
}

func (q *quick) skipLine() {
	if length := strings.IndexByte(q.text[q.offset:], '\n'); length >= 0 {
		q.offset += length + 1
		q.line, q.lineStart = q.line+1, q.offset
	} else {
		q.offset = len(q.text)
	}
}

// atLineEnd skips spaces, and reports whether only a comment can be left.
func (q *quick) atLineEnd() bool {
	q.skipSpaces()
	return q.peek(0) == '\n' || q.peek(0) == '#' && (q.offset == 0 || isBlank(q.text[q.offset-1]))
}

func (q *quick) skipBlanks() {
	for q.atLineEnd() && q.offset < len(q.text) {
		q.skipLine()
	}
}

// next goes to the next token.
func (q *quick) next() {
	q.skipBlanks()
	if rest := q.text[q.offset:]; q.indent() == 0 && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) {
		q.giveUp()
	}
}

// nested reads a collection.
func (q *quick) nested(read func() value.Value) node {
	if q.depth++; q.depth > value.MaxDepth {
		return q.giveUp()
	}
	v := read()
	q.depth--
	return node{value: v}
}

// block reads a value that starts a line or follows a dash, within a block indented by outer.
func (q *quick) block(outer int) node {
	start, indent := q.offset, q.indent()
	if q.startsWith('-') {
		return q.nested(func() value.Value { return q.sequence(indent) })
	}
	if c := q.peek(0); c != '[' && c != '{' && c != '|' {
		scalar := q.scalar(false)
		if q.skipSpaces(); !q.startsWith(':') {
			return q.endLine(scalar)
		}
		q.offset = start
		return q.nested(func() value.Value { return q.mapping(indent) })
	}
	return q.inline(outer)
}

func (q *quick) inline(outer int) node {
	if q.peek(0) == '|' && outer >= 0 {
		return q.literal(outer)
	}
	return q.endLine(q.flowValue(false))
}

func (q *quick) endLine(n node) node {
	if !q.atLineEnd() {
		q.giveUp()
	}
	q.next()
	return n
}

func (q *quick) sequence(indent int) *value.List {
	list := &value.List{Items: make([]value.Value, 0, 4), Origins: make([]*value.Origin, 0, 4)}
	for q.indent() == indent && q.startsWith('-') {
		q.offset++
		line, item := q.line, node{}
		var origin *value.Origin
		if q.next(); q.indent() > indent {
			origin = q.here()
			item = q.block(indent)
		} else {
			origin = q.new(line, indent+2)
		}
		add(list, item, origin)
	}
	if q.indent() > indent {
		q.giveUp()
	}
	return list
}

func (n node) placed(origin *value.Origin) *value.Origin {
	if isTyped(n.value) {
		origin.Typed = n.text
	}
	return origin
}

func add(list *value.List, item node, origin *value.Origin) {
	list.Items, list.Origins = append(list.Items, item.value), append(list.Origins, item.placed(origin))
}

func (q *quick) mapping(indent int) *value.Map {
	m := &value.Map{Ordered: q.ordered}
	for q.indent() == indent {
		q.entry(m, false, func() node {
			if !q.atLineEnd() {
				return q.inline(indent)
			}
			if q.next(); q.indent() > indent || q.indent() == indent && q.startsWith('-') {
				return q.block(indent)
			}
			return node{}
		})
	}
	if q.indent() > indent {
		q.giveUp()
	}
	return m
}

func (q *quick) entry(m *value.Map, inFlow bool, readValue func() node) {
	const longestKey = 1000 // YAML's limit is 1024.
	start, origin, key := q.offset, q.here(), q.scalar(inFlow)
	if q.skipSpaces(); !q.startsWith(':') || key.text == "<<" || q.offset-start > longestKey {
		q.giveUp()
		return
	}
	q.offset++
	v, size := readValue(), m.Len()
	if m.Put(value.Entry{Key: key.value, Value: v.value, Origin: v.placed(origin)}); m.Len() == size {
		q.giveUp()
	}
}

func (q *quick) flowValue(inFlow bool) node {
	switch q.peek(0) {
	case '[':
		return q.nested(func() value.Value {
			list := &value.List{}
			q.flowItems(']', func() {
				origin := q.here()
				add(list, q.flowValue(true), origin)
			})
			return list
		})
	case '{':
		return q.nested(func() value.Value {
			m := &value.Map{Ordered: q.ordered}
			q.flowItems('}', func() {
				q.entry(m, true, func() node {
					q.next()
					return q.flowValue(true)
				})
			})
			return m
		})
	}
	return q.scalar(inFlow)
}

func (q *quick) flowItems(closing byte, readItem func()) {
	q.offset++
	for q.next(); q.peek(0) != closing; q.next() {
		readItem()
		if q.next(); q.peek(0) == ',' {
			q.offset++
		} else if q.peek(0) != closing {
			q.giveUp()
			return
		}
	}
	q.offset++
}
