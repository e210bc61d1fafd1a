// Package windacl holds the functions that read and change Windows' security descriptors: win_acl.* and Salt's win_dacl.*.
package windacl

import (
	"cmp"
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
	"github.com/natron-cm/natron/states/builtin/windows/acl"
)

// Functions lists the functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Describe]("win_acl.get"),
		call.Observer[Get]("win_dacl.get"),
		call.Observer[CheckACE]("win_dacl.check_ace"),
		call.Observer[CheckInheritance]("win_dacl.check_inheritance"),
		call.Changer[AddACE]("win_dacl.add_ace"),
		call.Changer[RemoveACE]("win_dacl.rm_ace"),
		call.Changer[EnableInheritance]("win_dacl.enable_inheritance"),
		call.Changer[DisableInheritance]("win_dacl.disable_inheritance"),
	}
}

// Describe returns the owner, group and entries of a file, folder, registry key, service or share on Windows, and the same in SDDL.
type Describe struct {
	acl.Target
	Audit bool `arg:"audit"` // Add the audit entries, which takes an administrator.
}

// Call implements call.Query.
func (f Describe) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	o, err := f.Find(ctx, s.Host)
	if err != nil {
		return nil, err
	}
	parts := security.OwnerPart | security.GroupPart | security.DACLPart
	if f.Audit {
		parts |= security.SACLPart
	}
	d, err := security.Read(s.Host, o, parts)
	if err != nil {
		return nil, err
	}
	dacl, sacl := d.DACL.SpelledOut(o.Kind), cmp.Or(d.SACL, &security.ACL{})
	answer := value.MapOf("owner", security.Name(s.Host, d.Owner), "group", security.Name(s.Host, d.Group),
		"inherit", o.Kind.Inherits() && !dacl.Protected, "entries", value.ListOf(security.Texts(s.Host, o.Kind, dacl.Entries)), "sddl", d.String())
	if f.Audit {
		answer.Set("audit_inherit", o.Kind.Inherits() && !sacl.Protected)
		answer.Set("audit", value.ListOf(security.Texts(s.Host, o.Kind, sacl.Entries)))
	}
	return answer, nil
}

// entriesOf returns the allow and deny entries of an account, or with no account all of them.
func entriesOf(ctx context.Context, h host.Reader, subject acl.Subject, user string) (security.Kind, []security.Entry, error) {
	o, err := subject.Find(ctx, h)
	var sid security.SID
	if err == nil && user != "" {
		sid, err = security.Lookup(h, user)
	}
	if err != nil {
		return o.Kind, nil, err
	}
	d, err := security.Read(h, o, security.DACLPart)
	return o.Kind, slices.DeleteFunc(slices.Clone(d.DACL.SpelledOut(o.Kind).Entries), func(e security.Entry) bool { return sid != "" && e.SID != sid }), err
}

// Get lists an object's entries.
type Get struct {
	acl.Subject
	User string `arg:"user"` // Only those of this account.
}

// Call implements call.Query.
func (f Get) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	kind, entries, err := entriesOf(ctx, s.Host, f.Subject, f.User)
	texts := value.NewList()
	for _, e := range entries {
		texts.Append(access.DACLText(s.Host, kind, e))
	}
	return value.MapOf("Path", f.Name, "ACLs", texts), err
}

// CheckInheritance reports whether an object has inherited any entry.
type CheckInheritance struct {
	acl.Subject
	User string `arg:"user"` // Only one for this account counts.
}

// Call implements call.Query.
func (f CheckInheritance) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, entries, err := entriesOf(ctx, s.Host, f.Subject, f.User)
	return value.MapOf("result", true, "Inheritance", slices.ContainsFunc(entries, security.Entry.IsInherited), "comment", ""), err
}

// CheckACE reports whether an object has an entry with at least the given permission.
type CheckACE struct {
	acl.Subject
	access.ACE
	Exact bool `arg:"exactPermissionMatch"` // The entry must have no other rights.
}

// Call implements call.Query.
func (f CheckACE) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	pattern, err := f.Pattern(s.Host, f.ObjectType)
	if err != nil {
		return nil, err
	}
	kind, entries, err := entriesOf(ctx, s.Host, f.Subject, "")
	exists := slices.ContainsFunc(entries, func(e security.Entry) bool {
		if !f.Exact {
			e.Mask = kind.Specific(e.Mask) & pattern.Mask
		}
		return pattern.Matches(e, kind)
	})
	return value.MapOf("result", true, "Exists", exists, "comment", ""), err
}

func converge(ctx context.Context, s *call.Scope, w host.Writer, state states.State) (value.Value, error) {
	plan, err := state.Plan(ctx, states.Env{Scope: s})
	changes := value.NewMap(2)
	for _, step := range plan.Steps {
		if err == nil {
			changes.Update(step.Changes)
			_, err = step.Apply(ctx, w)
		}
	}
	return value.MapOf("result", true, "changes", changes, "comment", ""), cmp.Or(err, plan.Failure)
}

// AddACE adds an entry to an object.
type AddACE struct{ acl.Present }

// Run implements call.Action.
func (f AddACE) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, f.Present)
}

// RemoveACE removes those of an account's entries that have whatever else is given.
type RemoveACE struct{ acl.Absent }

// Run implements call.Action.
func (f RemoveACE) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, f.Absent)
}

// EnableInheritance makes an object inherit its parent's entries.
type EnableInheritance struct{ acl.Inherit }

// Run implements call.Action.
func (f EnableInheritance) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, f.Inherit)
}

// DisableInheritance stops an object inheriting its parent's entries.
type DisableInheritance struct{ acl.Disinherit }

// Run implements call.Action.
func (f DisableInheritance) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, f.Disinherit)
}
