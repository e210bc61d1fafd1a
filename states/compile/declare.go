package compile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// declare adds the states under one id.
func (l *loader) declare(file *File, e value.Entry) {
	declarations := l.readID(file, e)
	if len(declarations) == 0 {
		return
	}
	id := declarations[0].ID
	if first, taken := l.ids[id]; taken {
		l.fail(file.at(e.Origin), "the id %q is already used at %s", id, first.File.at(first.Origin)).
			WithHelp("ids are unique across a run; rename one, or change the first with `extend`")
		return
	}
	l.ids[id] = declarations[0]
	for _, d := range declarations {
		if d.Function != "" {
			l.high.Declarations = append(l.high.Declarations, d)
			continue
		}
		_, _, isRequisite := states.ParseRequisite(d.Module)
		if !isRequisite {
			l.fail(file.at(d.TypeOrigin), "%q under the id %q names no function", d.Module, id).
				WithHelp("write it as module.function, such as pkg.installed")
			continue
		}
		// Salt lets this pass, and drops the requisite.
		l.warn(file.at(d.TypeOrigin), "%s is not an argument of any state here, so it is ignored", d.Module).
			WithHelp("indent it under a state, after a dash")
	}
}

func (l *loader) readExtensions(file *File, e value.Entry) {
	body, ok := e.Value.(*value.Map)
	if !ok {
		l.fail(file.at(e.Origin), "extend must be a mapping of ids to states, not a %s", value.TypeName(e.Value))
		return
	}
	for _, extended := range body.Entries() {
		l.high.Extensions = append(l.high.Extensions, l.readID(file, extended)...)
	}
}

func (l *loader) readID(file *File, e value.Entry) []*Declaration {
	id, ok := e.Key.(string)
	if !ok {
		l.fail(file.at(e.Origin), "the id %s is a %s, not text", value.Repr(e.Key), value.TypeName(e.Key)).WithHelp("put it in quotes")
		return nil
	}
	if strings.HasPrefix(id, "__") {
		return nil
	}
	if short, ok := e.Value.(string); ok && strings.Contains(short, ".") {
		module, function, _ := strings.Cut(short, ".")
		return []*Declaration{{ID: id, Module: module, Function: function, File: file, Origin: e.Origin, TypeOrigin: e.Origin}}
	}
	body, ok := e.Value.(*value.Map)
	if !ok {
		problem := l.fail(file.at(e.Origin), "the id %q must hold states, such as `pkg.installed:`, not a %s", id, value.TypeName(e.Value))
		if _, isList := e.Value.(*value.List); isList {
			problem.Help = "remove the dash before the state's type"
		} else if e.Value == nil {
			problem.Help = "indent its states below it"
		}
		return nil
	}
	// Salt numbers the states that are written as `module:` before those written as `module.function:`.
	var plain, dotted []*Declaration
	for _, state := range body.Entries() {
		key := value.Str(state.Key)
		if strings.HasPrefix(key, "__") {
			continue
		}
		d := &Declaration{ID: id, File: file, Origin: e.Origin, TypeOrigin: state.Origin}
		d.Module, d.Function, _ = strings.Cut(key, ".")
		sameModule := func(other *Declaration) bool { return other.Module == d.Module }
		switch {
		case slices.ContainsFunc(plain, sameModule) || slices.ContainsFunc(dotted, sameModule):
			l.fail(file.at(state.Origin), "the id %q has two %s states", id, d.Module).WithHelp("give the second an id of its own")
		case !l.readArguments(d, state):
		case key == d.Module:
			plain = append(plain, d)
		default:
			dotted = append(dotted, d)
		}
	}
	if plain == nil {
		return dotted
	}
	return append(plain, dotted...)
}

func (l *loader) readArguments(d *Declaration, state value.Entry) bool {
	list, ok := state.Value.(*value.List)
	if !ok {
		problem := l.fail(d.File.at(state.Origin), "the arguments of %s under the id %q must be a list, not a %s", state.Key, d.ID, value.TypeName(state.Value))
		problem.Help = "start each argument with a dash"
		if state.Value == nil {
			problem.Help = "with no arguments, leave out the colon or write []"
		}
		return false
	}
	before, pastFunction := len(l.high.Problems), false
	d.Args = make([]value.Entry, 0, list.Len())
	for i, item := range list.Items {
		switch item := item.(type) {
		case string:
			l.readFunction(d, item, cmp.Or(list.Origin(i), state.Origin))
			pastFunction = true
		case *value.Map:
			if l.readArgument(d, item); pastFunction {
				d.argsAfter += item.Len()
			}
		case nil:
		default:
			l.warn(d.File.at(list.Origin(i)), "an argument must be `name: value`, so this %s is ignored", value.TypeName(item))
		}
	}
	return l.high.Problems[before:].Err() == nil
}

func (l *loader) readFunction(d *Declaration, function string, origin *value.Origin) {
	if d.Function == "" && !strings.Contains(strings.TrimSpace(function), " ") {
		d.Function, d.TypeOrigin = function, origin
		return
	}
	l.fail(d.File.at(origin), "the state %q has a stray word %q among its arguments", d.ID, function).
		WithHelp("an argument is written `- name: value`, with a space after the colon")
}

func (l *loader) readArgument(d *Declaration, item *value.Map) {
	d.Args = append(d.Args, item.Entries()...)
	for i, e := range item.Entries() {
		key := value.Str(e.Key)
		_, isList := e.Value.(*value.List)
		switch {
		case i > 0 && mustBeList(value.Str(item.Entries()[0].Key)):
			l.fail(d.File.at(e.Origin), "%q shares a dash with %s", key, item.Entries()[0].Key).WithHelp("give each argument its own dash")
		case mustBeList(key) && !isList:
			l.fail(d.File.at(e.Origin), "%s of the state %q must be a list, not a %s", key, d.ID, value.TypeName(e.Value))
		}
	}
}

// Salt is strict about these alone, and trees rely on that: an empty require_in is common.
func mustBeList(argument string) bool {
	switch argument {
	case "names", "require", "watch", "prereq", "onchanges":
		return true
	}
	return false
}

// ParseExclusions reads an exclude list, or SLS names with commas between them.
func ParseExclusions(v value.Value) ([]Exclusion, error) {
	items, ok := value.Sequence(v)
	if names, isText := v.(string); isText {
		items, ok = value.ListOf(strings.Split(names, ",")).Items, true
	}
	malformed := errors.New("exclude must be a list of `id: NAME` and `sls: NAME` items")
	if !ok && v != nil {
		return nil, malformed
	}
	exclusions := make([]Exclusion, len(items))
	for i, item := range items {
		if m, ok := item.(*value.Map); ok && m.Len() == 1 {
			exclusions[i] = Exclusion{ID: m.Text("id"), SLS: m.Text("sls")}
		} else {
			exclusions[i].SLS, _ = item.(string)
		}
		if exclusions[i] == (Exclusion{}) {
			return nil, malformed
		}
	}
	return exclusions, nil
}
