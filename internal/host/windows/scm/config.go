package scm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

func nameOf(number uint32, names ...string) string {
	if number < uint32(len(names)) {
		return names[number]
	}
	return strconv.Itoa(int(number))
}

// decodeName sets a number from its name, in any case.
func decodeName[T ~uint32](target *T, v value.Value, numbers map[string]T, choices string) error {
	number, ok := numbers[strings.ToLower(value.Str(v))]
	if *target = number; !ok {
		return fmt.Errorf("want %s, not %s", choices, value.Repr(v))
	}
	return nil
}

// StartType says when a service starts.
type StartType uint32

// The start types, after two that only drivers have.
const (
	Auto StartType = iota + 2
	Manual
	Disabled
)

func (t StartType) String() string {
	return nameOf(uint32(t), "Boot", "System", "Auto", "Manual", "Disabled")
}

// DecodeArg implements args.Decoder.
func (t *StartType) DecodeArg(v value.Value, _ string) error {
	return decodeName(t, v, map[string]StartType{"boot": 0, "system": 1, "auto": Auto, "manual": Manual, "disabled": Disabled},
		"auto, manual, disabled, boot or system")
}

// ErrorControl says what a failure to start does to the boot.
type ErrorControl uint32

func (e ErrorControl) String() string {
	return nameOf(uint32(e), "Ignore", "Normal", "Severe", "Critical")
}

// DecodeArg implements args.Decoder.
func (e *ErrorControl) DecodeArg(v value.Value, _ string) error {
	return decodeName(e, v, map[string]ErrorControl{"ignore": 0, "normal": 1, "severe": 2, "critical": 3}, "ignore, normal, severe or critical")
}

// Type is the bits that say what runs a service.
type Type uint32

const (
	ownProcess    Type = 0x10
	sharedProcess Type = 0x20
	interactive   Type = 0x100
)

// DecodeArg implements args.Decoder.
func (t *Type) DecodeArg(v value.Value, _ string) error {
	return decodeName(t, v, map[string]Type{"kernel": 1, "filesystem": 2, "own": ownProcess, "shared": sharedProcess}, "own, shared, kernel or filesystem")
}

// IsDriver reports whether the kernel loads it.
func (t Type) IsDriver() bool { return t&(ownProcess|sharedProcess) == 0 }

// bitNames lists the names of the bits that are set, from the lowest.
func bitNames(bits uint32, names ...string) *value.List {
	set := value.NewList()
	for i, name := range names {
		if bits>>i&1 == 1 && name != "" {
			set.Append(name)
		}
	}
	return set
}

// Config is a service's configuration, but for its password.
type Config struct {
	Type                     Type
	Start                    StartType
	Delayed                  bool
	ErrorControl             ErrorControl
	Command, Group, Account  string
	DisplayName, Description string
	Dependencies             []string
}

// Info describes it under the keys of Salt's service.info.
func (c Config) Info() *value.Map {
	return value.MapOf("BinaryPath", c.Command, "LoadOrderGroup", c.Group, "Dependencies", value.ListOf(c.Dependencies),
		"ServiceAccount", c.Account, "DisplayName", c.DisplayName, "Description", c.Description, "StartTypeDelayed", c.Delayed,
		"ServiceType", bitNames(uint32(c.Type), "Kernel Driver", "File System Driver", "Adapter Driver", "Recognizer Driver",
			"Win32 Own Process", "Win32 Share Process", "", "", "Interactive"),
		"StartType", c.Start.String(), "ErrorControl", c.ErrorControl.String())
}

// Info describes it under the keys of Salt's service.info.
func (s Status) Info() *value.Map {
	return value.MapOf("Status", s.State.String(), "Status_ExitCode", int(s.ExitCode), "Status_ServiceCode", int(s.ServiceCode),
		"Status_CheckPoint", int(s.CheckPoint), "Status_WaitHint", int(s.WaitHint),
		"ControlsAccepted", bitNames(s.Controls, "Stop", "Pause/Continue", "Shutdown", "Change Parameters", "Netbind Change",
			"Hardware Profile Change", "Power Event", "Session Change", "Pre-Shutdown"))
}

