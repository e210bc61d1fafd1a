package sysconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/firewall"
	functions "github.com/natron-cm/natron/internal/modules/sysconf"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Table holds the arguments that say which of iptables' tables is meant.
type Table struct {
	Name  string `arg:"name,required"`          // A label; for a chain's own state, the chain.
	Table string `arg:"table" default:"filter"` // The table.
	functions.Family
}

func (t Table) chain(name string) firewall.Chain {
	return firewall.Chain{IPv6: t.IsIPv6(), Table: t.Table, Name: name}
}

// changed is how Salt reports any change to iptables.
func (t Table) changed() *value.Map { return value.MapOf("locale", t.Name) }

// Saving is the argument that keeps the rules for the next boot.
type Saving struct {
	Save value.Value `arg:"save"` // True to save all the rules in the system's usual file, or the path of another.
}

// save ends a plan with writing the rules out. With nothing else to do, that is a change only if the file is stale.
func (s Saving) save(ctx context.Context, env states.Env, family functions.Family, plan *states.Plan) error {
	if !value.Truthy(s.Save) {
		return nil
	}
	path, _ := s.Save.(string)
	saved, err := family.Saved(ctx, env.Scope, path)
	if err != nil {
		return err
	}
	if len(plan.Steps) > 0 {
		plan.Add(nil, func(ctx context.Context, h host.Writer) error {
			changes, err := saved.Update(ctx, h.Reader)
			if err != nil {
				return err
			}
			return changes.Apply(ctx, h)
		}).Foresee = conf.Note(saved.Path, savedLater{}).Foresee
		return nil
	} else if _, foreseen := conf.Foreseen[savedLater](env.Host, saved.Path); foreseen {
		return nil
	}
	changes, err := saved.Update(ctx, env.Host)
	if len(changes) > 0 {
		w := wording{pending: "The rules need to be saved in " + saved.Path, done: "Saved the rules in " + saved.Path}
		join(plan, "\n", w.plan(value.MapOf("saved", saved.Path), changes))
	}
	return err
}

type savedLater struct{}

// Rule holds the arguments that describe rules of iptables.
type Rule struct {
	Table
	Saving
	Chain    string       `arg:"chain"`    // The chain.
	Position position     `arg:"position"` // The rule's place, from 1. For insert, -1 is before the last rule. append takes no notice of it.
	Rules    []*value.Map `arg:"rules"`    // Several rules, each a mapping of these same arguments.
	Options  *value.Map   `arg:"**"`       // The rule: jump, proto, dport, dports, source, match, connstate, comment, if, of, or any long option of iptables.
}

type ruleAction func(r Rule, chain firewall.Chain, rule firewall.Rule) (wording, conf.Changes, error)

func (r Rule) plan(ctx context.Context, env states.Env, act ruleAction) (plan states.Plan, err error) {
	rules := []Rule{r}
	if r.Rules != nil {
		rules = make([]Rule, len(r.Rules))
	}
	for i, given := range r.Rules {
		named := value.MapOf("name", r.Name, "table", r.Table.Table, "family", r.Family.Family, "chain", r.Chain, "position", int(r.Position), "save", r.Save)
		named.Update(r.Options)
		named.Update(given)
		if err := args.Bind(&rules[i], nil, named); err != nil {
			return plan, err
		}
	}
	var changed []string
	for _, one := range rules {
		rule, err := firewall.BuildRule(one.Options)
		if err != nil {
			return plan, err
		} else if one.Chain == "" {
			return plan, errors.New(`the rule needs a "chain"`)
		}
		w, changes, err := act(one, one.chain(one.Chain), rule)
		if err != nil {
			return plan, err
		}
		described := one.changed()
		if len(changes) > 0 && r.Rules != nil {
			changed = append(changed, one.Name)
			described.Set("locale", value.ListOf(changed))
		}
		join(&plan, "\n", w.about(one.Name, one.Chain+" "+rule.String(), one.Family.Family).plan(described, changes))
	}
	for _, one := range rules {
		if err := one.save(ctx, env, one.Family, &plan); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func (r Rule) planAdding(ctx context.Context, env states.Env, insert bool) (states.Plan, error) {
	w := wording{
		"iptables rule for %[1]s already set (%[2]s) for %[3]s", "iptables rule for %[1]s needs to be set (%[2]s) for %[3]s",
		"Set iptables rule for %[1]s to: %[2]s for %[3]s",
	}
	return r.plan(ctx, env, func(r Rule, chain firewall.Chain, rule firewall.Rule) (_ wording, changes conf.Changes, err error) {
		if insert && r.Position == 0 {
			return w, nil, errors.New(`iptables.insert needs a "position"`)
		} else if has, err := chain.Has(ctx, env.Host, rule); has || err != nil {
			return w, nil, err
		}
		if insert {
			changes, err = chain.Insert(ctx, env.Host, int(r.Position), rule)
		} else {
			changes, err = chain.Append(rule)
		}
		return w, changes, err
	})
}

// IptablesAppend makes sure that a chain has a rule, and adds it at the end if not.
type IptablesAppend struct{ Rule }

// Plan implements states.State.
func (s IptablesAppend) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.planAdding(ctx, env, false)
}

// IptablesInsert makes sure that a chain has a rule, and adds it at position if not.
type IptablesInsert struct{ Rule }

// Plan implements states.State.
func (s IptablesInsert) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.planAdding(ctx, env, true)
}

