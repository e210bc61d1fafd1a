// Package features owns the parts of Windows that can be added and removed: Server Manager's roles and
// features, and the optional features and capabilities of DISM.
//
// Windows has no plain call for the first, so all go through its cmdlets. The scripts are constant:
// they take their arguments as JSON from a variable, and answer in JSON.
package features

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/windows/reboot"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Kind is a family of features.
type Kind string

// The kinds.
const (
	Role       Kind = "role or feature"
	Optional   Kind = "feature"
	Capability Kind = "capability"
)

type cmdlets struct{ list, add, remove string }

func (k Kind) cmdlets() cmdlets {
	switch k {
	case Role:
		return cmdlets{
			`Get-WindowsFeature @given | ForEach-Object { @{Name = $_.Name; DisplayName = $_.DisplayName; State = "$($_.InstallState)"; Parent = "$($_.Parent)"} }`,
			"Install-WindowsFeature", "Uninstall-WindowsFeature"}
	case Optional:
		return cmdlets{
			`Get-WindowsOptionalFeature @given | ForEach-Object { @{Name = $_.FeatureName; State = "$($_.State)"} }`,
			"Enable-WindowsOptionalFeature", "Disable-WindowsOptionalFeature"}
	}
	return cmdlets{
		`Get-WindowsCapability @given | ForEach-Object { @{Name = $_.Name; State = "$($_.State)"} }`,
		"Add-WindowsCapability", "Remove-WindowsCapability"}
}

// Parameters are those of a cmdlet: each a string, a list of strings, or a switch.
type Parameters map[string]any

// script leaves out the parameters that are empty or off, and prints the pipeline's objects as a JSON list.
func script(pipeline string, parameters Parameters) (command.Spec, error) {
	encoded, err := json.Marshal(parameters)
	spec := powershell.Command("powershell", `$ErrorActionPreference = 'Stop'; $WarningPreference = $ProgressPreference = 'SilentlyContinue'
$given = @{}
(ConvertFrom-Json $env:NATRON_PARAMETERS).PSObject.Properties | Where-Object { $_.Value } | ForEach-Object { $given[$_.Name] = $_.Value }
ConvertTo-Json -Compress -InputObject @(`+pipeline+`)`)
	spec.Env = append(spec.Env, "NATRON_PARAMETERS="+string(encoded))
	return spec, err
}

func ask[T any](ctx context.Context, h host.Reader, pipeline string, parameters Parameters) (answer []T, err error) {
	if !win32.Is(h) {
		return nil, win32.ErrNotWindows
	}
	spec, err := script(pipeline, parameters)
	if err != nil {
		return nil, err
	}
	out, err := h.Output(ctx, spec)
	if err != nil {
		return nil, err
	}
	out = strings.TrimSpace(out) // A cmdlet may print lines of its own first.
	if err := json.Unmarshal([]byte(strings.TrimPrefix(out[strings.LastIndexByte(out, '\n')+1:], "\ufeff")), &answer); err != nil {
		return nil, fmt.Errorf("reading PowerShell's answer: %w", err)
	}
	return answer, nil
}

// Feature is one that a Store has.
type Feature struct {
	Name, DisplayName, Parent string
	State                     string // The name of an enumeration's member, which is in no language.
}

// Installed reports whether the feature is there, or will be after a restart.
func (f Feature) Installed() bool {
	return slices.Contains([]string{"Installed", "InstallPending", "Enabled", "EnablePending"}, f.State)
}

// Store holds the features of one kind, of the running Windows or of an image's folder.
type Store struct {
	Kind  Kind
	Image string
}

func (s Store) parameters() Parameters {
	return Parameters{"Online": s.Kind != Role && s.Image == "", "Path": s.Image}
}

func (s Store) key(name string) string { return string(s.Kind) + "|" + s.Image + "|" + name }

type listings struct {
	sync.Mutex
	of map[Store][]Feature
}

// List gives every feature, installed or not. It asks once, and again only after a program has run that may have changed them.
func (s Store) List(ctx context.Context, h host.Reader) ([]Feature, error) {
	known, err := host.Cached(h, func() (*listings, error) { return &listings{of: map[Store][]Feature{}}, nil })
	known.Lock()
	defer known.Unlock()
	if known.of[s] == nil {
		known.of[s], err = ask[Feature](ctx, h, s.Kind.cmdlets().list, s.parameters())
	}
	all := slices.Clone(known.of[s])
	for i, f := range all {
		if foreseen, ok := win32.Foreseen[Feature](h, s.key(f.Name)); ok {
			all[i] = *foreseen
		}
	}
	return all, err
}

// Find looks features up by their whole names, so that a slip or a wildcard changes nothing.
func (s Store) Find(ctx context.Context, h host.Reader, names []string) (found []Feature, err error) {
	all, err := s.List(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(f Feature) bool { return win32.Fold(f.Name) == win32.Fold(name) })
		if at < 0 {
			return nil, fmt.Errorf("this Windows has no %s named %q", s.Kind, name)
		}
		found = append(found, all[at])
	}
	return found, nil
}

// Request asks for features to be added or removed.
type Request struct {
	Store
	Install  bool
	Features []Feature
	Extra    Parameters
	restart  bool
}

// Names lists the names of features.
func Names(all []Feature) (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

// apply never restarts the host. It reports whether that is needed, and records so for system.reboot.
func (r Request) apply(ctx context.Context, w host.Writer) (restartNeeded bool, err error) {
	if len(r.Features) == 0 {
		return false, nil
	}
	cmdlet, parameters := r.Kind.cmdlets().remove, r.parameters()
	if r.Install {
		cmdlet = r.Kind.cmdlets().add
	}
	for name, v := range r.Extra {
		parameters[name] = v
	}
	switch r.Kind {
	case Role:
		parameters["Name"], parameters["IncludeManagementTools"] = Names(r.Features), r.Install
	case Optional:
		parameters["FeatureName"], parameters["NoRestart"] = Names(r.Features), true
	case Capability:
		parameters["Name"] = r.Features[0].Name
	}
	defer w.Forget()
	answers, err := ask[struct{ Success, RestartNeeded, ExitCode string }](ctx, w.Reader, cmdlet+
		` @given | ForEach-Object { @{Success = "$($_.Success)"; RestartNeeded = "$($_.RestartNeeded)"; ExitCode = "$($_.ExitCode)"} }`, parameters)
	for _, answer := range answers {
		restartNeeded = restartNeeded || answer.RestartNeeded == "Yes" || answer.RestartNeeded == "True"
		if answer.Success == "False" {
			err = fmt.Errorf("%s failed: %s", cmdlet, answer.ExitCode)
		}
	}
	if restartNeeded && err == nil {
		err = reboot.Note(w)
	}
	return restartNeeded, err
}
