// Package acl holds the state types that set who may use an object on Windows: win_acl.managed, and Salt's win_dacl.*.
package acl

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Types lists the state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Managed]("win_acl.managed", "Windows"),
		states.Define[Present]("win_dacl.present", "Windows"),
		states.Define[Absent]("win_dacl.absent", "Windows"),
		states.Define[Inherit]("win_dacl.inherit", "Windows"),
		states.Define[Disinherit]("win_dacl.disinherit", "Windows"),
	}
}

// Target holds the arguments that name a securable object.
type Target struct {
	Name string `arg:"name,required"`                                         // A path, a key such as HKLM\SOFTWARE\Example, or a service's or share's name.
	Type string `arg:"type" choices:"file,registry,registry32,service,share"` // Needed for a service, a share and the registry's 32-bit view. A folder is a file.
}

// kind takes any path for a folder, since only the host knows.
func (t Target) kind() security.Kind {
	switch t.Type {
	case "registry32":
		return security.Key32
	case "service":
		return security.Service
	case "share":
		return security.Share
	}
	if t.Type == "registry" || t.Type == "" && (security.Object{Kind: security.Key, Name: t.Name}).Check() == nil {
		return security.Key
	}
	return security.Folder
}

// Find returns the object. A link in a path is followed, unless a user could have planted it.
func (t Target) Find(ctx context.Context, h host.Reader) (security.Object, error) {
	if o := (security.Object{Kind: t.kind(), Name: t.Name}); !o.Kind.IsPath() {
		return o, o.Check()
	}
	path, err := file.Path(ctx, h, file.ExpandPercent(t.Name))
	if err == nil {
		path, err = files.Resolve(h, path)
	}
	if err != nil {
		return security.Object{}, err
	}
	info, found, err := files.Look(h, path)
	if err == nil && !found {
		err = host.Absentf("there is no file or folder %s", path)
	}
	return info.Securable(path), err
}

// Managed sets the owner, the allow and deny entries and the audit entries of a file, folder, registry key,
// service or share. What it does not mention stays. An entry takes the place of those that the
// account has of that type for the same scope, or for a part of it.
type Managed struct {
	Target
	access.Descriptor
	Recurse bool `arg:"recurse"` // Hold all that is below to it too: each inherits, and owner, group, exact, absent and only_writers apply to each.
}

// Check implements states.Checker.
func (s Managed) Check(string) diag.List {
	problems, kind := s.Problems(s.kind()), s.kind()
	if err := (security.Object{Kind: kind, Name: s.Name}).Check(); err != nil {
		problems = append(problems, diag.Errorf(diag.Pos{}, "%w", err))
	}
	if kind.IsPath() && !strings.ContainsAny(s.Name, `\/%~`) {
		// Its rights would be read as a folder's, and the complaints about them would mislead.
		return diag.List{diag.Errorf(diag.Pos{}, "%q is neither a path nor a registry key", s.Name).WithHelp("add type: service or type: share")}
	}
	if s.Recurse && !kind.IsContainer() {
		problems = append(problems, diag.Errorf(diag.Pos{}, "a %s has nothing below it to recurse into", kind))
	}
	return problems
}

// Plan implements states.State.
func (s Managed) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := s.Find(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	policy, err := s.Policy(env.Host, o.Kind)
	if err != nil {
		return states.Plan{}, err
	}
	top, err := security.Plan(env.Host, o, policy)
	if err != nil {
		return states.Plan{}, err
	}
	p := planner{h: env.Host, Plan: planFor(o, top, top.Describe(env.Host))}
	p.judge(top, policy, true)
	if s.Recurse {
		err = p.below(ctx, top, policy.Below())
	}
	if p.Failure = breachError(p.breaches); len(p.Steps) > 0 {
		p.Comment = "The security of the " + o.String() + " was updated"
	}
	return p.Plan, err
}

func planFor(o security.Object, change security.Change, described *value.Map) states.Plan {
	subject := "The security of the " + o.String()
	plan := states.Plan{Comment: subject + " is in the correct state", Pending: subject + " is set to be changed"}
	if !change.IsZero() {
		plan.Comment = subject + " was updated"
		plan.Add(described, change.Apply).Foresee = change.Foresee
	}
	return plan
}

// planner gathers the steps for a tree of objects, and what no step can put right.
type planner struct {
	states.Plan
	h        host.Reader
	breaches []string
}

// judge notes what will still go against the policy. What is inherited is told of the top object alone.
func (p *planner) judge(c security.Change, policy security.Policy, isTop bool) {
	for _, e := range policy.Breaches(c.Object.Kind, c.After) {
		if isTop || !e.IsInherited() {
			p.breaches = append(p.breaches, c.Object.Name+": "+security.Texts(p.h, c.Object.Kind, []security.Entry{e})[0])
		}
	}
	if policy.OwnerBreaches(c.After) {
		p.breaches = append(p.breaches, c.Object.Name+": the owner, "+security.Name(p.h, c.After.Owner)+", can change its entries")
	}
	if kept := c.After.Unmodelled(); kept != nil && policy.DACL.Replace == security.Everything {
		p.Warnings = append(p.Warnings, c.Object.Name+" keeps entries of other types: "+strings.Join(security.Texts(p.h, c.Object.Kind, kept), " "))
	}
}

func breachError(breaches []string) error {
	const shown = 20
	if breaches == nil {
		return nil
	}
	if len(breaches) > shown {
		breaches = append(breaches[:shown:shown], fmt.Sprintf("and %d more", len(breaches)-shown))
	}
	return fmt.Errorf("What is inherited, conditional or the owner's goes against the state. Change the parent, switch inheritance off, or set the owner:\n- %s",
		strings.Join(breaches, "\n- "))
}

func (p *planner) below(ctx context.Context, parent security.Change, policy security.Policy) error {
	children, err := childrenOf(p.h, parent.Object)
	for _, child := range children {
		if err := ctx.Err(); err != nil {
			return err
		}
		change, err := security.PlanBelow(p.h, parent, child, policy)
		if host.IsAbsent(err) { // It has gone since it was listed.
			continue
		} else if err != nil {
			return err
		}
		if !change.IsZero() {
			p.Add(value.MapOf(child.Name, change.Describe(p.h)), change.Apply).Foresee = change.Foresee
		}
		p.judge(change, policy, false)
		if err := p.below(ctx, change, policy); err != nil {
			return err
		}
	}
	return err
}

// childrenOf leaves out symlinks and junctions.
func childrenOf(h host.Reader, o security.Object) (children []security.Object, err error) {
	switch {
	case o.Kind.IsKey():
		return security.Subkeys(h, o)
	case o.Kind != security.Folder:
		return nil, nil
	}
	entries, err := files.ReadDir(h, o.Name)
	for _, e := range entries {
		if !e.IsLink() {
			children = append(children, e.Securable(filepath.Join(o.Name, e.Name)))
		}
	}
	return children, err
}
