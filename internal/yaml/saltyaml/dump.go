package saltyaml

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Layout is PyYAML's default_flow_style.
type Layout int

// The layouts.
const (
	Mixed Layout = iota // Brackets for a collection of scalars, blocks for the rest.
	Block
	Flow
)

// LayoutOf reads default_flow_style, which may be None.
func LayoutOf(flowStyle *bool) Layout {
	switch {
	case flowStyle == nil:
		return Mixed
	case *flowStyle:
		return Flow
	}
	return Block
}

// Style holds the arguments of PyYAML's dump.
type Style struct {
	Layout        Layout
	Unicode       bool // Write non-ASCII characters as they are.
	Unsorted      bool // Keep the order of keys in every map.
	KeepOrdered   bool // Keep it in Ordered maps.
	Indent        int  // 2 unless it is from 2 to 9.
	Width         int  // Where to fold lines: 80 by default, never if negative.
	Quote         byte // ', " or |, for every scalar.
	ExplicitStart bool
	ExplicitEnd   bool
	// IsNull, if set, picks the objects to write as NULL, as Salt does with an undefined variable.
	IsNull func(value.Value) bool
}

// Dump writes a document as PyYAML does with libyaml. A list or map that occurs twice gets an anchor.
func Dump(v value.Value, style Style) (string, error) {
	d := dumper{emitter: newEmitter(style), anchors: map[value.Value]*anchor{}}
	if err := d.findAnchors(v, 0); err != nil {
		return "", err
	}
	if style.ExplicitStart {
		d.indicator("---", spaced)
	}
	d.node(v, place{})
	d.newLine()
	if style.ExplicitEnd || d.openEnded {
		d.indicator("...", spaced)
		d.newLine()
	}
	return string(d.out), nil
}

type anchor struct {
	name    string
	written bool
}

type dumper struct {
	emitter
	anchors map[value.Value]*anchor // Nil for a collection that occurs once.
	named   int
}

// place says where a node stands.
type place struct{ inMapping, simpleKey bool }

