// Package sam owns the local users and groups of Windows, which its Security Account Manager keeps,
// and the rights that accounts have. Accounts compare by SID, so no spelling or language matters.
package sam

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// System is the calls for accounts. A user or group that is missing gives fs.ErrNotExist.
type System interface {
	ComputerName() string
	// LookupAccount is security.Lookup.
	LookupAccount(h host.Reader, name string) (security.SID, error)
	// AccountName is in the host's language, and empty if no account has the SID.
	AccountName(sid security.SID) (domain, name string)
	AccountRights(sid security.SID) ([]string, error)
	GrantRight(sid security.SID, right string) error

	UserNames() ([]string, error)
	ReadUser(name string) (User, error)
	AddUser(name, password string) error
	SetUserText(name string, field Field, text string) error
	SetUserNumber(name string, field Field, number uint32) error
	SetPasswordExpired(name string, expired bool) error
	// IsPassword tries to log on, so a wrong password counts towards a lockout.
	IsPassword(name, password string) (bool, error)
	DeleteUser(name string) error
	DeleteProfile(sid security.SID) error

	GroupNames() ([]string, error)
	ReadGroup(name string) (Group, error)
	AddGroup(name string) error
	DeleteGroup(name string) error
	SetMember(group string, member security.SID, isMember bool) error
}

type native struct{}

func systemOf(h host.Reader) (System, error) { return win32.System[System](h, native{}) }

func change(w host.Writer, kind, name string, do func(System) error) error {
	system, err := systemOf(w.Reader)
	if err != nil {
		return err
	}
	defer w.Forget()
	if err := do(system); err != nil {
		return fmt.Errorf("%s %s: %w", kind, name, err)
	}
	return nil
}

// Account is a user or group of this host or of a domain.
type Account struct {
	SID          security.SID
	Domain, Name string // In the host's language. The name of an account that is gone is its SID.
	IsLocal      bool
}

func (a Account) String() string { return strings.TrimPrefix(a.Domain+`\`+a.Name, `\`) }

// isForeseen reports whether a SID stands in for an account that a dry run would have made.
func isForeseen(sid security.SID) bool { return strings.HasPrefix(string(sid), "S-1-0-") }

// Resolve finds an account as security.Lookup does. The error for an unknown one is host.IsAbsent.
func Resolve(h host.Reader, name string) (Account, error) {
	system, err := systemOf(h)
	if err != nil {
		return Account{}, err
	}
	sid, err := system.LookupAccount(h, name)
	if err != nil {
		return Account{}, err
	}
	return describe(h, system, sid), nil
}

func describe(h host.Reader, system System, sid security.SID) Account {
	a := Account{SID: sid}
	if a.Domain, a.Name = system.AccountName(sid); a.Name == "" {
		a.Name = security.Name(h, sid)
	}
	a.IsLocal = isForeseen(sid) || strings.HasPrefix(string(sid), "S-1-5-32-") || win32.Fold(a.Domain) == win32.Fold(system.ComputerName())
	return a
}

// HasRight reports whether a right such as SeServiceLogonRight is given to the account itself, and not just to a group of its.
func (a Account) HasRight(h host.Reader, right string) (bool, error) {
	system, err := systemOf(h)
	if _, foreseen := win32.Foreseen[granted](h, string(a.SID)+right); err != nil || foreseen || isForeseen(a.SID) {
		return foreseen, err
	}
	rights, err := system.AccountRights(a.SID)
	if errors.Is(err, fs.ErrNotExist) { // That is the answer for no rights at all.
		return false, nil
	}
	return win32.Has(rights, right), err
}

type granted struct{}

// Grant gives the account a right.
func (a Account) Grant(w host.Writer, right string) error {
	return change(w, "granting "+right+" to", a.String(), func(s System) error { return s.GrantRight(a.SID, right) })
}

// ForeseeGrant records, in a dry run, what Grant would have done.
func (a Account) ForeseeGrant(h host.Reader, right string) {
	win32.Foresee(h, string(a.SID)+right, &granted{})
}

// find reads a local user or group by its own name, or else by whatever Resolve takes. It gives nil for none.
func find[T any](h host.Reader, name string, read func(System, string) (T, error)) (*T, error) {
	system, err := systemOf(h)
	if err != nil {
		return nil, err
	}
	named := func(name string) (*T, error) {
		isPlain := checkName(name, longestGroupName) == nil
		if foreseen, ok := win32.Foreseen[T](h, name); ok || !isPlain {
			return foreseen, nil
		}
		found, err := read(system, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the account %s: %w", name, err)
		}
		return &found, nil
	}
	if found, err := named(name); found != nil || err != nil {
		return found, err
	}
	// Qualified, a plain name goes to no domain controller.
	if _, isBuiltIn := identity.BuiltIn(name); !isBuiltIn && !isSID(name) && !strings.Contains(name, `\`) {
		name = `.\` + name
	}
	account, err := Resolve(h, name)
	if err == nil && account.IsLocal {
		return named(account.Name)
	} else if host.IsAbsent(err) {
		err = nil
	}
	return nil, err
}

func isSID(text string) bool {
	_, err := identity.ParseSID(text)
	return err == nil
}

const longestUserName, longestGroupName = 20, 256

// checkName follows the rules that NetUserAdd documents.
func checkName(name string, longest int) error {
	switch {
	case name == "" || isSID(name) || strings.HasSuffix(name, ".") || strings.ContainsAny(name, `"/\[]:|<>+=;?*,`) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q cannot be the name of a local account", name)
	case len(utf16.Encode([]rune(name))) > longest:
		return fmt.Errorf("the name %q is longer than the %d characters that Windows allows", name, longest)
	}
	return nil
}

// newName gives the name of an account to create.
func newName(h host.Reader, name string, longest int) (string, error) {
	system, err := systemOf(h)
	if err != nil {
		return "", err
	}
	if domain, short, ok := strings.Cut(name, `\`); ok && (domain == "." || win32.Fold(domain) == win32.Fold(system.ComputerName())) {
		name = short
	}
	return name, checkName(name, longest)
}

func names(h host.Reader, list func(System) ([]string, error)) ([]string, error) {
	system, err := systemOf(h)
	if err != nil {
		return nil, err
	}
	all, err := list(system)
	win32.Sort(all)
	return all, err
}
