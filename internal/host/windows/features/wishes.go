package features

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// List is names, given as a list or as text with commas.
type List []string

// DecodeArg implements args.Decoder.
func (l *List) DecodeArg(v value.Value, _ string) error {
	items, isList := value.Sequence(v)
	if !isList {
		items = []value.Value{v}
	}
	for _, item := range items {
		*l = append(*l, strings.FieldsFunc(value.Str(item), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return nil
}

// A Wish is the arguments of one kind of change.
type Wish interface {
	// Job gives the requests that would make it so for some features.
	Job(ctx context.Context, h host.Reader, names []string) (Job, error)
}

// Restarting is the argument that allows a restart.
type Restarting struct {
	Restart bool `arg:"restart"` // If a restart is needed, call the system.reboot function. The state of that name can also resume the run.
}

// RoleAdding holds the arguments that add Server Manager's roles and features.
type RoleAdding struct {
	Recurse bool `arg:"recurse"` // Install all their sub-features too.
	Restarting
	Source  string `arg:"source"`  // Where the features' files are, if the host lacks them.
	Exclude List   `arg:"exclude"` // Features that must not be installed, with their own sub-features.
}

// Job implements Wish.
func (a RoleAdding) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	store := Store{Kind: Role}
	if _, err := store.Find(ctx, h, slices.Concat(names, a.Exclude)); err != nil {
		return nil, err
	}
	all, err := store.List(ctx, h)
	parents := map[string]string{}
	for _, f := range all {
		parents[f.Name] = f.Parent
	}
	isUnder := func(name string, tops []string) bool {
		for name != "" && !win32.Has(tops, name) {
			name = parents[name]
		}
		return name != ""
	}
	add, remove := Request{Store: store, Install: true, Extra: Parameters{"Source": a.Source}, restart: a.Restart}, Request{Store: store}
	for _, f := range all {
		switch excluded := isUnder(f.Name, a.Exclude); {
		case excluded && win32.Has(names, f.Name):
			return nil, fmt.Errorf("%s is both wanted and excluded", f.Name)
		case excluded:
			remove.Features = append(remove.Features, f)
		case win32.Has(names, f.Name) || a.Recurse && isUnder(f.Name, names):
			add.Features = append(add.Features, f)
		}
	}
	return Job{add, remove}, err
}

// RoleRemoving holds the arguments that remove Server Manager's roles and features.
type RoleRemoving struct {
	RemovePayload bool `arg:"remove_payload"` // Delete their files too.
	Restarting
}

// Job implements Wish.
func (r RoleRemoving) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	return r.each(ctx, h, Request{Store: Store{Kind: Role}, Extra: Parameters{"Remove": r.RemovePayload}}, names)
}

// Servicing holds the arguments that all of DISM's changes take.
type Servicing struct {
	Image string `arg:"image"` // The folder of an offline image to change, in place of the running Windows.
	Restarting
}

// Sourcing holds the arguments that say where DISM gets files.
type Sourcing struct {
	Source      string `arg:"source"`       // Where the files are.
	LimitAccess bool   `arg:"limit_access"` // Do not ask Windows Update for them.
}

// Enabling holds the arguments that enable an optional feature.
type Enabling struct {
	Package string `arg:"package"` // The feature's parent package.
	Sourcing
	EnableParent bool `arg:"enable_parent"` // Enable the features that it is part of too.
	Servicing
}

// Job implements Wish.
func (e Enabling) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	extra := Parameters{"Source": e.Source, "LimitAccess": e.LimitAccess, "PackageName": e.Package, "All": e.EnableParent}
	return e.each(ctx, h, Request{Store: Store{Optional, e.Image}, Install: true, Extra: extra}, names)
}

// Disabling holds the arguments that disable an optional feature.
type Disabling struct {
	RemovePayload bool `arg:"remove_payload"` // Delete its files too.
	Servicing
}

// Job implements Wish.
func (d Disabling) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	return d.each(ctx, h, Request{Store: Store{Optional, d.Image}, Extra: Parameters{"Remove": d.RemovePayload}}, names)
}

// CapabilityAdding holds the arguments that install a capability.
type CapabilityAdding struct {
	Sourcing
	Servicing
}

// Job implements Wish.
func (c CapabilityAdding) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	extra := Parameters{"Source": c.Source, "LimitAccess": c.LimitAccess}
	return c.each(ctx, h, Request{Store: Store{Capability, c.Image}, Install: true, Extra: extra}, names)
}

// CapabilityRemoving holds the arguments that remove a capability.
type CapabilityRemoving struct{ Servicing }

// Job implements Wish.
func (c CapabilityRemoving) Job(ctx context.Context, h host.Reader, names []string) (Job, error) {
	return c.each(ctx, h, Request{Store: Store{Capability, c.Image}}, names)
}

// each makes a request for each name, as some cmdlets take only one.
func (r Restarting) each(ctx context.Context, h host.Reader, request Request, names []string) (job Job, err error) {
	found, err := request.Find(ctx, h, names)
	for _, f := range found {
		request.Features, request.restart = []Feature{f}, r.Restart
		job = append(job, request)
	}
	return job, err
}
