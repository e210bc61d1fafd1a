package hiera

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// maxInterpolated bounds what lookups may add to one host's data: each could double the last.
const maxInterpolated = 16 << 20

// interpolate fills in every %{...} below v. It returns v itself if there is none.
func (h *hierarchy) interpolate(v value.Value, at found) value.Value {
	if !holds(v, isTemplate) {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		list := &value.List{Items: make([]value.Value, v.Len()), Origins: v.Origins}
		for i, item := range v.Items {
			list.Items[i] = h.interpolate(item, at)
		}
		return list
	case *value.Map:
		m := value.NewMap(v.Len())
		m.Ordered = true
		for _, e := range v.Entries() {
			at.Origin = e.Origin
			if e.Key, e.Value = h.interpolate(e.Key, at), h.interpolate(e.Value, at); !value.Hashable(e.Key) {
				h.fail(at.pos(), "a key cannot be a %s", value.TypeName(e.Key))
				continue
			}
			m.Put(e)
		}
		return m
	}
	filled, err := h.fillText(value.Str(v))
	if err != nil {
		h.fail(at.pos(), "%w", err)
	}
	return filled
}

// holds reports whether test is true of any key or single value in v.
func holds(v value.Value, test func(value.Value) bool) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items, func(item value.Value) bool { return holds(item, test) })
	case *value.Map:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return test(e.Key) || holds(e.Value, test) })
	}
	return test(v)
}

func isTemplate(v value.Value) bool {
	text, _ := v.(string)
	return strings.Contains(text, "%{")
}

func isDeferred(v value.Value) bool {
	_, ok := v.(*value.Deferred)
	return ok
}

// fillText never reads what it has filled in. Puppet does, which lets a fact ask for any key.
func (h *hierarchy) fillText(text string) (value.Value, error) {
	var aliased value.Value
	filled, err := substitute(text, func(expression string) (string, error) {
		function, argument, isCall := parseCall(expression)
		var v value.Value
		var err error
		switch {
		case !isCall:
			v, err = h.variable(expression, nil)
		case function == "scope":
			v, err = h.variable(argument, nil)
		case function == "literal":
			v = argument
		case function == "lookup" || function == "hiera":
			v, err = h.lookup(argument)
		case function != "alias":
			err = fmt.Errorf("%q is not one of lookup, alias, literal and scope", function)
		case !strings.HasPrefix(text, "%{") || strings.IndexByte(text, '}') != len(text)-1:
			err = errors.New("an alias must be the whole value")
		default:
			aliased, err = h.lookup(argument)
		}
		if holds(v, isDeferred) {
			return "", fmt.Errorf("%%{%s} is deferred, and has no text until it is on the host; use alias", expression)
		}
		if h.spent += size(v) + size(aliased); h.spent > maxInterpolated {
			return "", fmt.Errorf("interpolation makes more than %d MiB of data", maxInterpolated>>20)
		}
		return rubyText(v), err
	})
	if aliased != nil && err == nil {
		return aliased, nil
	}
	return filled, err
}

// size is roughly a value's length in bytes.
func size(v value.Value) int {
	const perValue = 16
	text, _ := v.(string)
	items, _ := value.Sequence(v)
	m, _ := v.(*value.Map)
	total := perValue + len(text)
	for _, item := range items {
		total += size(item)
	}
	for key, inner := range m.All() {
		total += size(key) + size(inner)
	}
	return total
}

// substitute replaces each %{expression}.
func substitute(text string, fill func(expression string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "%{")
		expression, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text, nil
		}
		filled, err := fill(strings.TrimSpace(expression))
		if err != nil {
			return "", err
		}
		out.WriteString(before + filled)
		text = after
	}
}

// parseCall reads name('argument') or name("argument").
func parseCall(expression string) (function, argument string, ok bool) {
	function, rest, _ := strings.Cut(expression, "(")
	if len(rest) < 4 || rest[0] != '"' && rest[0] != '\'' || !strings.HasSuffix(rest, rest[:1]+")") {
		return "", "", false
	}
	return function, rest[1 : len(rest)-2], true
}

func (h *hierarchy) lookup(key string) (value.Value, error) {
	steps := splitKey(key)
	if len(steps) == 0 || steps[0] == optionsKey {
		return nil, nil
	}
	return dig(h.resolve(steps[0]), steps[1:], key)
}

// variable reads facts.x, trusted.x, environment, a name in item, or a fact by its bare name.
func (h *hierarchy) variable(expression string, item *value.Map) (value.Value, error) {
	if strings.Contains(expression, "(") {
		return nil, fmt.Errorf("%%{%s} is neither a variable nor a call such as lookup('key')", expression)
	}
	steps := splitKey(strings.TrimPrefix(expression, "::"))
	switch {
	case len(steps) == 0:
		return nil, nil
	case item.Has(steps[0]):
		return dig(item, steps, expression)
	case steps[0] == "trusted":
		return dig(h.Trusted, steps[1:], expression)
	case steps[0] == "clientcert":
		return h.Trusted.At("certname"), nil
	case steps[0] == "environment" || slices.Equal(steps, []string{"server_facts", "environment"}):
		return h.Environment, nil
	case steps[0] == "facts":
		steps = steps[1:]
	}
	v, err := dig(h.Facts, steps, expression)
	if grain := grainFor(strings.Join(steps, ".")); v == nil && grain != "" {
		return h.Facts.At(grain), nil
	}
	return v, err
}

// grainFor names the grain that stands for one of the Facter facts that most hierarchies use.
func grainFor(fact string) string {
	switch fact {
	case "os.family", "osfamily":
		return "os_family"
	case "os.name", "operatingsystem":
		return "os"
	case "os.release.major", "operatingsystemmajrelease":
		return "osmajorrelease"
	case "os.release.full", "operatingsystemrelease":
		return "osrelease"
	case "os.distro.codename", "lsbdistcodename":
		return "oscodename"
	case "networking.hostname", "hostname":
		return "host"
	case "networking.fqdn", "networking.domain":
		return strings.TrimPrefix(fact, "networking.")
	}
	return ""
}

// splitKey cuts at the dots that are outside quotes.
func splitKey(key string) []string {
	var quote rune
	steps := strings.FieldsFunc(key, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return r == '.' && quote == 0
	})
	for i, step := range steps {
		steps[i] = strings.Trim(strings.TrimSpace(step), `"'`)
	}
	return steps
}

func dig(v value.Value, steps []string, whole string) (value.Value, error) {
	for _, step := range steps {
		items, isList := value.Sequence(v)
		m, isMap := v.(*value.Map)
		switch i, err := strconv.Atoi(step); {
		case isMap:
			v, _ = value.Step(m, step)
		case v == nil || isList && err == nil && (i < 0 || i >= len(items)):
			return nil, nil
		case isList && err == nil:
			v = items[i]
		default:
			return nil, fmt.Errorf("%s: a %s has no key %q", whole, value.TypeName(v), step)
		}
	}
	return v, nil
}

// rubyText is Ruby's to_s.
func rubyText(v value.Value) string {
	if text, ok := v.(string); ok || v == nil {
		return text
	}
	return inspect(v)
}

func inspect(v value.Value) string {
	var parts []string
	if items, ok := value.Sequence(v); ok {
		for _, item := range items {
			parts = append(parts, inspect(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	switch v := v.(type) {
	case nil:
		return "nil"
	case bool:
		return strconv.FormatBool(v)
	case string:
		return strconv.Quote(v)
	case *value.Map:
		for key, inner := range v.All() {
			parts = append(parts, inspect(key)+"=>"+inspect(inner))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return value.Str(v)
}
