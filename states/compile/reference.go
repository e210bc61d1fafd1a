package compile

import (
	"cmp"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Reference is one item of a requisite list.
type Reference struct {
	Module  string // A state module, "sls", or "" for any module.
	Pattern string // An id, a name or a glob.
	Origin  *value.Origin
}

func (r Reference) String() string {
	return "`" + cmp.Or(r.Module, "id") + ": " + r.Pattern + "`"
}

func (r Reference) value() value.Value {
	if r.Module == "" {
		return r.Pattern
	}
	return value.MapOf(r.Module, r.Pattern)
}

// readReferences reads a requisite argument. Empty items, which templates leave, name nothing.
func readReferences(file *File, e value.Entry) (references []Reference, problems diag.List) {
	list, ok := e.Value.(*value.List)
	if !ok {
		list = value.NewList(e.Value)
	}
	add := func(module string, target value.Value, origin *value.Origin) {
		switch target.(type) {
		case nil:
		case *value.Map, *value.List:
			problems = append(problems, diag.Errorf(file.at(origin), "an item of %s must be an id or `module: id`, not a %s", e.Key, value.TypeName(target)))
		default:
			references = append(references, Reference{module, cmp.Or(args.TypedText(origin), value.Str(target)), origin})
		}
	}
	for i, item := range list.Items {
		m, ok := item.(*value.Map)
		if !ok {
			add("", item, cmp.Or(list.Origin(i), e.Origin))
		}
		for _, named := range m.Entries() {
			module, _, _ := strings.Cut(value.Str(named.Key), ".")
			if module == "id" {
				module = ""
			}
			add(module, named.Value, cmp.Or(named.Origin, e.Origin))
		}
	}
	return references, problems
}

// Unresolved is the cause of a problem with a requisite or an extension that names no state.
type Unresolved struct{ Reference }

func (u Unresolved) Error() string { return u.String() + " names no state" }
