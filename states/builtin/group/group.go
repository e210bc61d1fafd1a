// Package group owns the group.* state types.
package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Present]("group.present"), states.Define[Absent]("group.absent")}
}

// Present makes sure that a group exists, with the given id and members.
type Present struct {
	Name      string   `arg:"name,required"` // The group's name.
	GID       *int     `arg:"gid"`           // Numeric id. The system picks one if unset.
	System    bool     `arg:"system"`        // Pick a new group's id from the system range.
	AddUsers  []string `arg:"addusers"`      // Users who must be members. Others may be too.
	DelUsers  []string `arg:"delusers"`      // Users who must not be members.
	Members   []string `arg:"members"`       // All the members; any other is taken out. Not with addusers or delusers.
	NonUnique bool     `arg:"non_unique"`    // Allow a gid that another group has.
	_         struct{} `unsupported:"local"`
}

// Plan implements states.State.
func (s Present) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if s.Members != nil && len(s.AddUsers)+len(s.DelUsers) > 0 {
		return states.Plan{}, errors.New(`"members" cannot be used together with "addusers" or "delusers"`)
	}
	if both := accounts.Among(s.AddUsers, s.DelUsers, true); len(both) > 0 {
		return states.Plan{}, fmt.Errorf(`user %s is in both "addusers" and "delusers"`, both[0])
	}
	if win32.Is(env.Host) {
		return s.planOnWindows(env.Host)
	}
	group, found, err := accounts.LookupGroup(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	missing, err := missingUsers(ctx, env.Host, accounts.Among(slices.Concat(s.Members, s.AddUsers), group.Members, false))
	if err != nil {
		return states.Plan{}, err
	}
	// The rest is still done: a user who is yet to be created may need the group first.
	s.Members, s.AddUsers = accounts.Among(s.Members, missing, false), accounts.Among(s.AddUsers, missing, false)
	var plan states.Plan
	if found {
		plan, err = s.update(ctx, env.Host, group)
	} else {
		plan, err = s.create(ctx, env)
	}
	if len(missing) > 0 {
		plan.Failure = host.Absentf("these users do not exist, so they cannot join group %s: %s", s.Name, strings.Join(missing, ", "))
	}
	return plan, err
}

func missingUsers(ctx context.Context, h host.Reader, names []string) (missing []string, err error) {
	for _, name := range names {
		if _, found, err := accounts.LookupUser(ctx, h, name); err != nil {
			return nil, err
		} else if !found {
			missing = append(missing, name)
		}
	}
	return missing, nil
}

func (s Present) create(ctx context.Context, env states.Env) (states.Plan, error) {
	plan := states.Plan{Comment: "New group " + s.Name + " created", Pending: "Group " + s.Name + " set to be added"}
	changes := append([]accounts.Change{accounts.AddGroup{Name: s.Name, GID: s.GID, System: s.System, NonUnique: s.NonUnique}},
		accounts.MemberChanges(s.Name, nil, slices.Concat(s.Members, s.AddUsers))...)
	effect, err := accounts.Predict(ctx, env.Host, changes...)
	if err != nil {
		return plan, err
	}
	expected, err := accounts.GroupInfo(ctx, effect.Reader, s.Name)
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		failure := accounts.Apply(ctx, w, changes...)
		info, err := accounts.GroupInfo(ctx, w.Reader, s.Name)
		return states.Outcome{Changes: info}, errors.Join(failure, err)
	}).Foresee = effect.Foresee
	ExpectMore(env, plan.Steps[0])
	return plan, err
}

func (s Present) update(ctx context.Context, h host.Reader, group accounts.Group) (states.Plan, error) {
	add, remove := accounts.Among(s.AddUsers, group.Members, false), accounts.Among(s.DelUsers, group.Members, true)
	members := slices.Concat(accounts.Among(group.Members, remove, false), add)
	if s.Members != nil {
		members = s.Members
	}
	changes, details := accounts.MemberChanges(s.Name, group.Members, members), value.NewMap(0)
	if len(changes) > 0 && s.Members != nil {
		details.Set("members", value.ListOf(s.Members))
	}
	if len(add) > 0 {
		details.Set("addusers", value.ListOf(add))
	}
	if len(remove) > 0 {
		details.Set("delusers", value.ListOf(remove))
	}
	if s.GID != nil && *s.GID != group.GID {
		changes = append(changes, accounts.SetGID{Name: s.Name, GID: *s.GID, NonUnique: s.NonUnique})
		details.Set("gid", *s.GID)
	}
	if len(changes) == 0 {
		return states.Plan{Comment: "Group " + s.Name + " is present and up to date"}, nil
	}
	comment := "The following group attributes are set to be changed:\n"
	for key, v := range details.All() {
		comment += value.Str(key) + ": " + value.Str(v) + "\n"
	}
	plan := states.Plan{Comment: comment, Pending: comment}
	effect, err := accounts.Predict(ctx, h, changes...)
	step := plan.Add(value.MapOf("Final", "All changes applied successfully"), func(ctx context.Context, w host.Writer) error {
		return accounts.Apply(ctx, w, changes...)
	})
	step.Preview, step.Foresee = details, effect.Foresee
	return plan, err
}

// Absent makes sure that a group does not exist.
type Absent struct {
	Name string   `arg:"name,required"` // The group's name.
	_    struct{} `unsupported:"local"`
}

// Plan implements states.State.
func (s Absent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if win32.Is(env.Host) {
		return s.planOnWindows(env.Host)
	}
	if _, found, err := accounts.LookupGroup(ctx, env.Host, s.Name); err != nil || !found {
		return states.Plan{Comment: "Group not present"}, err
	}
	plan := states.Plan{Comment: "Removed group " + s.Name, Pending: "Group " + s.Name + " is set for removal"}
	change := accounts.DeleteGroup{Name: s.Name}
	effect, err := accounts.Predict(ctx, env.Host, change)
	plan.Add(value.MapOf(s.Name, ""), func(ctx context.Context, w host.Writer) error {
		return accounts.Apply(ctx, w, change)
	}).Foresee = effect.Foresee
	return plan, err
}