func (d *dumper) findAnchors(v value.Value, depth int) error {
	if depth > value.MaxDepth {
		return value.ErrTooDeep
	}
	switch v.(type) {
	case *value.List, *value.Map:
		a, seen := d.anchors[v]
		if seen && a == nil {
			d.named++
			a = &anchor{name: fmt.Sprintf("id%03d", d.named)}
		}
		if d.anchors[v] = a; seen {
			return nil
		}
	}
	for _, child := range d.children(v) {
		if err := d.findAnchors(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// children returns a sequence's items, or a map's keys and values in turn.
func (d *dumper) children(v value.Value) []value.Value {
	m, ok := v.(*value.Map)
	if !ok {
		items, _ := value.Sequence(v)
		return items
	}
	entries := m.Entries()
	if ordered := d.Unsorted || d.KeepOrdered && m.Ordered; !ordered {
		entries = sortedIfPossible(entries)
	}
	children := make([]value.Value, 0, 2*len(entries))
	for _, e := range entries {
		children = append(children, e.Key, e.Value)
	}
	return children
}

func sortedIfPossible(entries []value.Entry) []value.Entry {
	possible := true
	sorted := slices.SortedFunc(slices.Values(entries), func(a, b value.Entry) int {
		order, err := value.Compare(a.Key, b.Key)
		possible = possible && err == nil
		return order
	})
	if possible {
		return sorted
	}
	return entries
}

func isCollection(v value.Value) bool {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Map:
		return true
	}
	return false
}

func plain(v value.Value) value.Value {
	if object, ok := v.(value.Object); ok {
		return value.Plain(object)
	}
	return v
}

func (d *dumper) node(v value.Value, at place) {
	if d.IsNull != nil && d.IsNull(v) {
		d.scalar(scalar{text: "NULL"}, at.simpleKey)
		return
	}
	if v = plain(v); !isCollection(v) {
		d.scalar(d.represent(v), at.simpleKey)
		return
	}
	if _, isTuple := v.(value.Tuple); !isTuple && d.writeAnchor(d.anchors[v]) {
		return
	}
	children := d.children(v)
	_, isMap := v.(*value.Map)
	switch {
	case d.inFlow > 0 || len(children) == 0 || d.Layout == Flow || d.Layout == Mixed && d.allSimple(children):
		d.flow(children, isMap)
	case isMap:
		d.blockMap(children)
	default:
		d.blockSequence(children, at)
	}
}

// writeAnchor reports whether an alias now stands for the collection.
func (d *dumper) writeAnchor(a *anchor) bool {
	switch {
	case a == nil:
	case a.written:
		d.indicator("*"+a.name, spaced)
		return true
	default:
		d.indicator("&"+a.name, spaced)
		a.written = true
	}
	return false
}

func (d *dumper) allSimple(children []value.Value) bool {
	return d.Quote == 0 && !slices.ContainsFunc(children, func(v value.Value) bool {
		_, binary := v.(value.Bytes)
		return binary || isCollection(plain(v))
	})
}

func (d *dumper) flow(children []value.Value, isMap bool) {
	opening, closing, stride := "[", "]", 1
	if isMap {
		opening, closing, stride = "{", "}", 2
	}
	d.indicator(opening, spaced|likeSpace)
	outer := d.deepen(true)
	d.inFlow++
	for i := 0; i < len(children); i += stride {
		if i > 0 {
			d.indicator(",", 0)
		}
		d.foldIfWide()
		if isMap && !d.simpleKey(children[i]) {
			d.indicator("?", spaced)
			d.node(children[i], place{})
			d.foldIfWide()
			d.indicator(":", spaced)
		}
		d.node(children[i+stride-1], place{})
	}
	d.inFlow--
	d.indent = outer
	d.indicator(closing, 0)
}

func (d *dumper) blockSequence(items []value.Value, at place) {
	outer := d.indent
	if !at.inMapping || d.onlyIndent {
		d.deepen(false)
	}
	for _, item := range items {
		d.newLine()
		d.indicator("-", spaced|likeIndent)
		d.node(item, place{})
	}
	d.indent = outer
}

func (d *dumper) blockMap(children []value.Value) {
	outer := d.deepen(false)
	for pair := range slices.Chunk(children, 2) {
		d.newLine()
		if !d.simpleKey(pair[0]) {
			d.indicator("?", spaced|likeIndent)
			d.node(pair[0], place{inMapping: true})
			d.newLine()
			d.indicator(":", spaced|likeIndent)
		}
		d.node(pair[1], place{inMapping: true})
	}
	d.indent = outer
}

// simpleKey writes "key:" if the key is short and on one line.
func (d *dumper) simpleKey(key value.Value) bool {
	const longest = 128
	if key = plain(key); isCollection(key) {
		if len(d.children(key)) > 0 {
			return false
		}
	} else if s := d.represent(key); len(s.tag)+len(s.text) > longest || strings.ContainsFunc(s.text, isBreak) {
		return false
	}
	d.node(key, place{inMapping: true, simpleKey: true})
	d.indicator(":", 0)
	return true
}

func (d *dumper) represent(v value.Value) scalar {
	if data, ok := v.(value.Bytes); ok {
		return scalar{text: Base64Lines([]byte(data)), tag: "!!binary", quote: '|'}
	}
	if text, ok := v.(string); ok {
		return scalar{text: text, quote: d.Quote, ambiguous: isAmbiguous(text)}
	}
	s := scalar{text: scalarText(v), quote: d.Quote}
	if d.Quote != 0 {
		s.tag = "!"
	}
	return s
}

// Base64Lines is base64 in lines of 76 characters, as MIME and !!binary have it.
func Base64Lines(data []byte) string {
	var out []byte
	for chunk := range slices.Chunk(data, 57) {
		out = append(base64.StdEncoding.AppendEncode(out, chunk), '\n')
	}
	return string(out)
}

func scalarText(v value.Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case float64:
		switch text := value.FormatFloat(v); {
		case math.IsInf(v, -1):
			return "-.inf"
		case math.IsInf(v, 1), math.IsNaN(v):
			return "." + text
		case !strings.Contains(text, "."):
			return strings.Replace(text, "e", ".0e", 1)
		}
	}
	return strings.ToLower(value.Str(v))
}

// Encode writes a scalar on one line, a string always in double quotes.
func Encode(v value.Value) (string, error) {
	switch v := plain(v).(type) {
	case string:
		return DoubleQuote(v), nil
	case value.Bytes:
		return Base64Lines([]byte(v)), nil
	case nil, bool, int, *big.Int, float64:
		return scalarText(v), nil
	}
	return "", fmt.Errorf("only a scalar can be encoded, not a %s", value.TypeName(v))
}

// DoubleQuote writes text in double quotes, on one line and in ASCII.
func DoubleQuote(text string) string {
	e := newEmitter(Style{})
	e.doubleQuoted(text, false)
	return string(e.out)
}

// SingleQuote writes text in single quotes.
func SingleQuote(text string) string {
	e := newEmitter(Style{})
	e.singleQuoted(text, false)
	return string(e.out)
}
