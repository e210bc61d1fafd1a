package sam

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Field is a part of a user, by the level at which NetUserSetInfo sets it alone.
type Field uint32

// The fields.
const (
	NameField        Field = 0
	PasswordField    Field = 1003
	HomeField        Field = 1006
	DescriptionField Field = 1007
	FlagsField       Field = 1008
	LogonScriptField Field = 1009
	FullNameField    Field = 1011
	ExpiresField     Field = 1017
	ProfileField     Field = 1052
	HomeDriveField   Field = 1053
)

// Flags are a user's UF_ bits.
type Flags uint32

// The flags that can be asked for. Only Windows itself locks an account out.
const (
	Disabled             Flags = 0x2
	LockedOut            Flags = 0x10
	CannotChangePassword Flags = 0x40
	PasswordNeverExpires Flags = 0x10000

	expired  Flags = 0x800000 // Written back, it would expire a password that was just set.
	ordinary Flags = 0x201    // UF_SCRIPT, which must be set, and UF_NORMAL_ACCOUNT.
)

// Set turns a flag on or off, unless on is nil.
func (f *Flags) Set(flag Flags, on *bool) {
	if on != nil && *on {
		*f |= flag
	} else if on != nil {
		*f &^= flag
	}
}

// Never is the Expires of an account that does not.
const Never = math.MaxUint32

// User is a local user.
type User struct {
	Name                                  string
	SID                                   security.SID
	FullName, Description                 string
	Home, HomeDrive, Profile, LogonScript string
	Flags                                 Flags
	Expires, LastLogon                    uint32 // In seconds since 1970.
	PasswordExpired                       bool
	PasswordChanged                       time.Time
	BadLogons, Logons                     int
}

// UserNames lists the local users, in order.
func UserNames(h host.Reader) ([]string, error) { return names(h, System.UserNames) }

// FindUser finds a local user by name, English name or SID. It gives nil for none.
func FindUser(h host.Reader, name string) (*User, error) { return find(h, name, System.ReadUser) }

// RequireUser is FindUser for a user that must exist. Otherwise its error is host.IsAbsent.
func RequireUser(h host.Reader, name string) (*User, error) {
	u, err := FindUser(h, name)
	if u == nil && err == nil {
		err = host.Absentf("User '%s' does not exist", name)
	}
	return u, err
}

// NewUser describes a user who is yet to be created, and has no SID.
func NewUser(h host.Reader, name string) (_ *User, err error) {
	name, err = newName(h, name, longestUserName)
	return &User{Name: name, Flags: ordinary, Expires: Never}, err
}

func when(seconds uint32) string {
	if seconds == 0 || seconds == Never {
		return "Never"
	}
	return time.Unix(int64(seconds), 0).Format(time.DateTime)
}

// Settings describes what can be set, under the keys of Salt's user.info.
func (u User) Settings() *value.Map {
	return value.MapOf("name", u.Name, "fullname", u.FullName, "description", u.Description, "home", u.Home, "homedrive", u.HomeDrive,
		"profile", u.Profile, "logonscript", u.LogonScript, "expiration_date", when(u.Expires), "expired", u.PasswordExpired,
		"account_disabled", u.Flags&Disabled != 0, "account_locked", u.Flags&LockedOut != 0,
		"password_never_expires", u.Flags&PasswordNeverExpires != 0, "disallow_change_password", u.Flags&CannotChangePassword != 0)
}

// Info describes the user as Salt's user.info does, where the profile's folder stands in for a home.
func (u User) Info(h host.Reader) (*value.Map, error) {
	profiles := registry.Key{Hive: registry.LocalMachine, Path: `SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList`}
	folder, _, err := profiles.Child(string(u.SID)).Read(h, "ProfileImagePath")
	if err != nil {
		return nil, err
	}
	u.Profile = cmp.Or(u.Profile, folder.Text())
	u.Home = cmp.Or(u.Home, u.Profile)
	groups, err := GroupsOf(h, u.SID)
	info := u.Settings()
	info.Update(value.MapOf("uid", string(u.SID), "gid", "", "passwd", nil, "comment", u.Description, "active", u.Flags&Disabled == 0,
		"groups", value.ListOf(groups), "failed_logon_attempts", u.BadLogons, "successful_logon_attempts", u.Logons,
		"password_changed", u.PasswordChanged.Format(time.DateTime), "last_logon", when(u.LastLogon)))
	return info, err
}

// HasPassword reports whether the user's password is the given one, of which record may know.
// It tries a logon only while none has failed, so that no number of dry runs can lock the user out.
func (u User) HasPassword(h host.Reader, password string, record passwords.Record) (bool, error) {
	const slack = 2 * time.Second // Windows gives the password's age in whole seconds.
	if record.IsSetSince(u.PasswordChanged.Add(-slack)) {
		return true, nil
	}
	system, err := systemOf(h)
	if err != nil || u.BadLogons > 0 || isForeseen(u.SID) {
		return false, err
	}
	return system.IsPassword(u.Name, password)
}

