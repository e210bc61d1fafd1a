package group

import (
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

func (s Present) planOnWindows(h host.Reader) (states.Plan, error) {
	plan := states.Plan{Comment: "Group " + s.Name + " is present and up to date"}
	if s.GID != nil {
		plan.Warnings = []string{"gid means nothing on Windows"}
	}
	g, err := sam.FindGroup(h, s.Name)
	isNew := g == nil && err == nil
	if isNew {
		g, err = sam.NewGroup(h, s.Name)
	}
	if err != nil {
		return plan, err
	}
	members, unknown, err := s.membersOnWindows(h, *g)
	if len(unknown) > 0 {
		plan.Failure = host.Absentf("these accounts do not exist, so they cannot join group %s: %s", s.Name, strings.Join(unknown, ", "))
	}
	changes := value.NewMap(2)
	if added := sam.Without(members, g.Members); len(added) > 0 {
		changes.Set("addusers", sam.Names(h, added))
	}
	if removed := sam.Without(g.Members, members); len(removed) > 0 {
		changes.Set("delusers", sam.Names(h, removed))
	}
	if isNew {
		plan.Comment, plan.Pending = "New group "+s.Name+" created", "Group "+s.Name+" set to be added"
		create := g.Create()
		plan.Add(value.MapOf("name", g.Name), create.Apply).Foresee = create.Foresee
	} else if changes.Len() > 0 {
		plan.Comment, plan.Pending = "Updated group "+s.Name, "Group "+s.Name+" set to be updated"
	}
	if set := g.SetMembers(members); changes.Len() > 0 {
		plan.Add(changes, set.Apply).Foresee = set.Foresee
	}
	return plan, err
}

// membersOnWindows takes nobody out for members while one of those is unknown:
// that may be a present member, whose domain cannot be reached.
func (s Present) membersOnWindows(h host.Reader, g sam.Group) (members []security.SID, unknown []string, err error) {
	wanted, unknown, err := g.Identify(h, slices.Concat(s.Members, s.AddUsers))
	if err != nil || s.Members != nil && len(unknown) == 0 {
		return wanted, nil, err
	}
	unwanted, _, err := g.Identify(h, s.DelUsers)
	if len(sam.Without(wanted, unwanted)) < len(wanted) {
		return nil, nil, errors.New(`one account is in both "addusers" and "delusers"`)
	}
	return slices.Concat(sam.Without(g.Members, unwanted), sam.Without(wanted, g.Members)), unknown, err
}

func (s Absent) planOnWindows(h host.Reader) (states.Plan, error) {
	g, err := sam.FindGroup(h, s.Name)
	if g == nil {
		return states.Plan{Comment: "Group not present"}, err
	}
	plan, change := states.Plan{Comment: "Removed group " + s.Name, Pending: "Group " + s.Name + " is set for removal"}, g.Delete()
	plan.Add(value.MapOf(s.Name, ""), change.Apply).Foresee = change.Foresee
	return plan, nil
}
