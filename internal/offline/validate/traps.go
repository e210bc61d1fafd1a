package validate

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/value"
)

// argumentTraps leaves out the arguments that decode themselves, such as versions and modes: they take the text as typed.
func (c *check) argumentTraps(state *offline.State) {
	if state.Owner != offline.Natron {
		return
	}
	own := args.Describe(c.site.Types[state.TypeName()].Struct)
	for _, e := range state.Args.Entries() {
		wantsText := e.Key == "contents" || e.Key == "text"
		if param := own.Param(value.Str(e.Key)); param != nil {
			t := param.Type
			for t != reflect.TypeFor[*value.Map]() && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) && !decodesItself(t) {
				t = t.Elem()
			}
			if decodesItself(t) || t.Kind() == reflect.Float64 || e.Key == "pkgs" {
				continue
			}
			wantsText = wantsText || t.Kind() == reflect.String
		}
		c.traps(e.Key, e.Value, e.Origin, wantsText)
	}
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[args.Decoder]())
}

// walkBudget bounds the values looked at for a host: aliases can make one that is far larger than its text.
const walkBudget = 100_000

// traps warns of the scalars in v that YAML has plainly not read as they were meant.
func (c *check) traps(key, v value.Value, origin *value.Origin, wantsText bool) {
	if c.walked++; c.walked > walkBudget {
		return
	}
	switch v := v.(type) {
	case *value.Map:
		for _, e := range v.Entries() {
			c.traps(e.Key, e.Value, e.Origin, false)
		}
	case *value.List:
		amongText := slices.ContainsFunc(v.Items, func(item value.Value) bool { _, isText := item.(string); return isText })
		for i, item := range v.Items {
			c.traps(nil, item, v.Origin(i), wantsText || amongText)
		}
	default:
		if typed := args.TypedText(origin); typed != "" && !origin.Secret && isTrap(key, v, typed, wantsText) {
			c.note("", Warning, RuleTrap, diag.Warningf(origin.Pos(), "YAML reads %s as %s", typed, value.Repr(v)).WithHelp("put it in quotes"))
		}
	}
}

func isTrap(key, v value.Value, typed string, wantsText bool) bool {
	switch v.(type) {
	case bool:
		// A key such as PermitRootLogin is another program's option, which takes the word.
		name, _ := key.(string)
		foreign := name != "" && unicode.IsUpper(rune(name[0])) && name != strings.ToUpper(name)
		return (wantsText || foreign) && !strings.EqualFold(typed, value.Str(v))
	case int:
		return strings.Contains(typed, ":")
	case float64:
		whole, fraction, _ := strings.Cut(typed, ".")
		return strings.Contains(typed, ":") || whole != "0" && strings.HasSuffix(fraction, "0") && strings.Trim(fraction, "0") != ""
	}
	return false
}
