package sam

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Group is a local group.
type Group struct {
	Name    string
	Members []security.SID // Read only.
}

// GroupNames lists the local groups, in order.
func GroupNames(h host.Reader) ([]string, error) { return names(h, System.GroupNames) }

// FindGroup finds a local group by its name, its English name or its SID. It gives nil for none.
func FindGroup(h host.Reader, name string) (*Group, error) { return find(h, name, System.ReadGroup) }

// RequireGroup is FindGroup for a group that must exist. Otherwise its error is host.IsAbsent.
func RequireGroup(h host.Reader, name string) (*Group, error) {
	g, err := FindGroup(h, name)
	if g == nil && err == nil {
		err = host.Absentf("Group '%s' does not exist", name)
	}
	return g, err
}

// NewGroup describes a group that is yet to be created.
func NewGroup(h host.Reader, name string) (_ *Group, err error) {
	name, err = newName(h, name, longestGroupName)
	return &Group{Name: name}, err
}

// Names gives each account as DOMAIN\name.
func Names(h host.Reader, sids []security.SID) *value.List {
	all := value.NewList()
	if system, err := systemOf(h); err == nil {
		for _, sid := range sids {
			all.Append(describe(h, system, sid).String())
		}
	}
	return all
}

// Info describes the group as Salt's group.info does.
func (g Group) Info(h host.Reader) *value.Map {
	return value.MapOf("name", g.Name, "passwd", nil, "gid", nil, "members", Names(h, g.Members))
}

// Identify finds the SIDs of accounts. A member may be given by its SID even if its account is gone.
func (g Group) Identify(h host.Reader, accounts []string) (sids []security.SID, unknown []string, err error) {
	for _, name := range accounts {
		sid, _ := identity.ParseSID(name)
		if !slices.Contains(g.Members, sid) {
			account, err := Resolve(h, name)
			if sid = account.SID; host.IsAbsent(err) {
				unknown = append(unknown, name)
			} else if err != nil {
				return nil, nil, err
			}
		}
		if sid != "" && !slices.Contains(sids, sid) {
			sids = append(sids, sid)
		}
	}
	return sids, unknown, nil
}

// Without returns those of some accounts that are not among others.
func Without(some, others []security.SID) []security.SID {
	return slices.DeleteFunc(slices.Clone(some), func(sid security.SID) bool { return slices.Contains(others, sid) })
}

// Create makes the group, with no members.
func (g Group) Create() win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return change(w, "group", g.Name, func(s System) error { return s.AddGroup(g.Name) })
		},
		Foresee: func(h host.Reader) {
			security.ForeseeAccount(h, g.Name)
			win32.Foresee(h, g.Name, &g)
		},
	}
}

// Delete removes the group.
func (g Group) Delete() win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return change(w, "group", g.Name, func(s System) error { return s.DeleteGroup(g.Name) })
		},
		Foresee: func(h host.Reader) { win32.Foresee[Group](h, g.Name, nil) },
	}
}

// SetMembers makes these the members. It adds first, so that a failure leaves no group of administrators empty.
func (g Group) SetMembers(members []security.SID) win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return change(w, "group", g.Name, func(s System) error {
				for _, sid := range slices.Concat(Without(members, g.Members), Without(g.Members, members)) {
					if err := s.SetMember(g.Name, sid, slices.Contains(members, sid)); err != nil {
						return err
					}
				}
				return nil
			})
		},
		Foresee: func(h host.Reader) { win32.Foresee(h, g.Name, &Group{g.Name, members}) },
	}
}

// With returns the members, with or without one account.
func (g Group) With(sid security.SID, isMember bool) []security.SID {
	members := Without(g.Members, []security.SID{sid})
	if isMember {
		return append(members, sid)
	}
	return members
}

// GroupsOf names the local groups that have an account as a member. also are names to try beside those that exist now.
func GroupsOf(h host.Reader, sid security.SID, also ...string) (groups []string, err error) {
	all, err := GroupNames(h)
	for _, name := range append(all, also...) {
		if g, err := FindGroup(h, name); err != nil {
			return nil, err
		} else if g != nil && slices.Contains(g.Members, sid) && !slices.Contains(groups, g.Name) {
			groups = append(groups, g.Name)
		}
	}
	win32.Sort(groups)
	return groups, err
}
