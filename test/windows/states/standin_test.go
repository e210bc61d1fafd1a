package states

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/scm"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/shares"
	"github.com/natron-cm/natron/internal/host/windows/tasks"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ interface {
	command.Runner
	registry.System
	scm.System
	sam.System
	shares.System
	tasks.System
} = (*standIn)(nil)

// named holds objects under names that ignore case.
type named[T any] map[string]*T

func (n named[T]) read(name string) (T, error) {
	if found := n[win32.Fold(name)]; found != nil {
		return *found, nil
	}
	return *new(T), fs.ErrNotExist
}

func (n named[T]) put(name string, object T) { n[win32.Fold(name)] = &object }

func (n named[T]) edit(name string, change func(*T)) error {
	object, err := n.read(name)
	if err == nil {
		change(&object)
		n.put(name, object)
	}
	return err
}

func (n named[T]) remove(name string) error {
	_, err := n.read(name)
	delete(n, win32.Fold(name))
	return err
}

func (n named[T]) names(name func(T) string) (all []string, err error) {
	for _, object := range n {
		all = append(all, name(*object))
	}
	return all, nil
}

type service struct {
	scm.Config
	name     string
	state    scm.State
	password *string
}

type user struct {
	sam.User
	password string
}

type task struct {
	xml string
	tasks.Credentials
}

// standIn is a Russian Windows in memory, named PC, in the domain CORP. It refuses what Microsoft says that Windows does.
type standIn struct {
	keys     map[registry.Key]named[registry.Data]
	services named[service]
	users    named[user]
	groups   named[sam.Group]
	accounts map[security.SID][2]string
	rights   map[security.SID][]string
	shares   named[shares.Share]
	tasks    named[task]
	programs map[string]func(command.Spec) command.Result
	packages func(path string) (map[string]string, error)
	events   []string
}

const domainUser = "S-1-5-21-9-9-9-1105"

func newStandIn() *standIn {
	s := &standIn{
		keys: map[registry.Key]named[registry.Data]{}, services: named[service]{}, users: named[user]{}, groups: named[sam.Group]{},
		rights: map[security.SID][]string{}, shares: named[shares.Share]{}, tasks: named[task]{}, programs: map[string]func(command.Spec) command.Result{},
		accounts: map[security.SID][2]string{
			identity.Administrators: {"BUILTIN", "Администраторы"}, identity.Users: {"BUILTIN", "Пользователи"},
			identity.System: {"NT AUTHORITY", "СИСТЕМА"}, domainUser: {"CORP", "anna"}, "S-1-5-21-9-9-9-1106": {"CORP", "web$"},
		},
	}
	for _, name := range []string{"Администраторы", "Пользователи"} {
		s.groups.put(name, sam.Group{Name: name})
	}
	return s
}

func (s *standIn) note(format string, operands ...any) {
	s.events = append(s.events, fmt.Sprintf(format, operands...))
}

func (s *standIn) Run(_ context.Context, spec command.Spec) (command.Result, error) {
	if _, err := s.LookPath(spec.Argv[0]); err != nil {
		return command.Result{}, err
	}
	result := s.programs[spec.Argv[0]](spec)
	result.Program = spec.Argv[0]
	return result, nil
}

func (s *standIn) LookPath(program string) (string, error) {
	if s.programs[program] == nil {
		return "", exec.ErrNotFound
	}
	return program, nil
}

func (s *standIn) Witness() error { s.note("restart needed"); return nil }

func (s *standIn) PackageProperties(path string) (map[string]string, error) { return s.packages(path) }

func (s *standIn) OpenKey(k registry.Key) error {
	if s.keys[k.Folded()] == nil {
		return fs.ErrNotExist
	}
	return nil
}

func (s *standIn) Subkeys(k registry.Key) (names []string, err error) {
	for each := range s.keys {
		if lineage := each.Lineage(); len(lineage) > 1 && lineage[1] == k.Folded() {
			names = append(names, each.Path[len(lineage[1].Path)+1:])
		}
	}
	slices.Sort(names)
	return names, s.OpenKey(k)
}

func (s *standIn) ValueNames(k registry.Key) ([]string, error) {
	return slices.Sorted(maps.Keys(s.keys[k.Folded()])), s.OpenKey(k)
}

