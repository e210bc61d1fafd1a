package user

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Windows holds the arguments of user.present that other systems ignore, as they do in Salt.
type Windows struct {
	Description  *args.Text `arg:"win_description"`              // On Windows: what the account is for.
	HomeDrive    *string    `arg:"win_homedrive"`                // On Windows: the drive letter for a home that is a share.
	Profile      *string    `arg:"win_profile"`                  // On Windows: the folder of a roaming profile.
	LogonScript  *string    `arg:"win_logonscript"`              // On Windows: the script to run at logon.
	Disabled     *bool      `arg:"win_account_disabled"`         // On Windows: whether the account is disabled.
	NeverExpires *bool      `arg:"win_password_never_expires"`   // On Windows: exempt the password from ageing, as a service's should be.
	CannotChange *bool      `arg:"win_disallow_change_password"` // On Windows: forbid the user to change the password.
}

func (s Present) planOnWindows(env states.Env) (plan states.Plan, err error) {
	record := passwords.Of(env.Scope, "user", s.Name, string(s.Password.Password))
	from, err := sam.FindUser(env.Host, s.Name)
	if from == nil && err == nil {
		from, err = sam.NewUser(env.Host, s.Name)
	}
	if err != nil {
		return plan, err
	}
	edit, isNew := sam.Edit{From: *from}, from.SID == ""
	edit.To, err = s.over(*from)
	if err == nil {
		edit.Password, err = s.newPassword(env.Host, *from, record)
	}
	if err != nil {
		return plan, err
	}
	changes := edit.To.Settings()
	for key, was := range from.Settings().All() {
		if value.Equal(was, changes.At(value.Str(key))) && (!isNew || key != "name") {
			changes.Delete(key)
		}
	}
	if err := s.groupsOnWindows(env.Host, &edit, changes); err != nil {
		return plan, err
	}
	if edit.Password != nil {
		changes.Set("passwd", redacted)
	}
	plan = states.Plan{Comment: "Updated user " + s.Name, Pending: "User " + s.Name + " set to be updated", Warnings: unixOnly(env.Self.Args)}
	if isNew {
		plan.Comment, plan.Pending = "New user "+s.Name+" created", "User "+s.Name+" set to be added"
	} else if changes.Len() == 0 {
		plan.Comment = "User " + s.Name + " is present and up to date"
		return plan, nil
	}
	plan.Add(changes, func(ctx context.Context, w host.Writer) error {
		if err := edit.Apply(ctx, w); err != nil || edit.Password == nil {
			return err
		}
		return record.Save()
	}).Foresee = edit.Foresee
	return plan, nil
}

func unixOnly(given *value.Map) []string {
	ignored := slices.DeleteFunc(strings.Fields("uid gid shell roomnumber workphone homephone other persist_home date mindays maxdays inactdays warndays"),
		func(name string) bool { return !value.Truthy(given.At(name)) })
	if len(ignored) == 0 {
		return nil
	}
	return []string{"These arguments mean nothing on Windows: " + strings.Join(ignored, ", ")}
}

// over lays the arguments over a user.
func (s Present) over(u sam.User) (sam.User, error) {
	for target, given := range map[*string]*string{&u.FullName: (*string)(s.FullName), &u.Description: (*string)(s.Description)} {
		if given != nil {
			*target = *given
		}
	}
	paths := map[*string]*string{&u.HomeDrive: s.HomeDrive, &u.Profile: s.Windows.Profile, &u.LogonScript: s.LogonScript}
	if s.Home != "" {
		paths[&u.Home] = &s.Home
	}
	for target, given := range paths {
		if given != nil && win32.Fold(*given) != win32.Fold(*target) {
			*target = *given
		}
	}
	u.Flags.Set(sam.Disabled, s.Disabled)
	u.Flags.Set(sam.PasswordNeverExpires, s.NeverExpires)
	u.Flags.Set(sam.CannotChangePassword, s.CannotChange)
	if s.Lock != nil && *s.Lock {
		return u, errors.New("Windows cannot lock a password on request: set win_account_disabled")
	}
	u.Flags.Set(sam.LockedOut, s.Lock)
	const day = 24 * 60 * 60
	switch {
	case s.Expire == nil || *s.Expire == 0:
	case *s.Expire < 0:
		u.Expires = sam.Never
	case *s.Expire > sam.Never/day:
		return u, fmt.Errorf("expire counts days since 1970, and Windows has no day %d", *s.Expire)
	default:
		u.Expires = uint32(*s.Expire) * day
	}
	return u, nil
}

// newPassword is nil if the user's is to stay.
func (s Present) newPassword(h host.Reader, u sam.User, record passwords.Record) (*string, error) {
	password := string(s.Password.Password)
	switch {
	case s.Empty && password != "":
		return nil, errors.New("password and empty_password cannot be used together")
	case password == "" && !s.Empty || !s.Enforce && u.SID != "":
		return nil, nil
	case u.SID == "":
		return &password, nil
	}
	if has, err := u.HasPassword(h, password, record); has || err != nil {
		return nil, err
	}
	return &password, nil
}

func (s Present) groupsOnWindows(h host.Reader, edit *sam.Edit, changes *value.Map) error {
	wanted := slices.Clone(s.Groups)
	for _, name := range s.OptionalGroups {
		if g, err := sam.FindGroup(h, name); err != nil {
			return err
		} else if g != nil {
			wanted = append(wanted, name)
		}
	}
	if s.Groups == nil && len(wanted) == 0 {
		return nil
	}
	if err := edit.SetGroups(h, wanted, s.RemoveGroups); err != nil || len(edit.Join)+len(edit.Leave) == 0 {
		return err
	}
	groups, err := sam.GroupsOf(h, edit.From.SID, wanted...)
	groups = slices.DeleteFunc(append(groups, edit.Join...), func(name string) bool { return slices.Contains(edit.Leave, name) })
	win32.Sort(groups)
	changes.Set("groups", value.ListOf(groups))
	return err
}

func (s Absent) planOnWindows(h host.Reader) (states.Plan, error) {
	u, err := sam.FindUser(h, s.Name)
	if u == nil {
		return states.Plan{Comment: "User " + s.Name + " is not present"}, err
	}
	plan, change := states.Plan{Comment: "Removed user " + s.Name, Pending: "User " + s.Name + " set for removal"}, u.Delete(s.Purge)
	plan.Add(value.MapOf(s.Name, "removed"), change.Apply).Foresee = change.Foresee
	return plan, nil
}
