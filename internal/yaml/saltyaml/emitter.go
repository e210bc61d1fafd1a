package saltyaml

import (
	"math"
	"unicode/utf8"
)

// emitter writes text and keeps track of the column, on which folding depends.
type emitter struct {
	Style
	out        []byte
	column     int
	indent     int // -1 outside any collection.
	inFlow     int
	afterSpace bool // The next token needs no space before it.
	onlyIndent bool // The line so far counts as indentation.
	openEnded  bool // The document ends in blank lines that belong to a scalar.
}

func newEmitter(style Style) emitter {
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	switch {
	case style.Width < 0:
		style.Width = math.MaxInt
	case style.Width <= 2*style.Indent:
		style.Width = 80
	}
	return emitter{Style: style, indent: -1, afterSpace: true, onlyIndent: true}
}

// spacing says how an indicator sits among its neighbours.
type spacing int

const (
	spaced     spacing = 1 << iota // It needs a space before it.
	likeSpace                      // What follows needs none.
	likeIndent                     // It counts as indentation.
)

func (e *emitter) put(r rune) {
	e.out = utf8.AppendRune(e.out, r)
	e.column++
}

func (e *emitter) putASCII(text string) {
	e.out = append(e.out, text...)
	e.column += len(text)
}

func (e *emitter) putBreak(r rune) {
	e.put(r)
	e.column = 0
}

func (e *emitter) indicator(text string, how spacing) {
	if how&spaced != 0 && !e.afterSpace {
		e.put(' ')
	}
	e.putASCII(text)
	e.afterSpace = how&likeSpace != 0
	e.onlyIndent = e.onlyIndent && how&likeIndent != 0
	e.openEnded = false
}

// newLine moves to the current indentation, on a new line unless this one is still blank.
func (e *emitter) newLine() {
	indent := max(e.indent, 0)
	if !e.onlyIndent || e.column > indent || e.column == indent && !e.afterSpace {
		e.putBreak('\n')
	}
	for e.column < indent {
		e.put(' ')
	}
	e.afterSpace, e.onlyIndent = true, true
}

func (e *emitter) foldIfWide() {
	if e.column > e.Width {
		e.newLine()
	}
}

// deepen indents by one level, and returns the indentation to go back to.
func (e *emitter) deepen(flow bool) (outer int) {
	outer = e.indent
	if e.indent = max(outer, 0); outer >= 0 || flow {
		e.indent += e.Indent
	}
	return outer
}
