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

// Select returns a host's entries, each once unless Repeats is set, grouped by environment in the order that they match.
// Its error is a diag.List, and comes with the entries that could be found.
func Select(ctx context.Context, s *call.Scope, request Request) ([]Entry, error) {
	table, err := Prepare(ctx, s, request)
	problems := diag.From(err)
	host := match.Host{ID: s.Config.ID, Grains: s.Grains, Trusted: s.Trusted}
	if !request.Pillar {
		host.Pillar = func() (*value.Map, error) { return s.Pillar(ctx) }
	}
	entries, err := table.Select(host)
	return entries, append(problems, diag.From(err)...).Err()
}

// Table is rules that are ready to match any number of hosts at once.
// Entries for single hosts, or for globs such as web7.*, cost the others nothing.
type Table struct {
	rules    []prepared
	byID     map[string][]int // The rules that name their hosts.
	byPrefix map[string][]int // The others, by what their hosts' ids start with.
	repeats  bool
}

type prepared struct {
	target *match.Target
	items  []preparedItem
}

type preparedItem struct {
	entry     Entry
	subfilter *Table
}

// Prepare is Load, with the targets parsed. Its error comes with a table of the rules that could be read.
func Prepare(ctx context.Context, s *call.Scope, request Request) (*Table, error) {
	rules, err := Load(ctx, s, request)
	return request.prepare(s, rules), err
}

func (r Request) prepare(s *call.Scope, rules []Rule) *Table {
	t := &Table{byID: map[string][]int{}, byPrefix: map[string][]int{}, repeats: r.Repeats}
	for _, rule := range rules {
		target, err := match.Parse(rule.Target, rule.Kind, s.Config.Nodegroups)
		if err != nil { // As in Salt: one such line must not stop every host of a working tree.
			r.warn(s, diag.Warningf(rule.Origin.Pos(), "%w; it matches no host", err))
			continue
		}
		ids, named := target.IDs()
		for _, id := range ids {
			t.byID[id] = append(t.byID[id], len(t.rules))
		}
		if !named {
			t.byPrefix[target.Prefix()] = append(t.byPrefix[target.Prefix()], len(t.rules))
		}
		p := prepared{target: target}
		for _, item := range rule.Items {
			if item.SLS == "" {
				p.items = append(p.items, preparedItem{subfilter: r.prepare(s, item.Subfilter)})
			} else if r.Only == "" || item.Environment == r.Only { // "- dev: app" cannot lead out of an environment that is binding.
				p.items = append(p.items, preparedItem{entry: Entry{item.Environment, item.SLS, item.Origin.Pos(), rule.Target, rule.ignoreMissing}})
			}
		}
		t.rules = append(t.rules, p)
	}
	return t
}

// Select is the function Select, for one of many hosts.
func (t *Table) Select(host match.Host) ([]Entry, error) {
	c := chooser{host: host, repeats: t.repeats, chosen: map[[2]string]bool{}}
	c.choose(t)
	return slices.Concat(c.groups...), c.err
}

type chooser struct {
	host    match.Host
	groups  [][]Entry
	chosen  map[[2]string]bool
	repeats bool
	err     error
}

// candidates lists, in order, the rules that a host's id does not rule out.
func (t *Table) candidates(id string) []int {
	rules := slices.Clone(t.byID[id])
	for end := range len(id) + 1 {
		rules = append(rules, t.byPrefix[id[:end]]...)
	}
	slices.Sort(rules)
	return rules
}

func (c *chooser) choose(t *Table) {
	for _, i := range t.candidates(c.host.ID) {
		matched, err := t.rules[i].target.Matches(c.host)
		if c.err == nil {
			c.err = err
		}
		if !matched {
			continue
		}
		for _, item := range t.rules[i].items {
			if item.subfilter != nil {
				c.choose(item.subfilter)
			} else {
				c.add(item.entry)
			}
		}
	}
}

func (c *chooser) add(entry Entry) {
	key := [2]string{entry.Environment, entry.SLS}
	if c.chosen[key] && !c.repeats {
		return
	}
	c.chosen[key] = true
	i := slices.IndexFunc(c.groups, func(group []Entry) bool { return group[0].Environment == entry.Environment })
	if i < 0 {
		i, c.groups = len(c.groups), append(c.groups, nil)
	}
	c.groups[i] = append(c.groups[i], entry)
}
