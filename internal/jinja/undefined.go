package jinja

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Undefined is the value of a name, key or attribute that does not exist. It can be
// passed around and tested; any other use is an error at the place where it arose.
type Undefined struct {
	frame   *frame
	node    syntax.Node
	reason  string      // If the node does not tell.
	of, key value.Value // For a missing key or attribute.
	lenient bool        // It prints as nothing, is false and is empty.
}

func (f *frame) undefined(at syntax.Node, reason string) *Undefined {
	return &Undefined{frame: f, node: at, reason: reason, lenient: f.env.AllowUndefined}
}

// TypeName implements value.Object.
func (*Undefined) TypeName() string { return "Undefined" }

// Repr implements value.Object.
func (*Undefined) Repr() string { return "Undefined" }

// String is what a lenient Undefined prints.
func (*Undefined) String() string { return "" }

// Truthy is false.
func (*Undefined) Truthy() bool { return false }

// Plain is what stands for it in data.
func (*Undefined) Plain() value.Value { return nil }

// Equal is true for any other Undefined.
func (*Undefined) Equal(other value.Value) bool { return isUndefined(other) }

// Err is the error for printing u, testing its truth or looping over it, unless that is allowed.
func (u *Undefined) Err() error {
	if u.lenient {
		return nil
	}
	return undefinedError{u}
}

type undefinedError struct{ *Undefined }

func (e undefinedError) Error() string { return e.diagnostic().Message }

func isUndefined(v value.Value) bool {
	_, ok := v.(*Undefined)
	return ok
}

// usable fails on the first strict Undefined.
func usable(values ...value.Value) error {
	for _, v := range values {
		if u, ok := v.(*Undefined); ok && !u.lenient {
			return undefinedError{u}
		}
	}
	return nil
}

// usableWithin is usable for what dicts hold, and lists too if asked, at any depth. v must have been measured.
// A printed list shows the word Undefined, as trees that work in Jinja may rely on.
func usableWithin(v value.Value, lists bool) error {
	var items []value.Value
	if dict, ok := v.(*value.Map); ok {
		items = view{dict, valuesView}.Elements()
	} else if lists {
		items, _ = value.Sequence(v)
	}
	for _, item := range items {
		if err := cmp.Or(usable(item), usableWithin(item, lists)); err != nil {
			return err
		}
	}
	return nil
}

// defined fails on the first Undefined, even a lenient one.
func defined(values ...value.Value) error {
	for _, v := range values {
		if u, ok := v.(*Undefined); ok {
			return undefinedError{u}
		}
	}
	return nil
}

func (u *Undefined) diagnostic() *diag.Diagnostic {
	d := &diag.Diagnostic{Pos: u.frame.unit.pos(u.node.Where()), Message: u.reason}
	if name, ok := u.node.(*syntax.Name); ok && u.reason == "" {
		d.Message, d.Help = fmt.Sprintf("variable %q is undefined", name.Name), u.frame.suggestVariable(name.Name)
	} else {
		d.Message, d.Help = cmp.Or(u.reason, u.describeLookup()), u.suggestKey()
	}
	return d
}

func (f *frame) suggestVariable(name string) string {
	if slices.Contains(f.unit.Names, name) {
		return "it is set in this file, but not on the way here; what a loop, macro or block sets is not seen outside it"
	}
	known := slices.Clone(f.unit.Names)
	for _, variables := range f.sources() {
		known = slices.AppendSeq(known, variables.Names())
	}
	return diag.DidYouMean(name, slices.Values(known))
}

// describeLookup shows a key only if the template spells it out: a computed one may be a secret.
func (u *Undefined) describeLookup() string {
	owner, key := "", "the given "+value.TypeName(u.key)
	switch n := u.node.(type) {
	case *syntax.Attribute:
		owner, key = pathOf(n.Of), quoteKey(u.key)
	case *syntax.Item:
		if _, isLiteral := n.Key.(*syntax.Literal); isLiteral {
			key = quoteKey(u.key)
		} else if path := pathOf(n.Key); path != "" {
			key = "the value of " + path
		}
		owner = pathOf(n.Of)
	case *syntax.Filter:
		if owner = "an item"; spellsOut(&n.Arguments, value.Str(u.key)) {
			key = quoteKey(u.key)
		}
	}
	if strings.HasPrefix(key, "the ") {
		key = "for " + key
	}
	_, isIndex := u.key.(int)
	switch u.of.(type) {
	case *value.List, value.Tuple, string:
		if isIndex {
			return fmt.Sprintf("%s has no item %s", cmp.Or(owner, "the "+value.TypeName(u.of)), key)
		}
	case *value.Map, Indexer:
		return fmt.Sprintf("%s has no key %s", cmp.Or(owner, "the "+value.TypeName(u.of)), key)
	case Namer:
		return fmt.Sprintf("%s has no attribute %s", cmp.Or(owner, "the "+value.TypeName(u.of)), key)
	}
	return fmt.Sprintf("%s, of type %s, has no attribute %s", cmp.Or(owner, "the value"), value.TypeName(u.of), key)
}

func spellsOut(args *syntax.Arguments, key string) bool {
	return slices.ContainsFunc(slices.Concat(args.Positional, args.Named), func(arg syntax.Expr) bool {
		literal, ok := arg.(*syntax.Literal)
		return ok && strings.Contains(value.Str(literal.Value), key)
	})
}

func quoteKey(key value.Value) string {
	if text, ok := key.(string); ok {
		return fmt.Sprintf("%q", text)
	}
	return value.Repr(key)
}

// pathOf writes an expression such as a.b['c'][d] back as text, or gives "" for any other kind.
func pathOf(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		return e.Name
	case *syntax.Attribute:
		if of := pathOf(e.Of); of != "" {
			return of + "." + e.Name
		}
	case *syntax.Item:
		key := pathOf(e.Key)
		if literal, ok := e.Key.(*syntax.Literal); ok {
			key = value.Repr(literal.Value)
		}
		if of := pathOf(e.Of); of != "" && key != "" {
			return of + "[" + key + "]"
		}
	}
	return ""
}

func (u *Undefined) suggestKey() string {
	key, ok := u.key.(string)
	if !ok {
		return ""
	}
	var known iter.Seq[string]
	switch of := u.of.(type) {
	case *value.Map:
		if help := cmp.Or(diag.DidYouMean(key, of.Names()), suggestNested(of, key)); help != "" {
			return help
		}
	case Adviser:
		return of.Advise(key)
	case Namer:
		known = of.Names()
	}
	if known == nil {
		known = maps.Keys(u.frame.builtins.methodsOf(u.of))
	}
	return diag.DidYouMean(key, known)
}

// suggestNested looks one level down for the key, or for one that it ends with.
func suggestNested(dict *value.Map, key string) string {
	if _, found := value.Traverse(dict, key, ":"); found {
		return "a key with colons is not a path here; write one lookup for each level"
	}
	for outer, v := range dict.All() {
		inner, _ := v.(*value.Map)
		for name := range inner.Names() {
			if name == key || strings.HasSuffix(key, "_"+name) {
				return fmt.Sprintf("it has %s:%s", value.Str(outer), name)
			}
		}
	}
	return ""
}
