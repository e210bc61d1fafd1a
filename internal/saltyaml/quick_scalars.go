package saltyaml

import "strings"

// scalar reads one that ends on its line.
func (q *quick) scalar(inFlow bool) node {
	switch c := q.peek(0); c {
	case '\'', '"':
		return q.quoted(c)
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`', '\n':
		return q.giveUp()
	}
	if q.startsWith('-') {
		return q.giveUp()
	}
	start := q.offset
	for ; ; q.offset++ {
		switch q.peek(0) {
		case '\t':
			return q.giveUp()
		case '\n':
		case ':':
			if !isBlank(q.peek(1)) {
				continue
			}
		case '#':
			if q.text[q.offset-1] != ' ' {
				continue
			}
		case ',', '[', ']', '{', '}', '?':
			if !inFlow {
				continue
			}
		default:
			continue
		}
		text := strings.TrimRight(q.text[start:q.offset], " ")
		return node{Resolve(text), text}
	}
}

func (q *quick) quoted(quote byte) node {
	const plainEscapes, meanings = `"\nt`, "\"\\\n\t"
	var unescaped strings.Builder
	q.offset++
	for start := q.offset; q.peek(0) != '\n'; q.offset++ {
		c, following := q.peek(0), q.peek(1)
		switch {
		case c == '\\' && quote == '"':
			i := strings.IndexByte(plainEscapes, following)
			if i < 0 {
				return q.giveUp()
			}
			following = meanings[i]
		case c != quote:
			continue
		case quote == '"' || following != quote:
			text := unescaped.String() + q.text[start:q.offset]
			q.offset++
			return node{value: text}
		}
		unescaped.WriteString(q.text[start:q.offset])
		unescaped.WriteByte(following)
		q.offset++
		start = q.offset + 1
	}
	return q.giveUp()
}

// literal reads a | or |- scalar whose first line has text.
func (q *quick) literal(outer int) node {
	q.offset++
	strip := q.peek(0) == '-'
	if strip {
		q.offset++
	}
	if !q.atLineEnd() {
		return q.giveUp()
	}
	q.skipLine()
	q.skipSpaces()
	indent := q.indent()
	if indent <= outer || isBlank(q.peek(0)) {
		return q.giveUp()
	}
	var lines strings.Builder
	for q.indent() >= indent || q.indent() >= 0 && q.peek(0) == '\n' {
		start := min(q.offset, q.lineStart+indent)
		q.skipLine()
		lines.WriteString(q.text[start:q.offset])
		for q.indent() < indent && q.peek(0) == ' ' {
			q.offset++
		}
	}
	text := lines.String()
	end := len(strings.TrimRight(text, "\n"))
	if !strip {
		end = min(end+1, len(text))
	}
	q.next()
	return node{value: text[:end]}
}
