package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// This file holds what the functions do on Windows, and those that only Windows has.

func windowsUserInfo(h host.Reader, name string) (*value.Map, error) {
	u, err := sam.FindUser(h, name)
	if u == nil {
		return value.NewMap(0), err
	}
	return u.Info(h)
}

func windowsGroupInfo(h host.Reader, name string) (*value.Map, error) {
	g, err := sam.FindGroup(h, name)
	if g == nil {
		return value.NewMap(0), err
	}
	return g.Info(h), nil
}

func describeAll(h host.Reader, list func(host.Reader) ([]string, error), info func(host.Reader, string) (*value.Map, error)) (value.Value, error) {
	names, err := list(h)
	all := make([]*value.Map, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		all[i], err = info(h, names[i])
	}
	if err != nil {
		return nil, err
	}
	return value.ListOf(all), nil
}

func editUser(ctx context.Context, w host.Writer, name string, edit func(*sam.Edit) error) (value.Value, error) {
	u, err := sam.RequireUser(w.Reader, name)
	if err != nil {
		return nil, err
	}
	e := sam.Edit{From: *u, To: *u}
	if err := edit(&e); err != nil {
		return nil, err
	}
	return true, e.Apply(ctx, w)
}

// editMembers changes a group's members, given the SIDs of some accounts.
func editMembers(ctx context.Context, w host.Writer, group string, names []string, edit func(sam.Group, []security.SID) []security.SID) (value.Value, error) {
	g, err := sam.RequireGroup(w.Reader, group)
	if err != nil {
		return nil, err
	}
	sids, unknown, err := g.Identify(w.Reader, names)
	if err != nil {
		return nil, err
	} else if len(unknown) > 0 {
		return nil, host.Absentf("there is no account %s", strings.Join(unknown, ", "))
	}
	return true, g.SetMembers(edit(*g, sids)).Apply(ctx, w)
}

// applyOnWindows makes those of the changes for Unix that Windows has too.
func applyOnWindows(ctx context.Context, w host.Writer, change accounts.Change) (value.Value, error) {
	switch c := change.(type) {
	case accounts.AddGroup:
		g, err := sam.NewGroup(w.Reader, c.Name)
		if err != nil {
			return nil, err
		} else if c.GID == nil {
			return true, g.Create().Apply(ctx, w)
		}
	case accounts.DeleteGroup:
		g, err := sam.RequireGroup(w.Reader, c.Name)
		if err != nil {
			return nil, err
		}
		return true, g.Delete().Apply(ctx, w)
	case accounts.SetMember:
		return editMembers(ctx, w, c.Group, []string{c.User}, func(g sam.Group, sids []security.SID) []security.SID { return g.With(sids[0], c.Member) })
	case accounts.DeleteUser:
		u, err := sam.RequireUser(w.Reader, c.Name)
		if err != nil {
			return nil, err
		}
		return true, u.Delete(c.Purge).Apply(ctx, w)
	case accounts.SetHash:
		return UserUpdate{Named: Named{Name: c.Name}, Password: new(args.Text(c.Hash))}.update(ctx, w)
	case accounts.ModifyUser:
		if c.NewName != nil {
			return editUser(ctx, w, c.Name, func(e *sam.Edit) error { e.To.Name = *c.NewName; return nil })
		} else if c.Home != nil && !c.MoveHome {
			return UserUpdate{Named: Named{Name: c.Name}, Home: c.Home}.update(ctx, w)
		}
	}
	return nil, errUnixOnly
}

var errUnixOnly = errors.New("Windows accounts have no such setting; see user.update for those that they have")

// WindowsProfile holds the arguments that describe a user only on Windows.
type WindowsProfile struct {
	Description *args.Text `arg:"description"` // On Windows: what the account is for.
	HomeDrive   *string    `arg:"homedrive"`   // On Windows: the drive letter for a home that is a share.
	LogonScript *string    `arg:"logonscript"` // On Windows: the script to run at logon.
	Profile     *string    `arg:"profile"`     // On Windows: the folder of a roaming profile.
}

