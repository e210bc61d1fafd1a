package top

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/value"
)

// Entry is an SLS name or pattern that a top file gives to a host.
type Entry struct {
	Environment   string
	SLS           string
	Pos           diag.Pos
	Target        string // The expression that matched.
	IgnoreMissing bool
}

// Select returns a host's entries, each once, grouped by environment in the order that they match.
// Its error is a diag.List, and comes with the entries that could be found.
func Select(ctx context.Context, s *call.Scope, request Request) ([]Entry, error) {
	rules, err := Load(ctx, s, request)
	c := chooser{Request: request, scope: s, problems: diag.From(err), chosen: map[[2]string]bool{}}
	c.host = match.Host{ID: s.Config.ID, Grains: s.Grains, Trusted: s.Trusted}
	if !request.Pillar {
		c.host.Pillar = func() (*value.Map, error) { return s.Pillar(ctx) }
	}
	c.choose(rules)
	return slices.Concat(c.groups...), c.problems.Err()
}

type chooser struct {
	Request
	scope    *call.Scope
	host     match.Host
	groups   [][]Entry
	chosen   map[[2]string]bool
	problems diag.List
}

func (c *chooser) choose(rules []Rule) {
	for _, rule := range rules {
		if !c.matches(rule) {
			continue
		}
		for _, item := range rule.Items {
			// An entry such as "- dev: app" cannot lead out of an environment that is binding.
			if item.SLS != "" && (c.Only == "" || item.Environment == c.Only) {
				c.add(rule, item)
			}
			c.choose(item.Subfilter)
		}
	}
}

// A malformed target matches nothing, as in Salt: one such line must not stop every host of a working tree.
func (c *chooser) matches(rule Rule) bool {
	target, err := match.Parse(rule.Target, rule.Kind, c.scope.Config.Nodegroups)
	if err != nil {
		c.warn(c.scope, diag.Warningf(rule.Origin.Pos(), "%w; it matches no host", err))
		return false
	}
	matched, err := target.Matches(c.host)
	if err != nil && !slices.ContainsFunc(c.problems, func(d *diag.Diagnostic) bool { return d.Message == diag.From(err)[0].Message }) {
		c.problems.Add(rule.Origin.Pos(), err)
	}
	return matched
}

func (c *chooser) add(rule Rule, item Item) {
	key := [2]string{item.Environment, item.SLS}
	if c.chosen[key] {
		return
	}
	c.chosen[key] = true
	i := slices.IndexFunc(c.groups, func(group []Entry) bool { return group[0].Environment == item.Environment })
	if i < 0 {
		i, c.groups = len(c.groups), append(c.groups, nil)
	}
	c.groups[i] = append(c.groups[i], Entry{item.Environment, item.SLS, item.Origin.Pos(), rule.Target, rule.ignoreMissing})
}
