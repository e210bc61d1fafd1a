package user

import (
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/value"
)

const redacted = "XXX-REDACTED-XXX"

// Password holds the arguments of user.present that only root can check.
type Password struct {
	Password args.Text `arg:"password,secret"`                 // The password's hash, as crypt(3) writes it. On Windows, the password itself.
	Plain    bool      `arg:"hash_password"`                   // The password is clear text, to be hashed with SHA-512.
	Enforce  bool      `arg:"enforce_password" default:"true"` // If False, set the password only while the user has none.
	Empty    bool      `arg:"empty_password"`                  // Let the user in without a password. It overrides password.
	Lock     *bool     `arg:"password_lock"`                   // Lock or unlock the password.
	Date     *int      `arg:"date"`                            // When the password last changed, in days since 1970.
	MinDays  *int      `arg:"mindays"`                         // Days before the password may change again.
	MaxDays  *int      `arg:"maxdays"`                         // Days before the password must change.
	Inactive *int      `arg:"inactdays"`                       // Days from the password's expiry until the account is locked.
	WarnDays *int      `arg:"warndays"`                        // Days of warning before the password expires.
	Expire   *int      `arg:"expire"`                          // When the account expires, in days since 1970 (seconds on FreeBSD); -1 for never.
	Class    string    `arg:"loginclass"`                      // The login class. Only FreeBSD has them.
}

// limit is an ageing argument that was given.
type limit struct {
	argument string
	key      accounts.Limit
	want     *int
}

func (p Password) limits() []limit {
	return slices.DeleteFunc([]limit{
		{"date", accounts.LastChange, p.Date}, {"mindays", accounts.MinDays, p.MinDays}, {"maxdays", accounts.MaxDays, p.MaxDays},
		{"inactdays", accounts.InactDays, p.Inactive}, {"warndays", accounts.WarnDays, p.WarnDays}, {"expire", accounts.Expire, p.Expire},
	}, func(l limit) bool {
		// As in Salt, an expiry of 0 is none given: taken literally it would lock the user out.
		return l.want == nil || l.key == accounts.Expire && *l.want == 0
	})
}

// changes compares the arguments with a user's entry, and describes each difference under
// Salt's key, which for a new user is the argument's name and otherwise shadow.info's.
func (p Password) changes(h host.Reader, name string, isNew bool) ([]accounts.Change, *value.Map, error) {
	limits, hasClass, report := p.limits(), p.Class != "" && h.Platform.Kernel == "FreeBSD", value.NewMap(0)
	if p.Password == "" && !p.Empty && p.Lock == nil && len(limits) == 0 && !hasClass {
		return nil, report, nil
	}
	entry, found, err := accounts.LookupShadow(h, name)
	if err != nil {
		return nil, nil, err
	} else if !found {
		return nil, nil, fmt.Errorf("user %s has no local password entry", name)
	}
	changes, err := p.hashChanges(entry, accounts.LockMark(h.Platform))
	switch {
	case err != nil:
		return nil, nil, err
	case len(changes) > 0 && !isNew:
		report.Set("passwd", redacted)
	case len(changes) > 0 && p.Empty:
		report.Set("password", "")
	case len(changes) > 0:
		report.Set("password", redacted)
	}
	hashChanged := len(changes) > 0
	for _, l := range limits {
		has, exists := entry.Limits[l.key]
		if !exists {
			return nil, nil, fmt.Errorf("%s has no %q for passwords", h.Platform.Kernel, l.argument)
		}
		never := *l.want < 0 && has == 0 && h.Platform.Kernel == "FreeBSD"
		// A new password moves the date, and a new user gets the system's defaults.
		if (has == *l.want || never) && !isNew && (l.key != accounts.LastChange || !hashChanged) {
			continue
		}
		changes = append(changes, accounts.SetLimit{Name: name, Limit: l.key, To: *l.want})
		if isNew {
			report.Set(l.argument, *l.want)
		} else {
			report.Set(string(l.key), *l.want)
		}
	}
	if hasClass && entry.Class != p.Class {
		changes = append(changes, accounts.ModifyUser{Name: name, Class: &p.Class})
		report.Set("loginclass", p.Class)
	}
	return changes, report, nil
}

func (p Password) hashChanges(entry accounts.Shadow, mark string) (changes []accounts.Change, err error) {
	hash, locked := strings.CutPrefix(entry.Hash, mark)
	wanted := string(p.Password)
	var same bool
	switch {
	case p.Empty:
		wanted, same = "", hash == ""
	case wanted == "":
		same = true
	case !p.Enforce && strings.Trim(hash, "!*") != "":
		same, wanted = true, ""
	case p.Plain:
		if same = accounts.PasswordMatches(wanted, hash); !same {
			wanted, err = accounts.HashPassword(wanted, "sha512", "")
		} else {
			wanted = hash
		}
	case entry.Hash == wanted: // It may itself be a mark such as ! or *.
		same, wanted = true, ""
	default:
		same = hash == wanted
	}
	lock := p.Lock != nil && *p.Lock
	// A password that is asked for is meant to work, unless it is also asked to be locked.
	if (wanted != "" || p.Empty) && (!same || locked && !lock) {
		changes = append(changes, accounts.SetHash{Name: entry.Name, Hash: wanted})
		hash, locked = strings.CutPrefix(wanted, mark)
	}
	// Unlocking an account that has no password would let anyone in.
	if p.Lock != nil && lock != locked && (lock || strings.Trim(hash, "!") != "") {
		changes = append(changes, accounts.SetLock{Name: entry.Name, Locked: lock})
	}
	return changes, err
}