// IptablesDelete makes sure that a chain does not have a rule.
// Given only a position, it deletes whichever rule is there, on every run.
type IptablesDelete struct{ Rule }

// Plan implements states.State.
func (s IptablesDelete) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := wording{
		"iptables rule for %[1]s already absent for %[3]s (%[2]s)", "iptables rule for %[1]s needs to be deleted for %[3]s (%[2]s)",
		"Delete iptables rule for %[1]s %[2]s",
	}
	return s.plan(ctx, env, func(r Rule, chain firewall.Chain, rule firewall.Rule) (wording, conf.Changes, error) {
		if len(rule) == 0 && r.Position > 0 {
			if listing, err := chain.List(ctx, env.Host); err != nil || listing.Rules < int(r.Position) {
				return w, nil, err
			}
			rule = firewall.Rule{strconv.Itoa(int(r.Position))}
		} else if has, err := chain.Has(ctx, env.Host, rule); !has {
			return w, nil, err
		}
		changes, err := chain.Delete(rule)
		return w, changes, err
	})
}

// ChainPresent makes sure that a chain of iptables exists.
type ChainPresent struct{ Table }

// Plan implements states.State.
func (s ChainPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	listing, err := s.chain(s.Name).List(ctx, env.Host)
	var changes conf.Changes
	if err == nil && !listing.Exists {
		changes, err = s.chain(s.Name).Create()
	}
	w := wording{"iptables %[1]s chain already exists %[2]s", "iptables %[1]s chain needs to be set %[2]s", "iptables %[1]s chain was created %[2]s"}
	return w.about(s.Name, s.place()).plan(s.changed(), changes), err
}

func (t Table) place() string { return "in " + t.Table + " table for " + t.Family.Family }

// ChainAbsent makes sure that a chain of iptables does not exist. Its rules go with it.
type ChainAbsent struct{ Table }

// Plan implements states.State.
func (s ChainAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := wording{
		"iptables %[1]s chain is already absent %[2]s", "iptables %[1]s chain needs to be removed %[2]s", "iptables %[1]s chain was deleted %[2]s",
	}.about(s.Name, s.place())
	listing, err := s.chain(s.Name).List(ctx, env.Host)
	if err != nil || !listing.Exists {
		return w.plan(nil, nil), err
	} else if listing.Policy != "" {
		return states.Plan{}, fmt.Errorf("%s is built in, and cannot be deleted", s.Name)
	}
	flush, err := s.chain(s.Name).Flush()
	drop, failure := s.chain(s.Name).Drop()
	return w.plan(s.changed(), append(flush, drop...)), cmp.Or(err, failure)
}

// IptablesPolicy makes sure that a built-in chain has a policy.
type IptablesPolicy struct {
	Table
	Saving
	Chain  string `arg:"chain,required"`                        // The chain.
	Policy string `arg:"policy,required" choices:"ACCEPT,DROP"` // What happens to a packet that no rule decides.
}

// Plan implements states.State.
func (s IptablesPolicy) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	listing, err := s.chain(s.Chain).List(ctx, env.Host)
	var changes conf.Changes
	if err == nil && listing.Policy != s.Policy {
		changes, err = s.chain(s.Chain).SetPolicy(s.Policy)
	}
	if err != nil {
		return states.Plan{}, err
	}
	plan := wording{
		"iptables default policy for chain %[1]s %[2]s already set to %[3]s", "iptables default policy for chain %[1]s %[2]s needs to be set to %[3]s",
		"Set default policy for %[1]s %[2]s to %[3]s",
	}.about(s.Chain, s.place(), s.Policy).plan(s.changed(), changes)
	err = s.save(ctx, env, s.Family, &plan)
	return plan, err
}

// IptablesFlush makes sure that a chain, or a whole table, has no rules.
type IptablesFlush struct {
	Table
	Saving
	Chain string `arg:"chain"` // The chain; all of the table's by default.
}

// Plan implements states.State.
func (s IptablesFlush) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	listing, err := s.chain(s.Chain).List(ctx, env.Host)
	var changes conf.Changes
	if err == nil && listing.Rules > 0 {
		changes, err = s.chain(s.Chain).Flush()
	}
	if err != nil {
		return states.Plan{}, err
	}
	plan := wording{"There are no iptables rules of %[1]s %[2]s", "iptables rules of %[1]s %[2]s need to be flushed", "Flush iptables rules of %[1]s %[2]s"}.
		about(cmp.Or(s.Chain, "any chain"), s.place()).plan(s.changed(), changes)
	err = s.save(ctx, env, s.Family, &plan)
	return plan, err
}

// position is a rule's place in its chain, or 0 for none.
type position int

// DecodeArg takes the word last for no position: trees give it to append.
func (p *position) DecodeArg(v value.Value, _ string) error {
	if v == "last" {
		return nil
	}
	number, err := strconv.Atoi(value.Str(v))
	if err != nil {
		return fmt.Errorf("want a whole number, not %s", value.Repr(v))
	}
	*p = position(number)
	return nil
}
