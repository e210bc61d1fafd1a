package account

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// UserInfo describes a user. It is empty if there is none of that name.
type UserInfo struct{ Named }

// Call implements call.Query.
func (f UserInfo) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if win32.Is(s.Host) {
		return windowsUserInfo(s.Host, f.Name)
	}
	return accounts.UserInfo(ctx, s.Host, f.Name)
}

// UserGetent describes every user.
type UserGetent struct{}

// Call implements call.Query.
func (UserGetent) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if win32.Is(s.Host) {
		return describeAll(s.Host, sam.UserNames, windowsUserInfo)
	}
	users, err := accounts.Users(ctx, s.Host)
	all := value.NewList()
	for _, u := range users {
		groups, err := accounts.GroupNames(ctx, s.Host, u)
		if err != nil {
			return nil, err
		}
		all.Append(u.Info(s.Host.Platform, groups))
	}
	return all, err
}

// ListUsers lists the names of all users, in order.
type ListUsers struct{}

// Call implements call.Query.
func (ListUsers) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if win32.Is(s.Host) {
		names, err := sam.UserNames(s.Host)
		return value.ListOf(names), err
	}
	users, err := accounts.Users(ctx, s.Host)
	names := make([]string, len(users))
	for i, u := range users {
		names[i] = u.Name
	}
	slices.Sort(names)
	return value.ListOf(names), err
}

// ListGroups lists a user's groups.
type ListGroups struct{ Named }

// Call implements call.Query.
func (f ListGroups) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	info, err := UserInfo(f).Call(ctx, s)
	if err != nil {
		return nil, err
	}
	if groups, found := info.(*value.Map).Get("groups"); found {
		return groups, err
	}
	return value.NewList(), err
}

// PrimaryGroup names a user's primary group.
type PrimaryGroup struct{ Named }

// Call implements call.Query.
func (f PrimaryGroup) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	u, err := accounts.RequireUser(ctx, s.Host, f.Name)
	if err != nil {
		return nil, err
	}
	g, err := accounts.ResolveGroup(ctx, s.Host, fmt.Sprint(u.GID))
	return g.Name, err
}

// UserAdd creates a user.
type UserAdd struct {
	Named
	UID        *int       `arg:"uid"`                       // Numeric id.
	GID        string     `arg:"gid"`                       // The primary group, by name or number.
	Groups     List       `arg:"groups"`                    // Further groups.
	Home       string     `arg:"home"`                      // The home folder.
	Shell      string     `arg:"shell"`                     // The login shell.
	Unique     bool       `arg:"unique" default:"true"`     // Refuse a uid that another user has.
	System     bool       `arg:"system"`                    // Pick the id from the system range.
	FullName   string     `arg:"fullname"`                  // The first part of the GECOS field.
	RoomNumber args.Text  `arg:"roomnumber"`                // Its second part.
	WorkPhone  args.Text  `arg:"workphone"`                 // Its third part.
	HomePhone  args.Text  `arg:"homephone"`                 // Its fourth part.
	Other      string     `arg:"other"`                     // Its last part.
	CreateHome bool       `arg:"createhome" default:"true"` // Create the home folder.
	Class      string     `arg:"loginclass"`                // FreeBSD's login class.
	NoLogInit  bool       `arg:"nologinit"`                 // Keep the user out of lastlog and faillog.
	UserGroup  *bool      `arg:"usergroup"`                 // Without gid: whether to create a group named after the user.
	Password   *args.Text `arg:"password,secret"`           // On Windows: the password, in clear. By default one that nobody knows.
	WindowsProfile
}

// Run implements call.Action.
func (f UserAdd) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	if win32.Is(w.Reader) {
		return f.runOnWindows(ctx, w)
	} else if f.Password != nil || f.WindowsProfile != (WindowsProfile{}) {
		return nil, errors.New("password, description, homedrive, logonscript and profile are only for Windows")
	}
	add := accounts.AddUser{
		Name: f.Name, UID: f.UID, OwnGroup: f.UserGroup, Groups: f.Groups, Home: f.Home, Shell: f.Shell, Class: f.Class,
		Gecos:      accounts.Profile{f.FullName, string(f.RoomNumber), string(f.WorkPhone), string(f.HomePhone), f.Other}.Gecos(),
		CreateHome: f.CreateHome, System: f.System, NonUnique: !f.Unique, NoLogInit: f.NoLogInit,
	}
	if f.GID != "" {
		g, err := accounts.ResolveGroup(ctx, w.Reader, f.GID)
		if err != nil {
			return nil, err
		}
		add.Group = &g
	}
	return apply(ctx, w, add)
}

// UserDelete removes a user.
type UserDelete struct {
	Named
	Remove bool `arg:"remove|purge"` // Delete the home folder and mail too.
	Force  bool `arg:"force"`        // Remove the user even while logged in.
}

