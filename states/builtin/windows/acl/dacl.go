package acl

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Subject holds the arguments that name an object to win_dacl.
type Subject struct {
	Name       string            `arg:"name|path,required"`  // A path, or a key such as HKEY_LOCAL_MACHINE\SOFTWARE\Example.
	ObjectType access.ObjectType `arg:"objectType,required"` // File, Directory or Registry.
}

// Find returns the object.
func (s Subject) Find(ctx context.Context, h host.Reader) (security.Object, error) {
	t := Target{Name: s.Name, Type: "file"}
	if s.ObjectType.Kind().IsKey() {
		t.Type = "registry"
	}
	return t.Find(ctx, h)
}

// plan reports as Salt does: the entries under its keys, and then whatever more says.
func (s Subject) plan(ctx context.Context, h host.Reader, rules security.Rules, more *value.Map) (states.Plan, error) {
	o, err := s.Find(ctx, h)
	if err != nil {
		return states.Plan{}, err
	}
	policy := security.Policy{DACL: rules}
	change, err := security.Plan(h, o, policy)
	if err != nil {
		return states.Plan{}, err
	}
	described := value.NewMap(2)
	added, removed := change.Entries()
	if rules.Inheritance == security.ProtectedCopy {
		added, removed = nil, nil
	}
	for i, entries := range [][]security.Entry{added, removed} {
		var texts []string
		for _, e := range entries {
			texts = append(texts, strings.TrimSpace(access.DACLText(h, o.Kind, e)))
		}
		if texts != nil {
			described.Set([]string{"Added ACEs", "Removed ACEs"}[i], value.ListOf(texts))
		}
	}
	if described.Update(more); described.Len() == 0 {
		described = change.Describe(h)
	}
	p := planner{h: h, Plan: planFor(o, change, described)}
	p.judge(change, policy, true)
	p.Failure = breachError(p.breaches)
	return p.Plan, nil
}

// Present makes sure that an object has an entry. The account's other entries stay.
type Present struct {
	Subject
	access.ACE
}

// Check implements states.Checker.
func (s Present) Check(string) diag.List { return s.Problems(s.ObjectType, true) }

// Plan implements states.State.
func (s Present) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	e, err := s.Entry(env.Host, s.ObjectType)
	if err != nil {
		return states.Plan{}, err
	}
	return s.plan(ctx, env.Host, security.Rules{Present: []security.Entry{e}}, nil)
}

// Absent makes sure that an object does not have an entry. It fails if the entry is inherited.
type Absent struct {
	Subject
	access.ACE
}

// Check implements states.Checker.
func (s Absent) Check(string) diag.List { return s.Problems(s.ObjectType, false) }

// Plan implements states.State.
func (s Absent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	pattern, err := s.Pattern(env.Host, s.ObjectType)
	if err != nil {
		return states.Plan{}, err
	}
	return s.plan(ctx, env.Host, security.Rules{Absent: []security.Pattern{pattern}}, nil)
}

// Inherit makes sure that an object inherits its parent's entries.
type Inherit struct {
	Subject
	Clear bool `arg:"clear_existing_acl|clear"` // When inheritance is switched on, remove the object's own entries.
}

// Plan implements states.State.
func (s Inherit) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	rules, said := security.Rules{Inheritance: security.Enabled}, value.MapOf("Inheritance", "Enabled")
	o, err := s.Find(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	have, err := security.Read(env.Host, o, security.DACLPart)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !s.Clear:
		said.Set("Non-Inherited ACEs", "Left in the DACL")
	case have.DACL != nil && have.DACL.Protected: // Entries that later states add are not cleared again.
		rules.Replace = security.Everything
	}
	return s.plan(ctx, env.Host, rules, said)
}

// Disinherit makes sure that an object inherits no entries.
type Disinherit struct {
	Subject
	Copy bool `arg:"copy_inherited_acl|copy" default:"true"` // If False, the inherited entries are dropped.
}

// Plan implements states.State.
func (s Disinherit) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	rules, said := security.Rules{Inheritance: security.ProtectedDrop}, value.MapOf("Inheritance", "Disabled")
	if s.Copy {
		rules.Inheritance = security.ProtectedCopy
		said.Set("Previously Inherited ACEs", "Copied to the DACL")
	}
	return s.plan(ctx, env.Host, rules, said)
}
