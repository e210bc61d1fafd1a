// Package user owns the user.* state types.
package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/group"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Present]("user.present"), states.Define[Absent]("user.absent")}
}

// Present makes sure that a user exists as described. What is not given is left as it is.
type Present struct {
	Name           string     `arg:"name,required"`                // The user's name.
	UID            *int       `arg:"uid"`                          // Numeric id. The system picks one if unset.
	GID            string     `arg:"gid"`                          // The primary group, by name or number.
	UserGroup      *bool      `arg:"usergroup|gid_from_name"`      // Without gid: whether the primary group is one named after the user.
	Groups         []string   `arg:"groups"`                       // Further groups, which must exist.
	OptionalGroups []string   `arg:"optional_groups"`              // Further groups, where they exist.
	RemoveGroups   bool       `arg:"remove_groups" default:"true"` // If groups are given, take the user out of all others.
	Home           string     `arg:"home"`                         // The home folder.
	CreateHome     bool       `arg:"createhome" default:"true"`    // Create the home folder if it is missing.
	PersistHome    bool       `arg:"persist_home"`                 // When home changes, move the old folder there.
	Shell          string     `arg:"shell"`                        // The login shell.
	Unique         bool       `arg:"unique" default:"true"`        // Refuse a uid that another user has.
	System         bool       `arg:"system"`                       // Pick a new user's id from the system range.
	FullName       *args.Text `arg:"fullname"`                     // The first part of the GECOS field.
	RoomNumber     *args.Text `arg:"roomnumber"`                   // Its second part.
	WorkPhone      *args.Text `arg:"workphone"`                    // Its third part.
	HomePhone      *args.Text `arg:"homephone"`                    // Its fourth part.
	Other          *args.Text `arg:"other"`                        // Its last part, the only one that may hold a comma.
	NoLogInit      bool       `arg:"nologinit"`                    // Keep a new user out of lastlog and faillog.
	AllowUIDChange bool       `arg:"allow_uid_change"`             // Allow an existing user's uid to change.
	AllowGIDChange bool       `arg:"allow_gid_change"`             // Allow an existing user's primary group to change.
	Password
	Windows
	_ struct{} `unsupported:"local"`
}

// Plan implements states.State.
func (s Present) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if win32.Is(env.Host) {
		return s.planOnWindows(env)
	}
	u, found, err := accounts.LookupUser(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if s.Home != "" && !path.IsAbs(s.Home) {
		return states.Plan{}, fmt.Errorf("home must be an absolute path, not %q", s.Home)
	}
	groups, err := s.wantedGroups(ctx, env.Host)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !found:
		return s.create(ctx, env, groups)
	}
	return s.update(ctx, env.Host, u, groups)
}