// Definition holds the arguments that describe a service. What is not given is left as it is.
type Definition struct {
	Name         string        `arg:"name,required"`           // The service's name, and not its display name.
	Program      string        `arg:"bin_path"`                // The full path of its program, which is quoted for you. A new service needs it.
	Arguments    *args.Text    `arg:"exe_args"`                // The rest of its command line. With bin_path, none if unset.
	DisplayName  *args.Text    `arg:"display_name"`            // The name that people see. A new service's is its name.
	Description  *args.Text    `arg:"description"`             // What it is for.
	Type         *Type         `arg:"service_type"`            // own (a new service's), shared, kernel or filesystem.
	Start        *StartType    `arg:"start_type"`              // auto, manual (a new service's) or disabled; for a driver also boot or system.
	Delayed      *bool         `arg:"start_delayed"`           // With auto: start it a while after the others.
	ErrorControl *ErrorControl `arg:"error_control"`           // ignore, normal (a new service's), severe or critical.
	Group        *string       `arg:"load_order_group"`        // The group that it starts with.
	Dependencies []string      `arg:"dependencies"`            // All the services, and +groups, that must start before it.
	Account      string        `arg:"account_name"`            // LocalSystem (a new service's), LocalService, NetworkService, NT SERVICE\name, or a user, who gets the right to log on as a service.
	Password     *args.Text    `arg:"account_password,secret"` // The user's password. Built-in, virtual and managed accounts have none.
	Interactive  *bool         `arg:"run_interactive"`         // Let it use the desktop of session 0. Only for LocalSystem.
}

func take[T any](target, given *T) {
	if given != nil {
		*target = *given
	}
}

// splitCommand parts a command line into its program and the rest.
func splitCommand(line string) (program, rest string, quoted bool) {
	if inner, quoted := strings.CutPrefix(line, `"`); quoted {
		program, rest, _ = strings.Cut(inner, `"`)
		return program, strings.TrimSpace(rest), true
	}
	for i := range line {
		if end := i + len(".exe "); end <= len(line)+1 && strings.EqualFold((line + " ")[i:end], ".exe ") {
			return line[:end-1], strings.TrimSpace(line[end-1:]), false
		}
	}
	program, rest, _ = strings.Cut(line, " ")
	return program, strings.TrimSpace(rest), false
}

