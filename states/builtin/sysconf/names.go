package sysconf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host/names"
	functions "github.com/natron-cm/natron/internal/modules/sysconf"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// HostPresent makes sure that the hosts file gives a name its addresses.
type HostPresent struct {
	Name    string   `arg:"name,required"` // The host name.
	IP      []string `arg:"ip,required"`   // Its address, or several.
	Comment string   `arg:"comment"`       // A comment for each address's line.
	Clean   bool     `arg:"clean"`         // Take the name from any other address; otherwise that is a warning.
}

// hostsReport gathers what an edit of the hosts file does.
type hostsReport struct {
	states.Plan
	changes value.Map
}

func (r *hostsReport) say(w wording) {
	join(&r.Plan, "\n", states.Plan{Comment: w.done, Pending: w.pending})
}

func (r *hostsReport) record(key, ip, item string) {
	if !r.changes.Has(key) {
		r.changes.Set(key, value.NewMap(1))
	}
	r.changes.At(key).(*value.Map).Set(ip, value.NewList(item))
}

func editHosts(ctx context.Context, env states.Env, name string, ips []string, change func(*names.Hosts, *hostsReport) error) (states.Plan, error) {
	var report hostsReport
	changes, err := functions.EditHosts(ctx, env.Scope, func(t *names.Hosts) error {
		report = hostsReport{} // This may be a second try.
		return change(t, &report)
	}, slices.Concat(ips, []string{name})...)
	add(&report.Plan, &report.changes, changes)
	return report.Plan, err
}

// Plan implements states.State.
func (s HostPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return editHosts(ctx, env, s.Name, s.IP, func(t *names.Hosts, r *hostsReport) error {
		for _, ip := range s.IP {
			if err := s.give(t, r, ip); err != nil {
				return err
			}
		}
		for _, ip := range t.Addresses(s.Name) {
			if slices.Contains(s.IP, ip) {
				continue
			} else if !s.Clean {
				r.Warnings = append(r.Warnings, fmt.Sprintf("Host %s is also present for IP address %s: set clean, or add that to ip", s.Name, ip))
				continue
			}
			t.Remove(ip, s.Name)
			r.record("removed", ip, s.Name)
			r.say(wording{pending: "Host %[1]s (%[2]s) would be removed", done: "Removed host %[1]s (%[2]s)"}.about(s.Name, ip))
		}
		return nil
	})
}

func (s HostPresent) give(t *names.Hosts, r *hostsReport, ip string) error {
	added, err := t.Add(ip, s.Name)
	w := wording{"Host %[1]s (%[2]s) already present", "Host %[1]s (%[2]s) would be added", "Added host %[1]s (%[2]s)"}.about(s.Name, ip)
	if added {
		r.record("added", ip, s.Name)
	} else {
		w = wording{done: w.already}
	}
	r.say(w)
	entry, comment := t.Find(ip), strings.TrimSpace(s.Comment)
	if err != nil || comment == "" || entry.Comment == comment {
		return err
	}
	entry.Comment = comment
	r.record("comment_added", ip, comment)
	r.say(wording{pending: "Comment for %[1]s (%[2]s) would be added", done: "Set comment for host %[1]s (%[2]s)"}.about(ip, comment))
	return t.Set(entry)
}

// HostAbsent makes sure that the hosts file does not give a name some addresses.
type HostAbsent struct {
	Name string   `arg:"name,required"` // The host name.
	IP   []string `arg:"ip,required"`   // The address, or several.
}

// Plan implements states.State.
func (s HostAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return editHosts(ctx, env, s.Name, s.IP, func(t *names.Hosts, r *hostsReport) error {
		r.changes.Set("host", s.Name)
		for _, ip := range s.IP {
			w := wording{"Host %[1]s (%[2]s) already absent", "Host %[1]s (%[2]s) needs to be removed", "Removed host %[1]s (%[2]s)"}.about(s.Name, ip)
			if !t.Remove(ip, s.Name) {
				w = wording{done: w.already}
			}
			r.say(w)
		}
		return nil
	})
}

// HostOnly makes sure that the hosts file gives an address just these names, in this order.
type HostOnly struct {
	Name      string   `arg:"name,required"`      // The address.
	Hostnames []string `arg:"hostnames,required"` // Its names. With none, its lines are deleted.
}

// Plan implements states.State.
func (s HostOnly) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	var old string
	want := strings.Fields(strings.Join(s.Hostnames, " "))
	changes, err := functions.EditHosts(ctx, env.Scope, func(t *names.Hosts) error {
		entry := t.Find(s.Name)
		if old = strings.Join(entry.Names, " "); slices.Equal(entry.Names, want) {
			return nil
		}
		entry.Names = want
		return t.Set(entry)
	}, s.Name)
	w := wording{`IP address %[1]s already set to %[3]q`, `Would change %[1]s from %[2]q to %[3]q`, `successfully changed %[1]s from %[2]q to %[3]q`}
	now := strings.Join(want, " ")
	return w.about(s.Name, old, now).plan(states.Changed(s.Name, old, now), changes), err
}

// AliasPresent makes sure that a mail alias has a target.
type AliasPresent struct {
	Name   string   `arg:"name,required"`   // The local address.
	Target []string `arg:"target,required"` // Where its mail goes: one target or several.
}

// Plan implements states.State.
func (s AliasPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := functions.SetAlias(ctx, env.Scope, s.Name, append([]string{}, s.Target...))
	w := wording{"Alias %[1]s already present", "Alias %[1]s -> %[2]s is set to be added", "Set email alias %[1]s -> %[2]s"}
	return w.about(s.Name, strings.Join(s.Target, ", ")).plan(value.MapOf("alias", s.Name), changes), err
}

// AliasAbsent makes sure that a mail alias does not exist.
type AliasAbsent struct {
	Name string `arg:"name,required"` // The local address.
}

// Plan implements states.State.
func (s AliasAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := functions.SetAlias(ctx, env.Scope, s.Name, nil)
	w := wording{"Alias %[1]s already absent", "Alias %[1]s is set to be removed", "Removed alias %[1]s"}
	return w.about(s.Name).plan(value.MapOf("alias", s.Name), changes), err
}