func (s Present) wantedGroups(ctx context.Context, h host.Reader) (groups []accounts.Group, err error) {
	var missing []string
	for i, name := range slices.Concat(s.Groups, s.OptionalGroups) {
		g, found, err := accounts.LookupGroup(ctx, h, name)
		switch {
		case err != nil:
			return nil, err
		case found && !hasGID(groups, g.GID):
			groups = append(groups, g)
		case !found && i < len(s.Groups):
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, host.Absentf("The following group(s) are not present: %s", strings.Join(missing, ","))
	}
	return groups, nil
}

func hasGID(groups []accounts.Group, gid int) bool {
	return slices.ContainsFunc(groups, func(g accounts.Group) bool { return g.GID == gid })
}

// primaryGroup is nil if the arguments leave it open. namesake says that an existing group of the user's name will do.
func (s Present) primaryGroup(ctx context.Context, h host.Reader, namesake bool) (*accounts.Group, error) {
	if s.GID != "" && s.GID != "None" {
		g, err := accounts.ResolveGroup(ctx, h, s.GID)
		return &g, err
	}
	if !namesake && (s.UserGroup == nil || !*s.UserGroup) {
		return nil, nil
	}
	g, found, err := accounts.LookupGroup(ctx, h, s.Name)
	if !found {
		return nil, err
	}
	return &g, nil
}

func (s Present) profile(current accounts.Profile) (_ accounts.Profile, err error) {
	for i, part := range []*args.Text{s.FullName, s.RoomNumber, s.WorkPhone, s.HomePhone, s.Other} {
		if part != nil && err == nil {
			current, err = current.With(i, string(*part))
		}
	}
	return current, err
}

func (s Present) create(ctx context.Context, env states.Env, groups []accounts.Group) (states.Plan, error) {
	h := env.Host
	plan := states.Plan{Comment: "New user " + s.Name + " created", Pending: "User " + s.Name + " set to be added"}
	profile, profileErr := s.profile(accounts.Profile{})
	primary, err := s.primaryGroup(ctx, h, slices.Contains(s.Groups, s.Name))
	if err = errors.Join(profileErr, err); err != nil {
		return plan, err
	}
	add := accounts.AddUser{
		Name: s.Name, UID: s.UID, Group: primary, OwnGroup: s.UserGroup, Home: s.Home, Shell: s.Shell, Gecos: profile.Gecos(),
		Class: s.Class, CreateHome: s.CreateHome, System: s.System, NonUnique: !s.Unique, NoLogInit: s.NoLogInit,
	}
	for _, g := range groups {
		add.Groups = append(add.Groups, g.Name)
	}
	// Salt lists a user as a member of the primary group only beside other groups.
	if len(groups) == 1 && primary != nil && groups[0].GID == primary.GID {
		add.Groups = nil
	}
	added, err := accounts.Predict(ctx, h, add)
	if err != nil {
		return plan, err
	}
	secrets, report, err := s.Password.changes(added.Reader, s.Name, true)
	if err != nil {
		return plan, err
	}
	if !s.CreateHome {
		report.Set("home", "")
	}
	if err := s.addStep(ctx, &plan, h, append([]accounts.Change{add}, secrets...), report); err != nil {
		return plan, err
	}
	if u, _, _ := accounts.LookupUser(ctx, added.Reader, s.Name); s.CreateHome {
		foreseeAlso(plan.Steps[0], makeHome(u))
	}
	group.ExpectMore(env, plan.Steps[0])
	return plan, nil
}

func (s Present) update(ctx context.Context, h host.Reader, u accounts.User, groups []accounts.Group) (states.Plan, error) {
	plan := states.Plan{Comment: "User " + s.Name + " is present and up to date"}
	modify, err := s.modification(ctx, h, u)
	if err != nil {
		return plan, err
	}
	old := u
	u.UID, u.GID, u.Home = *cmp.Or(modify.UID, &u.UID), *cmp.Or(modify.GID, &u.GID), *cmp.Or(modify.Home, &u.Home)
	changes, err := s.memberChanges(h, u, groups)
	if err != nil {
		return plan, err
	}
	if modify != (accounts.ModifyUser{}) {
		modify.Name, modify.NonUnique = s.Name, !s.Unique
		modify.MoveHome = s.PersistHome && modify.Home != nil && files.IsDir(h, old.Home) && !files.Exists(h, u.Home)
		changes = append(changes, modify)
	}
	secrets, report, err := s.Password.changes(h, s.Name, false)
	if err != nil {
		return plan, err
	}
	if changes = append(changes, secrets...); len(changes) > 0 {
		if err := s.addStep(ctx, &plan, h, changes, report); err != nil {
			return plan, err
		}
	}
	if modify.MoveHome {
		foreseeAlso(plan.Steps[0], files.Rename(old.Home, u.Home))
	} else if s.CreateHome && path.IsAbs(u.Home) && !files.Exists(h, u.Home) {
		home := makeHome(u)
		plan.Add(value.MapOf("home", u.Home), home.Apply).Foresee = home.Foresee
	}
	if len(plan.Steps) > 0 {
		plan.Comment, plan.Pending = "Updated user "+s.Name, "The following user attributes are set to be changed:\n"
	}
	for _, step := range plan.Steps {
		for key, v := range step.Changes.All() {
			plan.Pending += value.Str(key) + ": " + value.Str(v) + "\n"
		}
	}
	return plan, nil
}

// modification holds the fields that differ, and no name.
func (s Present) modification(ctx context.Context, h host.Reader, u accounts.User) (m accounts.ModifyUser, err error) {
	const refusal = "Changing %[1]s (%[2]d -> %[3]d) not permitted, set allow_%[1]s_change to True to force this change. " +
		"Note that this will not change file ownership"
	if s.UID != nil && *s.UID != u.UID {
		if m.UID = s.UID; !s.AllowUIDChange {
			return m, fmt.Errorf(refusal, "uid", u.UID, *s.UID)
		}
	}
	if s.GID != strconv.Itoa(u.GID) {
		primary, err := s.primaryGroup(ctx, h, false)
		if err != nil {
			return m, err
		}
		if primary != nil && primary.GID != u.GID {
			if m.GID = &primary.GID; !s.AllowGIDChange {
				return m, fmt.Errorf(refusal, "gid", u.GID, primary.GID)
			}
		}
	}
	if s.Home != "" && path.Clean(s.Home) != path.Clean(u.Home) {
		m.Home = &s.Home
	}
	if s.Shell != "" && s.Shell != u.Shell {
		m.Shell = &s.Shell
	}
	profile, err := s.profile(u.Profile())
	if profile != u.Profile() {
		m.Gecos = new(profile.Gecos())
	}
	return m, err
}

// memberChanges leaves alone the user's primary group and the one of the user's name, as Salt does.
func (s Present) memberChanges(h host.Reader, u accounts.User, wanted []accounts.Group) (changes []accounts.Change, err error) {
	if s.Groups == nil && len(wanted) == 0 {
		return nil, nil
	}
	current, err := accounts.Memberships(h, u.Name)
	for _, g := range wanted {
		if g.GID != u.GID && !hasGID(current, g.GID) && !slices.Contains(g.Members, u.Name) {
			changes = append(changes, accounts.SetMember{Group: g.Name, User: u.Name, Member: true})
		}
	}
	for _, g := range current {
		if s.RemoveGroups && g.GID != u.GID && g.Name != u.Name && !hasGID(wanted, g.GID) {
			changes = append(changes, accounts.SetMember{Group: g.Name, User: u.Name})
		}
	}
	return changes, err
}

// addStep plans the changes. It reports what differs in user.info afterwards, and then report.
func (s Present) addStep(ctx context.Context, plan *states.Plan, h host.Reader, changes []accounts.Change, report *value.Map) error {
	before, err := accounts.UserInfo(ctx, h, s.Name)
	if err != nil {
		return err
	}
	describe := func(ctx context.Context, h host.Reader, complete bool) (*value.Map, error) {
		after, err := accounts.UserInfo(ctx, h, s.Name)
		for key, v := range before.All() {
			if value.Equal(v, after.At(value.Str(key))) {
				after.Delete(key)
			}
		}
		if complete {
			after.Update(report)
		}
		return after, err
	}
	effect, err := accounts.Predict(ctx, h, changes...)
	if err != nil {
		return err
	}
	expected, err := describe(ctx, effect.Reader, true)
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		failure := accounts.Apply(ctx, w, changes...)
		actual, err := describe(ctx, w.Reader, failure == nil)
		return states.Outcome{Changes: actual}, errors.Join(failure, err)
	}).Foresee = effect.Foresee
	return err
}

func makeHome(u accounts.User) files.Change {
	mode := new(fs.FileMode(0o755))
	return files.Sequence(
		files.MkdirAll(path.Dir(path.Clean(u.Home)), files.Attributes{Mode: mode}),
		files.MkdirAll(u.Home, files.Attributes{UID: &u.UID, GID: &u.GID, Mode: mode}))
}

// foreseeAlso adds to a step's forecast what the account tools do to files.
func foreseeAlso(step *states.Step, change files.Change) {
	first := step.Foresee
	step.Foresee = func(h host.Reader) {
		first(h)
		change.Foresee(h)
	}
}
