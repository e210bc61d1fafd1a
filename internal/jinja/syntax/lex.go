package syntax

import (
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	textToken
	printStart
	printEnd
	tagStart
	tagEnd
	nameToken
	numberToken
	stringToken
	operatorToken
)

type token struct {
	Span
	kind tokenKind
}

type openerKind uint8

const (
	opensPrint openerKind = iota
	opensTag
	opensComment
	opensLineTag
	opensLineComment
)

// An opener is a delimiter that ends plain text. Its next place is kept until the lexer passes it.
type opener struct {
	kind       openerKind
	text       string
	start, end int // The start of a line prefix takes in the blanks before it.
}

type lexer struct {
	Options
	source  string
	at      int
	tokens  []token
	openers []opener
}

// lex ends the tokens early at a mistake. The parser reports that only if it finds none before it,
// as a tag that was left open makes nonsense of the text that follows.
func lex(source string, options Options) ([]token, *Mistake) {
	if !options.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := &lexer{Options: options, source: source, tokens: make([]token, 0, len(source)/8+1)}
	for kind, text := range [...]string{l.VariableStart, l.BlockStart, l.CommentStart, l.LineStatementPrefix, l.LineCommentPrefix} {
		if text != "" {
			l.openers = append(l.openers, opener{kind: openerKind(kind), text: text, start: -1})
		}
	}
	problem := catch(func() {
		for next := l.nextOpener(); next != nil; next = l.nextOpener() {
			l.markup(*next)
		}
		l.text(len(source))
	})
	l.emit(endOfFile, len(source), len(source))
	return l.tokens, problem
}

func span(start, end int) Span { return Span{int32(start), int32(end)} }

func (l *lexer) emit(kind tokenKind, start, end int) {
	l.tokens = append(l.tokens, token{span(start, end), kind})
}

func (l *lexer) text(end int) {
	if end > l.at {
		l.emit(textToken, l.at, end)
	}
}

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.source[l.at:], prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

func (l *lexer) skipSpace() {
	l.at = len(l.source) - len(strings.TrimLeftFunc(l.source[l.at:], python.IsSpace))
}

func (l *lexer) nextOpener() (first *opener) {
	for i := range l.openers {
		o := &l.openers[i]
		if o.start < l.at {
			l.find(o)
		}
		if o.start < len(l.source) && (first == nil || o.start < first.start || o.start == first.start && len(o.text) > len(first.text)) {
			first = o
		}
	}
	return first
}

func (l *lexer) find(o *opener) {
	for from := l.at; ; from = o.end {
		i := strings.Index(l.source[from:], o.text)
		if i < 0 {
			o.start = len(l.source)
			return
		}
		o.start, o.end = from+i, from+i+len(o.text)
		if o.kind >= opensLineTag {
			o.start = l.at + len(strings.TrimRight(l.source[l.at:o.start], " \t\v"))
		}
		if o.kind != opensLineTag || l.startsLine(o.start) {
			return
		}
	}
}

func (l *lexer) startsLine(offset int) bool { return offset == 0 || l.source[offset-1] == '\n' }

// textBefore emits the text up to a delimiter, less the blanks that it strips, and passes the delimiter.
func (l *lexer) textBefore(o opener) {
	end := o.start
	sign := l.source[o.end:min(o.end+1, len(l.source))]
	switch text := l.source[l.at:end]; {
	case sign == "-":
		end = l.at + len(strings.TrimRightFunc(text, python.IsSpace))
	case sign == "+":
	case l.LstripBlocks && o.kind != opensPrint:
		line := l.at + strings.LastIndexByte(text, '\n') + 1
		if l.startsLine(line) && strings.TrimFunc(l.source[line:end], python.IsSpace) == "" {
			end = line
		}
	}
	l.text(end)
	if l.at = o.end; sign == "-" || sign == "+" {
		l.at++
	}
}

func (l *lexer) markup(o opener) {
	l.textBefore(o)
	opening := span(o.start, l.at)
	switch o.kind {
	case opensPrint:
		l.code(opening, printStart, l.closePrint)
	case opensTag:
		if l.skipRawStart() {
			l.raw(opening)
		} else {
			l.code(opening, tagStart, func() bool { return l.closeBlock(l.BlockEnd) })
		}
	case opensComment:
		l.comment(opening)
	case opensLineTag:
		l.code(opening, tagStart, l.closeLine)
	case opensLineComment:
		line, _, _ := strings.Cut(l.source[l.at:], "\n")
		l.at += len(line)
	}
}

