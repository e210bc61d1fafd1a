package states

import "slices"

// RequisiteKind is a way for one state to depend on another.
type RequisiteKind int

// The kinds, in the order in which a state's requisites are run before it.
const (
	Require RequisiteKind = iota
	RequireAny
	Watch
	WatchAny
	Prereq
	Onfail
	OnfailAny
	OnfailAll
	Onchanges
	OnchangesAny
	Prerequired // The other end of Prereq.
	Listen
	Use
)

func (k RequisiteKind) String() string { return requisiteNames[k] }

var requisiteNames = [...]string{
	"require", "require_any", "watch", "watch_any", "prereq", "onfail", "onfail_any", "onfail_all",
	"onchanges", "onchanges_any", "prerequired", "listen", "use",
}

var inwardNames = [...]string{
	Require: "require_in", Watch: "watch_in", Prereq: "prereq_in", Onfail: "onfail_in",
	Onchanges: "onchanges_in", Listen: "listen_in", Use: "use_in",
}

// ParseRequisite reads an argument's name. inward is true for the _in forms.
func ParseRequisite(name string) (kind RequisiteKind, inward, ok bool) {
	if i := slices.Index(requisiteNames[:], name); i >= 0 {
		return RequisiteKind(i), false, true
	}
	i := slices.Index(inwardNames[:], name)
	return RequisiteKind(i), true, i >= 0 && name != ""
}

// RequisiteNames lists the arguments that are requisites.
func RequisiteNames() []string {
	return slices.DeleteFunc(slices.Concat(requisiteNames[:], inwardNames[:]), func(name string) bool {
		return name == "" || name == Prerequired.String()
	})
}