// Run implements call.Action.
func (f UserDelete) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.DeleteUser{Name: f.Name, Purge: f.Remove, Force: f.Force})
}

// Rename changes a user's name.
type Rename struct {
	Named
	NewName string `arg:"new_name,required"` // The new name.
}

// Run implements call.Action.
func (f Rename) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.ModifyUser{Name: f.Name, NewName: &f.NewName})
}

// Chuid changes a user's id.
type Chuid struct {
	Named
	UID int `arg:"uid,required"` // The new id.
}

// Run implements call.Action.
func (f Chuid) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.ModifyUser{Name: f.Name, UID: &f.UID})
}

// Chgid changes a user's primary group.
type Chgid struct {
	Named
	GID string `arg:"gid,required"` // The group, by name or number.
}

// Run implements call.Action.
func (f Chgid) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	g, err := accounts.ResolveGroup(ctx, w.Reader, f.GID)
	if err != nil {
		return nil, err
	}
	return apply(ctx, w, accounts.ModifyUser{Name: f.Name, GID: &g.GID})
}

// Chshell changes a user's login shell.
type Chshell struct {
	Named
	Shell string `arg:"shell,required"` // The new shell.
}

// Run implements call.Action.
func (f Chshell) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.ModifyUser{Name: f.Name, Shell: &f.Shell})
}

// Chhome changes a user's home folder.
type Chhome struct {
	Named
	Home    string `arg:"home,required"` // The new folder.
	Persist bool   `arg:"persist"`       // Move the old folder there.
}

// Run implements call.Action.
func (f Chhome) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.ModifyUser{Name: f.Name, Home: &f.Home, MoveHome: f.Persist})
}

// Chgroups sets a user's groups, beside the primary one.
type Chgroups struct {
	Named
	Groups List  `arg:"groups,required"` // The groups.
	Append *bool `arg:"append"`          // Keep the user in other groups too. As in Salt, that is the default only on Windows.
}

// Run implements call.Action.
func (f Chgroups) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	if win32.Is(w.Reader) {
		return editUser(ctx, w, f.Name, func(e *sam.Edit) error { return e.SetGroups(w.Reader, f.Groups, f.Append != nil && !*f.Append) })
	}
	current, err := accounts.Memberships(w.Reader, f.Name)
	if err != nil {
		return nil, err
	}
	var changes []accounts.Change
	for _, name := range f.Groups {
		if !slices.ContainsFunc(current, func(g accounts.Group) bool { return g.Name == name }) {
			changes = append(changes, accounts.SetMember{Group: name, User: f.Name, Member: true})
		}
	}
	for _, g := range current {
		if (f.Append == nil || !*f.Append) && !slices.Contains(f.Groups, g.Name) {
			changes = append(changes, accounts.SetMember{Group: g.Name, User: f.Name})
		}
	}
	return apply(ctx, w, changes...)
}

func (n Named) setProfile(ctx context.Context, w host.Writer, part int, text args.Text) (value.Value, error) {
	u, err := accounts.RequireUser(ctx, w.Reader, n.Name)
	if err != nil {
		return nil, err
	}
	profile, err := u.Profile().With(part, string(text))
	if err != nil {
		return nil, err
	}
	return apply(ctx, w, accounts.ModifyUser{Name: n.Name, Gecos: new(profile.Gecos())})
}

// Chfullname changes a user's full name.
type Chfullname struct {
	Named
	Text args.Text `arg:"fullname,required"` // The new text.
}

// Run implements call.Action.
func (f Chfullname) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	if win32.Is(w.Reader) {
		return UserUpdate{Named: f.Named, FullName: &f.Text}.update(ctx, w)
	}
	return f.setProfile(ctx, w, 0, f.Text)
}

// Chroomnumber changes a user's room number.
type Chroomnumber struct {
	Named
	Text args.Text `arg:"roomnumber,required"` // The new text.
}

// Run implements call.Action.
func (f Chroomnumber) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setProfile(ctx, w, 1, f.Text)
}

// Chworkphone changes a user's work phone.
type Chworkphone struct {
	Named
	Text args.Text `arg:"workphone,required"` // The new text.
}

// Run implements call.Action.
func (f Chworkphone) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setProfile(ctx, w, 2, f.Text)
}

// Chhomephone changes a user's home phone.
type Chhomephone struct {
	Named
	Text args.Text `arg:"homephone,required"` // The new text.
}

// Run implements call.Action.
func (f Chhomephone) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setProfile(ctx, w, 3, f.Text)
}

// Chother changes a user's last GECOS part.
type Chother struct {
	Named
	Text args.Text `arg:"other,required"` // The new text.
}

// Run implements call.Action.
func (f Chother) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setProfile(ctx, w, 4, f.Text)
}