// command keeps a line that means what is wanted. One whose program has a space and no quotes does not:
// Windows would first try C:\Program.exe.
func (d Definition) command(c Config) (string, error) {
	if d.Program == "" && d.Arguments == nil {
		return c.Command, nil
	} else if c.Type.IsDriver() {
		if d.Arguments != nil && (*d.Arguments != "" || d.Program == "") {
			return "", errors.New("a driver takes no exe_args")
		}
		return d.Program, nil
	}
	has, hasRest, quoted := splitCommand(c.Command)
	program, rest := has, ""
	if d.Program != "" {
		program = strings.ReplaceAll(strings.Trim(d.Program, `"'`), "/", `\`)
	}
	take(&rest, (*string)(d.Arguments))
	switch rest = strings.TrimSpace(rest); {
	case strings.Contains(program, `"`):
		return "", errors.New("bin_path is the program alone: its arguments go in exe_args")
	case win32.Fold(has) == win32.Fold(program) && hasRest == rest && (quoted || !strings.Contains(has, " ")):
		return c.Command, nil
	}
	return strings.TrimSpace(`"` + program + `" ` + rest), nil
}

func sameNames(a, b []string) bool {
	return !slices.ContainsFunc(slices.Concat(a, b), func(name string) bool { return !win32.Has(a, name) || !win32.Has(b, name) })
}

// over lays the arguments, but for the account, over a configuration.
func (d Definition) over(c Config) (_ Config, err error) {
	isInteractive := c.Type&interactive != 0
	take(&isInteractive, d.Interactive)
	take(&c.Type, d.Type)
	if c.Type &^= interactive; isInteractive {
		c.Type |= interactive
	}
	take(&c.DisplayName, (*string)(d.DisplayName))
	take(&c.Description, (*string)(d.Description))
	take(&c.Start, d.Start)
	take(&c.ErrorControl, d.ErrorControl)
	take(&c.Group, d.Group)
	c.Delayed = c.Delayed && c.Start == Auto
	if take(&c.Delayed, d.Delayed); c.Delayed && c.Start != Auto {
		return c, errors.New(`start_delayed requires start_type "auto"`)
	}
	if slices.Contains(d.Dependencies, "") {
		return c, errors.New("a dependency has no name")
	} else if d.Dependencies != nil && !sameNames(c.Dependencies, d.Dependencies) {
		c.Dependencies = d.Dependencies
	}
	c.Command, err = d.command(c)
	return c, err
}

// Compare works out what would make the service so. Its changes are old and new, under the keys of service.info.
func (d Definition) Compare(s *call.Scope, h host.Reader) (u win32.Update, err error) {
	var password string
	take(&password, (*string)(d.Password))
	service, record := Service{Name: d.Name}, passwords.Of(s, "service", d.Name, password)
	from, err := service.Config(h)
	to := Config{Type: ownProcess, Start: Manual, ErrorControl: 1, DisplayName: d.Name, Account: localSystem}
	if take(&to, from); err != nil {
		return u, err
	} else if from == nil && d.Program == "" {
		return u, host.Absentf("service %s does not exist, and bin_path is needed to create it", d.Name)
	}
	if to, err = d.over(to); err != nil {
		return u, err
	}
	login, err := d.login(h, to.Account)
	if err != nil {
		return u, err
	} else if password != "" && to.Type.IsDriver() {
		return u, errors.New("a driver takes no account_password")
	} else if password != "" && !login.takesPassword {
		return u, fmt.Errorf("%s has no password: leave out account_password, or name a user in account_name", login.name)
	}
	isOtherAccount := to.Account != login.name
	to.Account = login.name
	u.IsNew, u.Changes = from == nil, differences(from, to)
	var toSet *string
	switch {
	case login.takesPassword && d.Password != nil && (u.IsNew || isOtherAccount || password != "" && !record.IsSet()):
		toSet = &password
		u.Changes.Set("Password", secret.Mask)
	case isOtherAccount && !login.isManaged:
		toSet = new("")
	}
	if login.lacksRight {
		u.Changes.Set("Granted", logonRight)
	}
	u.Foresee = func(h host.Reader) {
		if from == nil {
			security.ForeseeNew(h, security.Object{Kind: security.Service, Name: d.Name})
		}
		login.foresee(h)
		win32.Foresee(h, d.Name, &to)
	}
	u.Apply = func(_ context.Context, w host.Writer) error {
		if err := login.grant(w); err != nil {
			return err
		}
		if err := service.store(w, from, to, toSet); err != nil || toSet == nil {
			return err
		}
		return record.Save()
	}
	return u, nil
}

func differences(from *Config, to Config) *value.Map {
	changes, before := value.NewMap(0), value.NewMap(0)
	if from != nil {
		before = from.Info()
	}
	for key, now := range to.Info().All() {
		if was, _ := before.Get(key); !value.Equal(was, now) && (from != nil || value.Truthy(now)) {
			changes.Set(key, value.MapOf("old", was, "new", now))
		}
	}
	return changes
}

func (s Service) store(w host.Writer, from *Config, to Config, password *string) error {
	system, err := s.system(w.Reader)
	if err != nil {
		return err
	}
	return s.blame(system.StoreService(s.Name, from, to, password))
}

// SetStart changes when the service starts. One that is already automatic stays delayed, if it is.
func (s Service) SetStart(w host.Writer, start StartType) error {
	from, err := s.RequireConfig(w.Reader)
	if err != nil {
		return err
	}
	to, err := Definition{Start: &start}.over(*from)
	if err != nil {
		return err
	}
	return s.store(w, from, to, nil)
}
