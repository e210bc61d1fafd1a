package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// A Change is something to do to the accounts: one of this file's structs.
type Change interface {
	// check refuses text that a tool would read as an option, or that would break an account file.
	check() error
}

// AddUser creates a user. What is left unset is the system's to choose.
type AddUser struct {
	Name                      string
	UID                       *int
	Group                     *Group // The primary group.
	OwnGroup                  *bool  // Without Group: whether to create one named after the user.
	Groups                    []string
	Home, Shell, Gecos, Class string
	CreateHome, System        bool
	NonUnique, NoLogInit      bool
}

// ModifyUser changes the fields of a user that are set.
type ModifyUser struct {
	Name                               string
	UID, GID                           *int
	Home, Shell, Gecos, Class, NewName *string
	MoveHome, NonUnique                bool
}

// DeleteUser removes a user.
type DeleteUser struct {
	Name  string
	Purge bool // The home folder and mail too.
	Force bool // Even if logged in.
}

// SetHash sets a user's hashed password. An empty one lets the user in without any.
type SetHash struct{ Name, Hash string }

// SetLock locks or unlocks a user's password.
type SetLock struct {
	Name   string
	Locked bool
}

// SetLimit sets one of a user's Limits.
type SetLimit struct {
	Name  string
	Limit Limit
	To    int
}

// AddGroup creates a group.
type AddGroup struct {
	Name              string
	GID               *int
	System, NonUnique bool
}

// SetGID renumbers a group.
type SetGID struct {
	Name      string
	GID       int
	NonUnique bool
}

// DeleteGroup removes a group.
type DeleteGroup struct{ Name string }

// SetMember puts a user in a group, or takes one out.
type SetMember struct {
	Group, User string
	Member      bool
}

func (c AddUser) check() error {
	return errors.Join(checkNames(c.Name), checkNames(c.Groups...), checkFields(&c.Home, &c.Shell, &c.Gecos, &c.Class))
}

func (c ModifyUser) check() error {
	if c.NewName != nil {
		if err := checkNames(*c.NewName); err != nil {
			return err
		}
	}
	return errors.Join(checkNames(c.Name), checkFields(c.Home, c.Shell, c.Gecos, c.Class))
}

func (c SetHash) check() error {
	if checkFields(&c.Hash) != nil {
		return errors.New("a password hash cannot hold a colon or a line break")
	}
	return checkNames(c.Name)
}

func (c DeleteUser) check() error  { return checkNames(c.Name) }
func (c SetLock) check() error     { return checkNames(c.Name) }
func (c SetLimit) check() error    { return checkNames(c.Name) }
func (c AddGroup) check() error    { return checkNames(c.Name) }
func (c SetGID) check() error      { return checkNames(c.Name) }
func (c DeleteGroup) check() error { return checkNames(c.Name) }
func (c SetMember) check() error   { return checkNames(c.Group, c.User) }

func breaksLine(r rune) bool { return r == ':' || unicode.IsControl(r) }

func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || strings.ContainsAny(name[:1], "-+") || strings.Contains(name, ",") || strings.ContainsFunc(name, breaksLine) {
			return fmt.Errorf("%q cannot be the name of a user or group", name)
		}
	}
	return nil
}

func checkFields(fields ...*string) error {
	for _, field := range fields {
		if field != nil && strings.ContainsFunc(*field, breaksLine) {
			return fmt.Errorf("%q cannot be part of an account: it holds a colon or a control character", *field)
		}
	}
	return nil
}

// MemberChanges turns a group's members from one list into another.
func MemberChanges(group string, from, to []string) (changes []Change) {
	for _, user := range Among(from, to, false) {
		changes = append(changes, SetMember{Group: group, User: user})
	}
	added := map[string]bool{}
	for _, user := range Among(to, from, false) {
		if !added[user] {
			changes, added[user] = append(changes, SetMember{Group: group, User: user, Member: true}), true
		}
	}
	return changes
}

// Among returns those of names that are in others, or those that are not.
func Among(names, others []string, in bool) []string {
	set := make(map[string]bool, len(others))
	for _, name := range others {
		set[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set[name] != in })
}

// A provider gives the commands that make a change with one family of tools.
type provider func(Change) ([]command.Spec, error)

func isFreeBSD(p host.Platform) bool { return p.Kernel == "FreeBSD" }

func providerFor(h host.Reader) (provider, error) {
	switch {
	case isFreeBSD(h.Platform):
		return pw, nil
	case h.Platform.Kernel != "Linux":
		return nil, fmt.Errorf("accounts cannot be managed on %s", h.Platform.Kernel)
	}
	if _, err := h.LookPath("useradd"); err != nil {
		if _, err := h.LookPath("busybox"); err == nil {
			return busybox, nil
		}
	}
	return shadowUtils, nil
}

func commandsFor(h host.Reader, changes []Change) (all []command.Spec, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	commands, err := providerFor(h)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := change.check(); err != nil {
			return nil, err
		}
		specs, err := commands(change)
		if err != nil {
			return nil, err
		}
		all = append(all, specs...)
	}
	return all, nil
}

// Check reports why Apply would refuse the changes without trying any.
func Check(h host.Reader, changes ...Change) error {
	_, err := commandsFor(h, changes)
	return err
}

// Apply makes the changes in order, and stops at the first that fails.
func Apply(ctx context.Context, w host.Writer, changes ...Change) error {
	specs, err := commandsFor(w.Reader, changes)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		if err := w.Do(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}
