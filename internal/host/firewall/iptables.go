// Package firewall drives iptables and firewalld.
package firewall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/text/pyre"
)

// Chain names a chain of iptables. With no Name it stands for a whole table, where that makes sense.
type Chain struct {
	IPv6        bool
	Table, Name string
}

// What a dry run foresees of a chain, or of a rule in it.
type (
	foreseenChain  bool
	foreseenRule   bool
	foreseenPolicy string
	foreseenFlush  struct{}
)

func program(ipv6 bool) string {
	if ipv6 {
		return "ip6tables"
	}
	return "iptables"
}

// Command is the call that does an action, such as -A, to the chain. It waits for the lock that other calls hold.
func (c Chain) Command(action string, more ...string) argv.List {
	return argv.Of(program(c.IPv6), "--wait", "-t", c.Table, action).If(c.Name != "", c.Name).Add(more...)
}

func (c Chain) key(rule ...string) string { return strings.Join(c.Command("", rule...), "\x00") }

func (c Chain) check() error { return conf.CheckWords("table or chain", c.Table, c.Name) }

// Listing is what a chain holds.
type Listing struct {
	Exists bool
	Policy string // Only a built-in chain has one.
	Rules  int
}

// List describes the chain. All of a table's chains share one call.
func (c Chain) List(ctx context.Context, h host.Reader) (l Listing, err error) {
	if err := conf.CheckWords("table or chain", c.Table, cmp.Or(c.Name, "all")); err != nil {
		return l, err
	}
	lines, err := conf.AskLines(ctx, h, Chain{c.IPv6, c.Table, ""}.Command("-S")...)
	for _, line := range lines {
		if f := strings.Fields(line); len(f) > 1 && (f[1] == c.Name || c.Name == "") {
			if l.Exists = true; f[0] == "-A" {
				l.Rules++
			} else if f[0] == "-P" {
				l.Policy = f[len(f)-1]
			}
		}
	}
	if exists, found := conf.Foreseen[foreseenChain](h, c.key()); found {
		l.Exists = bool(exists)
	}
	if policy, found := conf.Foreseen[foreseenPolicy](h, c.key()); found {
		l.Policy = string(policy)
	}
	return l, err
}

// Has reports whether the chain holds a rule.
func (c Chain) Has(ctx context.Context, h host.Reader, rule Rule) (bool, error) {
	if err := c.check(); err != nil {
		return false, err
	} else if has, found := conf.Foreseen[foreseenRule](h, c.key(rule...)); found {
		return bool(has), nil
	}
	for _, scope := range []Chain{c, {c.IPv6, c.Table, ""}} {
		if _, flushed := conf.Foreseen[foreseenFlush](h, scope.key()); flushed {
			return false, nil
		}
	}
	result, err := h.Query(ctx, c.Command("-C", rule...).Tool())
	// A rule that names a missing chain or set is reported as a mistake, with 2, but it is surely not there.
	for _, words := range []string{"does not exist", "doesn't exist", "Couldn't load target"} {
		if result.Code == 1 || result.Code == 2 && strings.Contains(result.Stderr, words) {
			return false, err
		}
	}
	err = cmp.Or(err, result.Err())
	return err == nil, err
}

// Append returns what adds a rule at the end.
func (c Chain) Append(rule Rule) (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-A", rule...).Tool(), c.key(rule...), foreseenRule(true))}, c.check()
}

// Insert returns what adds a rule at a position, from 1. As in Salt, -1 is before the last rule.
func (c Chain) Insert(ctx context.Context, h host.Reader, position int, rule Rule) (conf.Changes, error) {
	if position < 0 {
		l, err := c.List(ctx, h)
		if err != nil {
			return nil, err
		}
		position += l.Rules + 1
	}
	insert := c.Command("-I", strconv.Itoa(max(position, 1))).Add(rule...)
	return conf.Changes{conf.Set(insert.Tool(), c.key(rule...), foreseenRule(true))}, c.check()
}

// Delete returns what deletes a rule, which may be given as just its position.
func (c Chain) Delete(rule Rule) (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-D", rule...).Tool(), c.key(rule...), foreseenRule(false))}, c.check()
}

// Create returns what makes the chain.
func (c Chain) Create() (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-N").Tool(), c.key(), foreseenChain(true))}, c.check()
}

// Drop returns what deletes the chain, which must be empty.
func (c Chain) Drop() (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-X").Tool(), c.key(), foreseenChain(false))}, c.check()
}

// Flush returns what deletes all the rules.
func (c Chain) Flush() (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-F").Tool(), c.key(), foreseenFlush{})}, conf.CheckWords("table or chain", c.Table, cmp.Or(c.Name, "all"))
}

// SetPolicy returns what gives a built-in chain its policy.
func (c Chain) SetPolicy(policy string) (conf.Changes, error) {
	return conf.Changes{conf.Set(c.Command("-P", policy).Tool(), c.key(), foreseenPolicy(policy))}, cmp.Or(c.check(), conf.CheckWords("policy", policy))
}

// Saved is a file from which the rules are restored at boot.
type Saved struct {
	IPv6    bool
	Path    string
	Filters []*pyre.Regexp // Lines that match one are left out.
}

// DefaultSaved returns the file that the system's iptables service reads.
func DefaultSaved(h host.Reader, ipv6 bool) (string, error) {
	paths, found := map[string][2]string{
		"Debian": {"/etc/iptables/rules.v4", "/etc/iptables/rules.v6"},
		"RedHat": {"/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"},
		"Arch":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Void":   {"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"},
		"Alpine": {"/etc/iptables/rules-save", "/etc/iptables/rules6-save"},
		"Gentoo": {"/var/lib/iptables/rules-save", "/var/lib/ip6tables/rules-save"},
	}[h.Platform.OSFamily]
	if !found {
		return "", fmt.Errorf("%s has no usual file for iptables rules: name one", h.Platform.OS)
	} else if ipv6 {
		return paths[1], nil
	}
	return paths[0], nil
}

// Update returns what writes the present rules to the file, unless only dates and counters differ.
func (s Saved) Update(ctx context.Context, h host.Reader) (conf.Changes, error) {
	current, err := conf.AskLines(ctx, h, program(s.IPv6)+"-save")
	for _, filter := range s.Filters {
		current = slices.DeleteFunc(current, func(line string) bool {
			found, failure := filter.Search(line)
			err = cmp.Or(err, failure)
			return found != nil
		})
	}
	if err != nil {
		return nil, err
	}
	return conf.Edit(h, s.Path, func(saved []string) []string {
		if slices.Equal(lasting(saved), lasting(current)) {
			return saved
		}
		return current
	})
}

func lasting(lines []string) (kept []string) {
	for _, line := range lines {
		if strings.HasPrefix(line, ":") {
			line, _, _ = strings.Cut(line, " [")
		}
		if line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}