func (s *standIn) ReadValue(k registry.Key, name string) (registry.Data, error) {
	return s.keys[k.Folded()].read(name)
}

func (s *standIn) CreateKey(k registry.Key, _ bool) error {
	for _, each := range k.Lineage() {
		if s.keys[each] == nil {
			s.keys[each] = named[registry.Data]{}
		}
	}
	return nil
}

func (s *standIn) WriteValue(k registry.Key, name string, data registry.Data) error {
	s.keys[k.Folded()].put(name, data)
	return nil
}

func (s *standIn) DeleteValue(k registry.Key, name string) error {
	return s.keys[k.Folded()].remove(name)
}

func (s *standIn) DeleteTree(k registry.Key) ([]registry.Key, error) {
	maps.DeleteFunc(s.keys, func(each registry.Key, _ named[registry.Data]) bool { return each.IsWithin(k) })
	return []registry.Key{k}, nil
}

func (s *standIn) Broadcast() error { s.note("broadcast"); return nil }

func (s *standIn) ServiceNames() (map[string]string, error) {
	names := map[string]string{}
	for _, each := range s.services {
		names[each.name] = each.DisplayName
	}
	return names, nil
}

func (s *standIn) ServiceConfig(name string) (scm.Config, error) {
	found, err := s.services.read(name)
	return found.Config, err
}

// ServiceStatus finishes a change that is under way once it has been seen.
func (s *standIn) ServiceStatus(name string) (status scm.Status, err error) {
	err = s.services.edit(name, func(each *service) {
		switch status.State = each.state; {
		case each.state == scm.StartPending && strings.Contains(each.Command, "crash"), each.state == scm.StopPending:
			each.state = scm.Stopped
		case each.state == scm.StartPending && !strings.Contains(each.Command, "hang"):
			each.state = scm.Running
		}
	})
	return status, err
}

func (s *standIn) ActiveDependents(name string) (names []string, err error) {
	for _, each := range s.services {
		if each.state != scm.Stopped && win32.Has(each.Dependencies, name) {
			names = append(names, each.name)
		}
	}
	return names, nil
}

func (s *standIn) ControlService(name string, control scm.Control) error {
	found, _ := s.services.read(name)
	if dependents, _ := s.ActiveDependents(name); control == scm.Stop && dependents != nil || control == scm.Start && found.Start == scm.Disabled {
		return errors.New("it is disabled, or others need it")
	}
	s.note("%s %s", map[scm.Control]string{scm.Start: "start", scm.Stop: "stop", scm.Continue: "continue"}[control], name)
	return s.services.edit(name, func(each *service) {
		each.state = map[scm.Control]scm.State{scm.Start: scm.StartPending, scm.Stop: scm.StopPending, scm.Continue: scm.Running}[control]
	})
}

func (s *standIn) StoreService(name string, from *scm.Config, to scm.Config, password *string) error {
	if password != nil && (strings.HasSuffix(to.Account, "$") || strings.HasPrefix(to.Account, "NT SERVICE")) {
		return errors.New("a managed or virtual account takes no password")
	} else if from == nil {
		s.services.put(name, service{name: name, state: scm.Stopped})
	}
	return s.services.edit(name, func(each *service) {
		if each.Config = to; password != nil {
			each.password = password
		}
	})
}

func (s *standIn) DeleteService(name string) error { return s.services.remove(name) }

func (s *standIn) ComputerName() string { return "PC" }

