// Package access reads the arguments that say who may use an object on Windows, Natron's and
// Salt's alike, into a security.Policy. A bad one is reported at its own line.
package access

import (
	"cmp"
	"math"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
)

// reader collects every problem with the arguments for one kind of object.
type reader struct {
	kind     security.Kind
	host     *host.Reader // Nil where the arguments are only checked.
	problems diag.List
	unknown  error // The first account that was not found.
}

// read makes a policy with accounts from the host.
func read(h host.Reader, k security.Kind, policy func(*reader) security.Policy) (security.Policy, error) {
	r := reader{kind: k, host: &h}
	p := policy(&r)
	return p, cmp.Or(r.problems.Err(), r.unknown)
}

func check(k security.Kind, policy func(*reader) security.Policy) diag.List {
	r := reader{kind: k}
	policy(&r)
	return r.problems
}

// placed is a value, and where it was written.
type placed struct {
	value.Value
	origin *value.Origin
}

func (r *reader) fail(at *value.Origin, format string, operands ...any) {
	r.problems = append(r.problems, diag.Errorf(at.Pos(), format, operands...))
}

// items takes a single value for a list of one.
func items(p placed) []placed {
	values, isList := value.Sequence(p.Value)
	if !isList && p.Value != nil {
		return []placed{p}
	}
	all := make([]placed, len(values))
	for i, v := range values {
		all[i] = placed{value.Forced(v), p.origin}
		if list, ok := p.Value.(*value.List); ok {
			all[i].origin = cmp.Or(list.Origin(i), p.origin)
		}
	}
	return all
}

// fields reads a mapping that may have only the given keys. Any other value is that of the first.
func (r *reader) fields(p placed, keys ...string) map[string]placed {
	m, isMap := p.Value.(*value.Map)
	if !isMap {
		return map[string]placed{keys[0]: p}
	}
	found := map[string]placed{}
	for _, e := range m.Entries() {
		key, at := value.Str(e.Key), cmp.Or(e.Origin, p.origin)
		if found[key] = (placed{value.Forced(e.Value), at}); !slices.Contains(keys, key) {
			help := cmp.Or(diag.DidYouMean(key, slices.Values(keys)), "it can have "+value.Repr(value.ListOf(keys)))
			r.problems = append(r.problems, diag.Errorf(at.Pos(), "an entry has no %q", key).WithHelp(help))
		}
	}
	return found
}

func (r *reader) account(name string) security.SID {
	if name == "" || name == "None" {
		return ""
	}
	if r.host == nil {
		sid, _ := identity.BuiltIn(name)
		return cmp.Or(sid, security.SID(name))
	}
	sid, err := security.Lookup(*r.host, name)
	r.unknown = cmp.Or(r.unknown, err)
	return sid
}

// names reads one account's name, or a list of them, which the entry at the given place must have.
func (r *reader) names(p placed, entry *value.Origin) (names []string) {
	for _, item := range items(p) {
		name, isText := item.Value.(string)
		if !isText || name == "" || name == "None" {
			r.fail(item.origin, "want the name or SID of an account, not %s", value.Repr(item.Value))
		}
		names = append(names, name)
	}
	if names == nil {
		r.fail(cmp.Or(p.origin, entry), "the entry names no account")
	}
	return names
}

// rights reads names and numbers.
func (r *reader) rights(p placed) (each []security.Mask) {
	for _, item := range items(p) {
		if number, ok := item.Value.(int); ok && number > 0 && int64(number) <= math.MaxUint32 {
			each = append(each, r.kind.Specific(security.Mask(number)))
			continue
		}
		right, problem := r.kind.ParseRight(value.Str(item.Value))
		r.place(problem, item.origin)
		each = append(each, right)
	}
	return each
}

func (r *reader) place(problem *diag.Diagnostic, at *value.Origin) {
	if problem != nil {
		problem.Pos, r.problems = at.Pos(), append(r.problems, problem)
	}
}

func (r *reader) scope(p placed) security.Flags {
	if p.Value == nil {
		return r.kind.DefaultScope()
	}
	flags, problem := r.kind.ParseScope(value.Str(p.Value))
	r.place(problem, p.origin)
	return flags
}

// entry completes e, which has its type and flags, for one account.
func (r *reader) entry(e security.Entry, name string, rights placed, at *value.Origin) security.Entry {
	if len(items(rights)) == 0 {
		r.fail(cmp.Or(rights.origin, at), "the entry for %s names no rights", name)
	}
	e.SID = r.account(name)
	for _, right := range r.rights(rights) {
		e.Mask |= r.kind.Usable(e.Type, right)
	}
	if (security.Rules{Present: []security.Entry{e}}).Wanted(r.kind) == nil {
		r.fail(at, "the entry for %s would apply to nothing on this %s", name, r.kind)
	}
	return e
}

func inheritance(inherit *bool, copyInherited bool) security.Inheritance {
	switch {
	case inherit == nil:
		return security.AsItIs
	case *inherit:
		return security.Enabled
	case copyInherited:
		return security.ProtectedCopy
	}
	return security.ProtectedDrop
}