// UserUpdate changes the given settings of a Windows user.
type UserUpdate struct {
	Named
	Password *args.Text `arg:"password,secret"` // The password, in clear.
	FullName *args.Text `arg:"fullname"`        // The full name.
	Home     *string    `arg:"home"`            // The home folder.
	WindowsProfile
	Expires      string `arg:"expiration_date"`          // When the account expires, as 2030-12-31 or 2030-12-31 18:00:00, or Never.
	Expired      *bool  `arg:"expired"`                  // Whether the password must be changed at the next logon.
	Disabled     *bool  `arg:"account_disabled"`         // Whether the account is disabled.
	Unlock       bool   `arg:"unlock_account"`           // End a lockout.
	NeverExpires *bool  `arg:"password_never_expires"`   // Exempt the password from ageing.
	CannotChange *bool  `arg:"disallow_change_password"` // Forbid the user to change the password.
}

// Run implements call.Action.
func (f UserUpdate) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if f.Password != nil {
		s.Secrets.Add(string(*f.Password), secret.Marked)
	}
	return f.update(ctx, w)
}

func (f UserUpdate) update(ctx context.Context, w host.Writer) (value.Value, error) {
	return editUser(ctx, w, f.Name, f.lay)
}

func (f UserUpdate) lay(e *sam.Edit) error {
	u := &e.To
	for target, given := range map[*string]*string{
		&u.FullName: (*string)(f.FullName), &u.Description: (*string)(f.Description), &u.Home: f.Home,
		&u.HomeDrive: f.HomeDrive, &u.LogonScript: f.LogonScript, &u.Profile: f.Profile,
	} {
		*target = *cmp.Or(given, target)
	}
	e.Password, e.Expired = (*string)(f.Password), f.Expired
	u.Flags.Set(sam.Disabled, f.Disabled)
	u.Flags.Set(sam.PasswordNeverExpires, f.NeverExpires)
	u.Flags.Set(sam.CannotChangePassword, f.CannotChange)
	if f.Unlock {
		u.Flags &^= sam.LockedOut
	}
	if strings.EqualFold(f.Expires, "never") {
		u.Expires = sam.Never
	} else if f.Expires != "" {
		at, err := time.ParseInLocation(time.DateTime[:min(len(f.Expires), len(time.DateTime))], f.Expires, time.Local)
		if u.Expires = uint32(at.Unix()); err != nil || len(f.Expires) < len(time.DateOnly) || int64(u.Expires) != at.Unix() {
			return fmt.Errorf("expiration_date: %q is not a date such as 2030-12-31", f.Expires)
		}
	}
	return nil
}

func (f UserAdd) runOnWindows(ctx context.Context, w host.Writer) (value.Value, error) {
	if f.UID != nil || f.GID+f.Shell+f.Other+f.Class+string(f.RoomNumber+f.WorkPhone+f.HomePhone) != "" {
		return nil, errUnixOnly
	}
	u, err := sam.NewUser(w.Reader, f.Name)
	if err != nil {
		return nil, err
	}
	e := sam.Edit{From: *u, To: *u}
	update := UserUpdate{Password: f.Password, FullName: new(args.Text(f.FullName)), Home: &f.Home, WindowsProfile: f.WindowsProfile}
	if err := errors.Join(update.lay(&e), e.SetGroups(w.Reader, f.Groups, false)); err != nil {
		return nil, err
	}
	return true, e.Apply(ctx, w)
}

// UserSID gives the SID of a Windows account.
type UserSID struct {
	Name string `arg:"username,required"` // The account.
}

// Call implements call.Query.
func (f UserSID) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	account, err := sam.Resolve(s.Host, f.Name)
	return string(account.SID), err
}

// Membership holds the arguments that name a user and a group.
type Membership struct {
	Named
	Group string `arg:"group,required"` // The group.
}

// AddGroup puts a user in a group.
type AddGroup struct{ Membership }

// Run implements call.Action.
func (f AddGroup) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return AddUser{Named{Name: f.Group}, f.Name}.Run(ctx, s, w)
}

// RemoveGroup takes a user out of a group.
type RemoveGroup struct{ Membership }

// Run implements call.Action.
func (f RemoveGroup) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return DelUser{Named{Name: f.Group}, f.Name}.Run(ctx, s, w)
}

// GroupNames lists the local groups of Windows.
type GroupNames struct{}

// Call implements call.Query.
func (GroupNames) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	names, err := sam.GroupNames(s.Host)
	return value.ListOf(names), err
}