func (l *lexer) skipSigned(sign byte, end string) bool {
	found := l.at < len(l.source) && l.source[l.at] == sign && strings.HasPrefix(l.source[l.at+1:], end)
	if found {
		if l.at += 1 + len(end); sign == '-' {
			l.skipSpace()
		}
	}
	return found
}

func (l *lexer) closePrint() bool { return l.skipSigned('-', l.VariableEnd) || l.skip(l.VariableEnd) }

func (l *lexer) closeBlock(end string) bool {
	if l.skipSigned('+', end) || l.skipSigned('-', end) {
		return true
	}
	found := l.skip(end)
	if found && l.TrimBlocks {
		l.skip("\n")
	}
	return found
}

// closeLine ends a line statement, and takes the blank lines after it too.
func (l *lexer) closeLine() bool {
	start := l.at
	if l.skipSpace(); l.at == len(l.source) {
		return true
	}
	l.at = start + strings.LastIndexByte(l.source[start:l.at], '\n') + 1
	return l.at > start
}

func (l *lexer) comment(opening Span) {
	i := strings.Index(l.source[l.at:], l.CommentEnd)
	if i < 0 {
		fail(opening, "this comment is never closed").help("end it with %s; if it is shell text such as ${#list[@]}, put it in a raw block", l.CommentEnd).raise()
	}
	if l.at += i; i > 0 && (l.source[l.at-1] == '-' || l.source[l.at-1] == '+') {
		l.at--
	}
	l.closeBlock(l.CommentEnd)
}

func (l *lexer) skipWord(word string) bool {
	l.skipSpace()
	found := l.skip(word)
	l.skipSpace()
	return found
}

func (l *lexer) skipRawStart() bool {
	start := l.at
	if l.skipWord("raw") && (l.skipSigned('-', l.BlockEnd) || l.skip(l.BlockEnd)) {
		return true
	}
	l.at = start
	return false
}

func (l *lexer) raw(opening Span) {
	body := l.at
	for {
		i := strings.Index(l.source[l.at:], l.BlockStart)
		if i < 0 {
			fail(opening, "this raw block is never closed").help("end it with endraw").raise()
		}
		closer := opener{kind: opensTag, start: l.at + i, end: l.at + i + len(l.BlockStart)}
		if l.at = closer.end; !l.skip("-") {
			l.skip("+")
		}
		if l.skipWord("endraw") && l.closeBlock(l.BlockEnd) {
			after := l.at
			l.at = body
			l.textBefore(closer)
			l.at = after
			return
		}
		l.at = closer.start + 1
	}
}

// code lexes the inside of a tag. Within brackets, a closing delimiter is only brackets.
func (l *lexer) code(opening Span, kind tokenKind, closes func() bool) {
	l.tokens = append(l.tokens, token{opening, kind})
	var brackets []int
	for {
		start := l.at
		if len(brackets) == 0 && closes() {
			l.emit(kind+1, start, start+len(strings.TrimRightFunc(l.source[start:l.at], python.IsSpace)))
			return
		}
		if l.skipSpace(); l.at > start {
			continue
		}
		if l.at == len(l.source) {
			return // The parser reports what is missing, unless it finds an earlier cause.
		}
		found := l.word()
		switch c := l.source[start]; c {
		case '(', '[', '{':
			brackets = append(brackets, start)
		case ')', ']', '}':
			brackets = l.closeBracket(brackets, start)
		}
		l.emit(found, start, l.at)
	}
}

func (l *lexer) closeBracket(open []int, at int) []int {
	if len(open) == 0 {
		fail(span(at, at+1), "unexpected %q", l.source[at:at+1]).raise()
	}
	last := open[len(open)-1]
	if want := ")]}"[strings.IndexByte("([{", l.source[last])]; want != l.source[at] {
		fail(span(last, last+1), "this %q is never closed", l.source[last:last+1]).help("expected %q before %q", string(want), l.source[at:at+1]).raise()
	}
	return open[:len(open)-1]
}
