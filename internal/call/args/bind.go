package args

import (
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Bind fills the struct that target points to. Its error is a diag.List of every
// problem, each at its argument's own line where that is known.
func Bind(target any, positional []value.Value, named *value.Map) error {
	unknown, problems := BindKnown(target, positional, named.Entries())
	d := Describe(reflect.TypeOf(target).Elem())
	for _, e := range unknown {
		if d.Extra == nil {
			name := value.Str(e.Key)
			problems = append(problems, diag.Errorf(e.Origin.Pos(), "unknown argument %q", name).WithHelp(diag.DidYouMean(name, d.Names())))
		}
	}
	return problems.Err()
}

// BindKnown is Bind for a caller with its own rule for arguments that no field takes.
// It returns those, and also puts them in a "**" field if there is one.
func BindKnown(target any, positional []value.Value, named []value.Entry) (unknown []value.Entry, problems diag.List) {
	b := binder{target: reflect.ValueOf(target).Elem()}
	b.Descriptor = Describe(b.target.Type())
	b.given = make([]*value.Entry, len(b.Params))
	b.takePositional(positional)
	for i := range named {
		if !b.takeNamed(&named[i]) {
			unknown = append(unknown, named[i])
		}
	}
	for i, p := range b.Params {
		b.fill(p, b.given[i])
	}
	if b.Extra != nil {
		extra := value.NewMap(len(unknown))
		for _, e := range unknown {
			extra.Put(e)
		}
		b.target.FieldByIndex(b.Extra.index).Set(reflect.ValueOf(extra))
	}
	return unknown, b.problems
}

type binder struct {
	*Descriptor
	target   reflect.Value
	given    []*value.Entry // For each of Params.
	problems diag.List
}

func (b *binder) fail(origin *value.Origin, format string, operands ...any) {
	b.problems = append(b.problems, diag.Errorf(origin.Pos(), format, operands...))
}

func (b *binder) takePositional(positional []value.Value) {
	taken := min(len(positional), b.positional)
	for i, v := range positional[:taken] {
		b.given[i] = &value.Entry{Key: b.Params[i].Name, Value: v}
	}
	switch rest := positional[taken:]; {
	case len(rest) == 0:
	case b.Rest == nil:
		b.fail(nil, "takes at most %d arguments, but got %d", taken, len(positional))
	default:
		if err := decode(b.target.FieldByIndex(b.Rest.index), value.Tuple(rest), ""); err != nil {
			b.fail(nil, "arguments: %w", err)
		}
	}
}

func (b *binder) takeNamed(e *value.Entry) bool {
	name := value.Str(e.Key)
	i, known := b.byName[name]
	switch {
	case !known && slices.Contains(b.Unsupported, name):
		if e.Value != nil {
			b.fail(e.Origin, "argument %q is one of Salt's that Natron does not implement", name)
		}
	case !known:
		return slices.Contains(b.Inert, name)
	case b.given[i] == nil || b.given[i].Value == nil:
		b.given[i] = e
	case e.Value != nil && !value.Equal(b.given[i].Value, e.Value):
		b.fail(e.Origin, "argument %q is given twice, with different values", b.Params[i].Name)
	}
	return true
}

func (b *binder) fill(p *Param, given *value.Entry) {
	if p.Default == "" && given == nil && !p.Required {
		return
	}
	field := b.target.FieldByIndex(p.index)
	if p.Default != "" {
		if err := decode(field, p.Default, ""); err != nil {
			b.fail(nil, "default of %q: %w", p.Name, err)
		}
	}
	if given == nil {
		if p.Required {
			b.fail(nil, "missing argument %q", p.Name)
		}
		return
	}
	if given.Value == nil && p.Required && p.Type != valueType {
		b.fail(given.Origin, "argument %q has no value", p.Name)
		return
	}
	if err := decode(field, given.Value, TypedText(given.Origin)); err != nil {
		b.fail(given.Origin, "argument %q: %w", p.Name, err)
	} else if given.Value != nil && len(p.Choices) > 0 && !slices.Contains(p.Choices, value.Str(given.Value)) {
		b.fail(given.Origin, "argument %q must be one of %s, not %s", p.Name, strings.Join(p.Choices, ", "), value.Repr(given.Value))
	}
}
