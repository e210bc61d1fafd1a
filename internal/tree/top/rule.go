package top

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/value"
)

// Rule is one target of a top file, and what it gives.
type Rule struct {
	Environment string
	Target      string
	Kind        match.Kind
	Origin      *value.Origin
	Items       []Item

	namesKind     bool
	order         int
	ignoreMissing bool
}

// Item is an SLS name or pattern, or else the narrower rules of a subfilter.
type Item struct {
	Environment string
	SLS         string
	Origin      *value.Origin
	Subfilter   []Rule
}

func (l *loader) rules(environment string, targets value.Entry) []Rule {
	byTarget, ok := targets.Value.(*value.Map)
	if !ok && targets.Value != nil {
		l.fail(targets.Origin.Pos(), "%q must map targets to lists of SLS names, but it is a %s; a top file starts with an environment, as in `base:`, and has the targets below that", value.Str(targets.Key), value.TypeName(targets.Value))
	}
	rules := make([]Rule, 0, byTarget.Len())
	for _, e := range byTarget.Entries() {
		rule := Rule{Environment: environment, Target: value.Str(e.Key), Kind: match.Compound, Origin: e.Origin}
		for _, item := range l.items(e) {
			options, isOptions := item.Value.(*value.Map)
			if !isOptions {
				l.addSLS(&rule, environment, item)
			}
			for _, option := range options.Entries() {
				l.addOption(&rule, option)
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

// items gives a list's items with their origins. A single name counts as a list of one.
func (l *loader) items(e value.Entry) []value.Entry {
	switch list := e.Value.(type) {
	case nil:
		return nil
	case string:
		return []value.Entry{e}
	case *value.List:
		items := make([]value.Entry, list.Len())
		for i, item := range list.Items {
			items[i] = value.Entry{Value: item, Origin: cmp.Or(list.Origin(i), e.Origin)}
		}
		return items
	}
	l.fail(e.Origin.Pos(), "%q must have a list of SLS names, not a %s", value.Str(e.Key), value.TypeName(e.Value))
	return nil
}

func (l *loader) addSLS(rule *Rule, environment string, e value.Entry) {
	if e.Value == nil {
		return // A template printed nothing after the dash.
	}
	var name args.Text
	if err := name.DecodeArg(e.Value, args.TypedText(e.Origin)); err != nil || name == "" {
		l.fail(e.Origin.Pos(), "want an SLS name, not %s", value.Repr(e.Value))
		return
	}
	if strings.Contains(string(name), ":\u00a0") { // An option that is taken for a name would change whom the entry matches.
		l.fail(e.Origin.Pos(), "%q has a no-break space (U+00A0) after its colon; type a plain space", name)
		return
	}
	rule.Items = append(rule.Items, Item{Environment: environment, SLS: string(name), Origin: e.Origin})
}

func (l *loader) addOption(rule *Rule, e value.Entry) {
	switch name := value.Str(e.Key); {
	case name == "match":
		rule.Kind, rule.namesKind = match.Kind(value.Str(e.Value)), true
		if err := rule.Kind.Check(); err != nil {
			l.problems.Add(e.Origin.Pos(), err)
			rule.Kind, rule.Target = match.Compound, "not *"
		}
	case name == "order":
		rule.order, _ = strconv.Atoi(value.Str(e.Value)) // As in Salt, anything else is 0.
	case name == "ignore_missing":
		rule.ignoreMissing = value.Truthy(e.Value)
	case name == "subfilter":
		rule.Items = append(rule.Items, Item{Subfilter: l.rules(rule.Environment, e)})
	case !l.Pillar && slices.Contains(l.Trees.Names(), name):
		l.addSLS(rule, name, e)
	default:
		known := append([]string{"match", "order", "ignore_missing", "subfilter"}, l.Trees.Names()...)
		l.warn(diag.Warningf(e.Origin.Pos(), "%q is not an option of a top file entry, and has no effect", name).WithHelp(diag.DidYouMean(name, slices.Values(known))))
	}
}
