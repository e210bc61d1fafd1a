package pongo

import (
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flosch/pongo2/v6"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// pongo2 reaches into values by reflection, methods and all, so it gets only plain copies.
type (
	dict map[string]any
	list []any
)

// String prints as Jinja would, which is also YAML.
func (d dict) String() string { return value.Repr(new(run).fromPongo(d)) }
func (l list) String() string { return value.Repr(new(run).fromPongo(l)) }

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+$`) })

// variables are functions, which pongo2 calls wherever one is named: only what is used gets copied.
func (r *run) variables() pongo2.Context {
	vars := pongo2.Context{"salt": sync.OnceValue(r.functions)}
	for name, v := range r.Vars.All() {
		if name := value.Str(name); identifier().MatchString(name) && !strings.HasPrefix(name, reserved) {
			vars[name] = sync.OnceValues(func() (_ any, err error) {
				if lazy, ok := v.(jinja.Lazy); ok {
					if v, err = lazy.Force(r.ctx); err != nil {
						return nil, err
					}
				}
				return r.toPongo(v, 0), nil
			})
		}
	}
	return vars
}

// functions serves both salt["mod.fn"] and salt.mod.fn.
func (r *run) functions() map[string]any {
	salt := map[string]any{}
	for name := range r.scope.Functions {
		salt[name] = func(given ...*pongo2.Value) (any, error) {
			request := call.Request{Function: name}
			for _, argument := range given {
				request.Args = append(request.Args, r.fromPongo(argument.Interface()))
			}
			result, err := r.scope.Invoke(r.ctx, request)
			return r.toPongo(result.Value, 0), err
		}
		module, short, _ := strings.Cut(name, ".")
		if salt[module] == nil {
			salt[module] = map[string]any{}
		}
		salt[module].(map[string]any)[short] = salt[name]
	}
	return salt
}

func (r *run) toPongo(v value.Value, depth int) any {
	if depth > value.MaxDepth {
		panic(value.ErrTooDeep) // Render recovers.
	}
	switch v := v.(type) {
	case *value.Map:
		d := make(dict, v.Len())
		for key, inner := range v.All() {
			d[value.Str(key)] = r.toPongo(inner, depth+1)
		}
		r.originals[reflect.ValueOf(d).UnsafePointer()] = v
		return d
	case *value.List, value.Tuple:
		items, _ := value.Sequence(v)
		l := make(list, len(items))
		for i, item := range items {
			l[i] = r.toPongo(item, depth+1)
		}
		return l
	case value.Object:
		return r.toPongo(value.Plain(v), depth+1)
	case value.Bytes:
		return string(v)
	case *big.Int:
		return v.String()
	}
	return v
}

func (r *run) fromPongo(v any) value.Value {
	switch v := v.(type) {
	case nil, bool, int, float64, string:
		return v
	case dict:
		m := value.NewMap(len(v))
		for _, key := range r.order(v) {
			m.Set(key, r.fromPongo(v[key]))
		}
		return m
	case []string:
		return value.ListOf(v)
	case list:
		items := make([]value.Value, len(v))
		for i, item := range v {
			items[i] = r.fromPongo(item)
		}
		return value.NewList(items...)
	}
	return pongo2.AsValue(v).String()
}

// order lists a dict's keys as its original has them.
func (r *run) order(d dict) []string {
	if original := r.originals[reflect.ValueOf(d).UnsafePointer()]; original != nil {
		return slices.Collect(original.Names())
	}
	return slices.Sorted(maps.Keys(d))
}

// keys is what a loop with one variable goes over.
func (r *run) keys(subject *pongo2.Value) *pongo2.Value {
	if d, ok := subject.Interface().(dict); ok {
		return pongo2.AsValue(r.order(d))
	}
	return subject
}

// pairs is what a loop with two variables goes over: a mapping's entries, or a list of pairs.
func (r *run) pairs(subject *pongo2.Value) *pongo2.Value {
	d, ok := subject.Interface().(dict)
	if !ok {
		return subject
	}
	var pairs list
	for _, key := range r.order(d) {
		pairs = append(pairs, list{key, d[key]})
	}
	return pongo2.AsValue(pairs)
}