// Edit turns one user into another. From has no SID if the user is new.
type Edit struct {
	From, To User
	Password *string // Nil leaves it. A new user then gets one that nobody knows.
	Expired  *bool   // Whether the password must be changed at the next logon. A new password clears that.
	// Join and Leave name groups.
	Join, Leave []string
}

// SetGroups has the user join groups, which must exist, and with only, leave all others.
func (e *Edit) SetGroups(h host.Reader, groups []string, only bool) error {
	var wanted []string
	for _, name := range groups {
		g, err := RequireGroup(h, name)
		if err != nil {
			return err
		}
		wanted = append(wanted, g.Name)
	}
	current, err := GroupsOf(h, e.From.SID, wanted...)
	for _, name := range slices.Concat(wanted, current) {
		if !win32.Has(current, name) && !win32.Has(e.Join, name) {
			e.Join = append(e.Join, name)
		} else if only && !win32.Has(wanted, name) {
			e.Leave = append(e.Leave, name)
		}
	}
	return err
}

// Apply makes the changes.
func (e Edit) Apply(_ context.Context, w host.Writer) error {
	if e.To.Name != e.From.Name {
		if err := checkName(e.To.Name, longestUserName); err != nil {
			return err
		}
	}
	return change(w, "user", e.From.Name, func(s System) (err error) {
		if e.From.SID == "" {
			// The suffix meets any policy's demand for kinds of character.
			if err := s.AddUser(e.From.Name, *cmp.Or(e.Password, new(rand.Text()+"a1!"))); err != nil {
				return err
			}
			if e.From, err = s.ReadUser(e.From.Name); err != nil {
				return err
			}
		} else if e.Password != nil {
			if err := s.SetUserText(e.From.Name, PasswordField, *e.Password); err != nil {
				return err
			}
		}
		for _, group := range slices.Concat(e.Join, e.Leave) {
			if err := s.SetMember(group, e.From.SID, slices.Contains(e.Join, group)); err != nil {
				return fmt.Errorf("group %s: %w", group, err)
			}
		}
		return e.setFields(s)
	})
}

func (e Edit) setFields(s System) (err error) {
	from, to := e.From, e.To
	if from.Flags != to.Flags {
		err = s.SetUserNumber(from.Name, FlagsField, uint32(to.Flags&^expired))
	}
	if err == nil && from.Expires != to.Expires {
		err = s.SetUserNumber(from.Name, ExpiresField, to.Expires)
	}
	if err == nil && e.Expired != nil {
		err = s.SetPasswordExpired(from.Name, *e.Expired)
	}
	for _, text := range []struct {
		field    Field
		from, to string
	}{
		{FullNameField, from.FullName, to.FullName}, {DescriptionField, from.Description, to.Description}, {HomeField, from.Home, to.Home},
		{HomeDriveField, from.HomeDrive, to.HomeDrive}, {ProfileField, from.Profile, to.Profile},
		{LogonScriptField, from.LogonScript, to.LogonScript}, {NameField, from.Name, to.Name},
	} {
		if err == nil && text.from != text.to {
			err = s.SetUserText(from.Name, text.field, text.to)
		}
	}
	return err
}

// Foresee records, in a dry run, what Apply would have done. All that it looks up was found by the plan.
func (e Edit) Foresee(h host.Reader) {
	if e.From.SID == "" {
		security.ForeseeAccount(h, e.To.Name)
		e.To.SID, _ = security.Lookup(h, `.\`+e.To.Name)
	}
	win32.Foresee(h, e.To.Name, &e.To)
	for _, name := range slices.Concat(e.Join, e.Leave) {
		if g, _ := FindGroup(h, name); g != nil {
			g.SetMembers(g.With(e.To.SID, slices.Contains(e.Join, name))).Foresee(h)
		}
	}
}

// Delete removes the user; with purge, first the profile, which Windows refuses while it is in use.
func (u User) Delete(purge bool) win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return change(w, "user", u.Name, func(s System) error {
				if purge {
					if err := s.DeleteProfile(u.SID); err != nil && !errors.Is(err, fs.ErrNotExist) {
						return fmt.Errorf("deleting the profile, which may be in use: %w", err)
					}
				}
				return s.DeleteUser(u.Name)
			})
		},
		Foresee: func(h host.Reader) {
			groups, _ := GroupsOf(h, u.SID) // A forecast does without groups that it cannot read.
			Edit{From: u, To: u, Leave: groups}.Foresee(h)
			win32.Foresee[User](h, u.Name, nil)
		},
	}
}