func (s *standIn) LookupAccount(h host.Reader, name string) (security.SID, error) {
	for sid, a := range s.accounts {
		if win32.Has([]string{string(sid), a[1], a[0] + `\` + a[1]}, strings.Replace(name, `.\`, `PC\`, 1)) {
			return sid, nil
		}
	}
	return security.Lookup(h, name)
}

func (s *standIn) AccountName(sid security.SID) (domain, name string) {
	return s.accounts[sid][0], s.accounts[sid][1]
}

func (s *standIn) AccountRights(sid security.SID) ([]string, error) {
	if s.rights[sid] == nil {
		return nil, fs.ErrNotExist
	}
	return s.rights[sid], nil
}

func (s *standIn) GrantRight(sid security.SID, right string) error {
	s.rights[sid] = append(s.rights[sid], right)
	return nil
}

func (s *standIn) newAccount(name string) security.SID {
	sid := security.SID(fmt.Sprint("S-1-5-21-1-2-3-", 1000+len(s.accounts)))
	s.accounts[sid] = [2]string{"PC", name}
	return sid
}

func (s *standIn) UserNames() ([]string, error) {
	return s.users.names(func(u user) string { return u.Name })
}

func (s *standIn) ReadUser(name string) (sam.User, error) {
	found, err := s.users.read(name)
	return found.User, err
}

func (s *standIn) AddUser(name, password string) error {
	s.users.put(name, user{sam.User{Name: name, SID: s.newAccount(name), Flags: 0x201, Expires: sam.Never, PasswordChanged: time.Now()}, password})
	return nil
}

func (s *standIn) SetUserText(name string, field sam.Field, text string) error {
	return s.users.edit(name, func(u *user) {
		*map[sam.Field]*string{
			sam.PasswordField: &u.password, sam.FullNameField: &u.FullName, sam.DescriptionField: &u.Description, sam.HomeField: &u.Home,
			sam.HomeDriveField: &u.HomeDrive, sam.ProfileField: &u.Profile, sam.LogonScriptField: &u.LogonScript, sam.NameField: &u.Name,
		}[field] = text
		if field == sam.PasswordField {
			u.PasswordChanged = time.Now()
		}
	})
}

func (s *standIn) SetUserNumber(name string, field sam.Field, number uint32) error {
	return s.users.edit(name, func(u *user) {
		*map[sam.Field]*uint32{sam.FlagsField: (*uint32)(&u.Flags), sam.ExpiresField: &u.Expires}[field] = number
	})
}

func (s *standIn) SetPasswordExpired(name string, expired bool) error {
	return s.users.edit(name, func(u *user) { u.PasswordExpired = expired })
}

func (s *standIn) IsPassword(name, password string) (is bool, err error) {
	err = s.users.edit(name, func(u *user) {
		if is = u.password == password; !is {
			u.BadLogons++
		}
	})
	return is, err
}

func (s *standIn) DeleteUser(name string) error { return s.users.remove(name) }

func (s *standIn) DeleteProfile(sid security.SID) error {
	s.note("delete the profile of %s", s.accounts[sid][1])
	return fs.ErrNotExist
}

func (s *standIn) GroupNames() ([]string, error) {
	return s.groups.names(func(g sam.Group) string { return g.Name })
}

func (s *standIn) ReadGroup(name string) (sam.Group, error) { return s.groups.read(name) }

func (s *standIn) AddGroup(name string) error {
	s.newAccount(name)
	s.groups.put(name, sam.Group{Name: name})
	return nil
}

func (s *standIn) DeleteGroup(name string) error { return s.groups.remove(name) }

func (s *standIn) SetMember(group string, member security.SID, isMember bool) error {
	return s.groups.edit(group, func(g *sam.Group) { g.Members = g.With(member, isMember) })
}

func (s *standIn) ShareNames() ([]string, error) {
	return s.shares.names(func(each shares.Share) string { return each.Name })
}

func (s *standIn) ReadShare(name string) (shares.Share, error) { return s.shares.read(name) }

func (s *standIn) AddShare(share shares.Share) error {
	share.Flags = 0
	s.shares.put(share.Name, share)
	return nil
}

func (s *standIn) ChangeShare(_, to shares.Share) error {
	return s.shares.edit(to.Name, func(each *shares.Share) {
		to.Path = each.Path
		*each = to
	})
}

func (s *standIn) DeleteShare(name string) error { return s.shares.remove(name) }

func (s *standIn) TaskNames(string, bool) ([]string, error) {
	return slices.Collect(maps.Keys(s.tasks)), nil
}

func (s *standIn) TaskXML(path string) (string, error) {
	found, err := s.tasks.read(path)
	return found.xml, err
}

func (s *standIn) TaskStatus(path string) (tasks.Status, error) {
	_, err := s.tasks.read(path)
	return tasks.Status{State: 3, LastRun: 36494, NextRun: 47484.75}, err
}

func (s *standIn) RegisterTask(path, xml string, credentials tasks.Credentials) error {
	s.tasks.put(path, task{xml, credentials})
	return nil
}

func (s *standIn) DeleteTask(path string) error { return s.tasks.remove(path) }

func (s *standIn) SetTaskRunning(path string, running bool) error {
	s.note("task %s running: %v", path, running)
	return nil
}
