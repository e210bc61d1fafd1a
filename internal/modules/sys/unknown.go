package sys

import (
	"cmp"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/states/builtin"
)

func (sel Selection) functions(s *call.Scope) structs {
	return sel.warnOfUnknown(s, "function", sel.findFunctions(s), func(one Selection) string {
		if len(one.findStates(s)) > 0 {
			return "it is among the state types, which sys.state_doc describes"
		}
		return cmp.Or(s.Advise(one.Names[0]), "sys.list_functions lists them")
	})
}

func (sel Selection) states(s *call.Scope) structs {
	return sel.warnOfUnknown(s, "state type", sel.findStates(s), func(one Selection) string {
		types := builtin.Types()
		switch {
		case slices.ContainsFunc(slices.Collect(maps.Keys(types)), one.takes):
			return "it is for another operating system"
		case len(one.findFunctions(s)) > 0:
			return "it is among the functions, which sys.doc describes"
		}
		return cmp.Or(diag.DidYouMean(one.Names[0], maps.Keys(types)), "sys.list_state_functions lists them")
	})
}

// warnOfUnknown logs each name that selected nothing, and returns found. Scripts test for Salt's empty answer and
// exit code 0, so those stay. A template that asks is only probing.
func (sel Selection) warnOfUnknown(s *call.Scope, kind string, found structs, advise func(one Selection) string) structs {
	if !s.IsDirect() || s.Log == nil {
		return found
	}
	names := found.names()
	for _, name := range sel.Names {
		if one := (Selection{Names: []string{name}}); !slices.ContainsFunc(names, one.takes) {
			s.Log.Warn("no " + kind + " matches '" + name + "'; " + advise(one))
		}
	}
	return found
}
