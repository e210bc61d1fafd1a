// Package object owns the plans, and their wording, of the states that keep a named object of Windows present or absent.
package object

import (
	"strings"

	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Named is one object, such as the Share called docs.
type Named struct {
	Kind, Name string
	Verb       string // If set, stands for both Created and Updated.
}

// Present plans an update, which may have nothing to do.
func (o Named) Present(update win32.Update) states.Plan {
	verb := "Updated"
	switch {
	case update.Changes.Len() == 0:
		return states.Plan{Comment: o.is("present and up to date")}
	case o.Verb != "":
		verb = o.Verb
	case update.IsNew:
		verb = "Created"
	}
	return o.plan(verb, "set to be "+strings.ToLower(verb), update.Changes, update.Change)
}

// Missing is the plan for an object that is absent already.
func (o Named) Missing() states.Plan { return states.Plan{Comment: o.is("not present")} }

// Remove plans the removal of an object that exists.
func (o Named) Remove(changes *value.Map, removal win32.Change) states.Plan {
	return o.plan("Removed", "set for removal", changes, removal)
}

func (o Named) plan(verb, pending string, changes *value.Map, change win32.Change) states.Plan {
	plan := states.Plan{Comment: verb + " " + strings.ToLower(o.Kind) + " " + o.Name, Pending: o.is(pending)}
	plan.Add(changes, change.Apply).Foresee = change.Foresee
	return plan
}

func (o Named) is(what string) string { return o.Kind + " " + o.Name + " is " + what }
