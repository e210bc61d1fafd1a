package explain

import (
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// YAML writes a value for people, with its secrets masked and no final newline.
func YAML(secrets *secret.Set, v value.Value) string {
	whole := value.NewList(value.Copy(v))
	value.Walk(whole, func(key, leaf value.Value, origin *value.Origin) value.Value {
		if isSecret(key, leaf, origin) { // Masking by text passes over small numbers.
			return secret.Mask
		}
		return asTyped(leaf, origin)
	})
	v = secrets.Value(whole.Items[0], secret.Guessed)
	text, err := saltyaml.Dump(v, saltyaml.Style{Layout: saltyaml.Block, Unicode: true, Unsorted: true, Width: -1})
	if err != nil {
		text = value.Repr(v)
	}
	text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n...")
	return strings.ReplaceAll(secrets.Text(text), "'"+secret.Mask+"'", secret.Mask)
}

// Exact gives a text that differs between any two values that a state could tell apart. It is not masked.
func Exact(v value.Value) string {
	whole := value.NewList(value.Copy(v))
	value.Walk(whole, func(_, leaf value.Value, origin *value.Origin) value.Value { return asTyped(leaf, origin) })
	return value.Repr((&secret.Set{}).Value(whole, secret.Guessed)) // An empty set only spells out deferred calls.
}

// isSecret takes a value under a key such as password to be as secret as a marked one,
// since what is printed here is often published, in a CI log or a pull request.
func isSecret(key, v value.Value, origin *value.Origin) bool {
	_, isSwitch := v.(bool)
	_, isDeferred := v.(*value.Deferred)
	return origin != nil && origin.Secret || secret.SuggestsSecret(key) && value.Truthy(v) && !isSwitch && !isDeferred
}

// asTyped gives a number such as 1.10 as its text, which is what a version argument takes.
func asTyped(v value.Value, origin *value.Origin) value.Value {
	if _, isFloat := v.(float64); isFloat && args.TypedText(origin) != "" && origin.Typed != value.Str(v) {
		return origin.Typed
	}
	return v
}

// Arguments gives a state's name, arguments and requisites, once extend, use and the _in forms are applied.
func Arguments(c *compile.Chunk) *value.Map {
	all := value.NewMap(c.Args.Len() + 1)
	if c.Name != c.ID {
		all.Set("name", c.Name)
	}
	all.Update(c.Args)
	for r := range c.EachRequisite {
		if r.Kind == states.Prerequired {
			continue
		}
		list, ok := all.At(r.Kind.String()).(*value.List)
		if !ok {
			list = &value.List{}
			all.Set(r.Kind.String(), list)
		}
		var item value.Value = r.Pattern
		if r.Module != "" {
			item = value.MapOf(r.Module, r.Pattern)
		}
		if list.Len() == 0 || !value.Equal(list.Items[list.Len()-1], item) {
			list.Append(item) // Names that have _in forms of their own each bring the state's id.
		}
	}
	return all
}

func indented(text, margin string) string {
	return margin + strings.ReplaceAll(text, "\n", "\n"+margin)
}
