package security

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Change is what a policy would do to an object. Apply and Foresee fit a state's step:
//
//	plan.Add(change.Describe(h), change.Apply).Foresee = change.Foresee
type Change struct {
	Object        Object
	Before, After Descriptor
	policy        Policy
}

// Plan compares an object with a policy.
func Plan(h host.Reader, o Object, p Policy) (Change, error) {
	return p.plan(o, func(o Object, parts Parts) (Descriptor, error) { return Read(h, o, parts) })
}

// PlanNew is Plan for an object that an earlier step of the same plan makes.
func PlanNew(h host.Reader, o Object, p Policy) (Change, error) {
	return p.plan(o, func(asked Object, parts Parts) (Descriptor, error) {
		if asked != o {
			return nearest(h, asked, parts)
		}
		parent, found := o.Parent()
		if !found {
			return Descriptor{DACL: &ACL{}}, nil
		}
		above, err := nearest(h, parent, parts)
		return Descriptor{DACL: &ACL{}}.InheritingFrom(above, o.Kind), err
	})
}

// nearest reads a container, or works out what it would inherit if it were made.
func nearest(h host.Reader, o Object, parts Parts) (Descriptor, error) {
	d, err := Read(h, o, parts)
	if parent, found := o.Parent(); found && host.IsAbsent(err) {
		above, err := nearest(h, parent, parts)
		return Descriptor{}.InheritingFrom(above, o.Kind), err
	}
	return d, err
}

// PlanBelow is Plan for a child of the object that parent changes. What Windows itself will pass down
// when that change is made is no difference.
func PlanBelow(h host.Reader, parent Change, o Object, p Policy) (Change, error) {
	have, err := Read(h, o, p.Parts()|OwnerPart|GroupPart)
	after := p.Apply(o.Kind, have, parent.After)
	if have.InheritingFrom(parent.After, o.Kind).Differing(after) == 0 &&
		p.Apply(o.Kind, have, parent.Before).Differing(have) == 0 {
		return Change{o, have, after, Policy{}}, err
	}
	return Change{o, have, after, p}, err
}

func (p Policy) plan(o Object, read func(Object, Parts) (Descriptor, error)) (Change, error) {
	parts := p.Parts()
	if o.Kind != Share {
		parts |= OwnerPart | GroupPart // An inherited entry can stand for either.
	}
	have, err := read(o, parts)
	var above Descriptor
	if parent, found := o.Parent(); err == nil && found && p.needsParent(have) {
		above, err = read(parent, parts)
	}
	if err != nil {
		return Change{}, err
	}
	change := Change{o, have, p.Apply(o.Kind, have, above), p}
	written := change.written()
	if _, found := o.Parent(); !found && o.Kind.IsPath() && slices.ContainsFunc(written.entries(), Entry.IsInherited) {
		return Change{}, fmt.Errorf("%s inherits from a folder that this path does not reach, and would lose those entries: use its local path", o.Name)
	}
	return change, nil
}

// IsZero reports whether there is nothing to write.
func (c Change) IsZero() bool { return c.policy.Parts() == 0 || c.Before.Differing(c.After) == 0 }

// Apply reads the descriptor again, so that what has changed since the plan is kept, and writes what differs.
func (c Change) Apply(_ context.Context, w host.Writer) error {
	return enforce(backendOf(w.Reader), c.Object, c.policy)
}

// Foresee records the change in a dry run.
func (c Change) Foresee(h host.Reader) { ForeseeWrite(h, c.Object, c.written()) }

// written is the parts that differ.
func (c Change) written() Descriptor { return c.After.Only(c.Before.Differing(c.After)) }

func enforce(b Backend, o Object, p Policy) error {
	c, err := p.plan(o, b.ReadSecurity)
	if err != nil {
		return fmt.Errorf("reading the security of the %s: %w", o, err)
	}
	return write(b, o, c.written())
}

// Entries returns those that the change adds to the DACL, and those that it removes.
func (c Change) Entries() (added, removed []Entry) {
	before, after := c.Before.DACL.SpelledOut(c.Object.Kind).Entries, c.After.DACL.SpelledOut(c.Object.Kind).Entries
	return without(after, before), without(before, after)
}

// Describe gives the change for a state's result: entries as added and removed, the rest as old and new.
func (c Change) Describe(h host.Reader) *value.Map {
	changes, k := value.NewMap(4), c.Object.Kind
	differs := func(key string, from, to value.Value) {
		if from != to {
			changes.Set(key, value.MapOf("old", from, "new", to))
		}
	}
	list := func(prefix string, before, after ACL) {
		differs(prefix+"inherit", !before.Protected, !after.Protected)
		added, removed := without(after.Entries, before.Entries), without(before.Entries, after.Entries)
		if added != nil {
			changes.Set(prefix+"added", value.ListOf(Texts(h, k, added)))
		}
		if removed != nil {
			changes.Set(prefix+"removed", value.ListOf(Texts(h, k, removed)))
		}
		if !slices.Equal(without(before.Entries, removed), without(after.Entries, added)) {
			changes.Set(prefix+"order", "made canonical")
		}
	}
	account := func(key string, from, to SID) {
		if from == "" && to != "" {
			differs(key, nil, Name(h, to))
		} else if from != to {
			differs(key, Name(h, from), Name(h, to))
		}
	}
	account("owner", c.Before.Owner, c.After.Owner)
	account("group", c.Before.Group, c.After.Group)
	differs("null_dacl", c.Before.DACL.isNull(), c.After.DACL.isNull())
	list("", c.Before.DACL.SpelledOut(k), c.After.DACL.SpelledOut(k))
	list("audit_", c.Before.SACL.orNull(), c.After.SACL.orNull())
	return changes
}

func (d Descriptor) entries() []Entry {
	return slices.Concat(d.DACL.orNull().Entries, d.SACL.orNull().Entries)
}

// Unmodelled returns the object's own entries that no policy changes.
func (d Descriptor) Unmodelled() []Entry {
	return filter(d.entries(), func(e Entry) bool {
		return !e.Type.isModelled() && !e.IsInherited()
	})
}

// Texts describes entries, each as in: allow BUILTIN\Users: read_execute (this_folder_only, inherited).
func Texts(h host.Reader, k Kind, entries []Entry) []string {
	texts := make([]string, len(entries))
	for i, e := range entries {
		if !e.Type.isModelled() {
			texts[i] = e.sddl()
			continue
		}
		texts[i] = fmt.Sprintf("%s %s: %s", [...]string{"allow", "deny", "audit"}[e.Type], Name(h, e.SID), strings.Join(k.RightNames(e.Mask), ", "))
		var notes []string
		if scope := k.ScopeName(e.Flags); scope != "" {
			notes = append(notes, scope)
		}
		for _, note := range []named[Flags]{{"one level", NoPropagate}, {"success", OnSuccess}, {"failure", OnFailure}, {"inherited", Inherited}} {
			if e.Flags&note.bits != 0 {
				notes = append(notes, note.name)
			}
		}
		if notes != nil {
			texts[i] += " (" + strings.Join(notes, ", ") + ")"
		}
	}
	return texts
}
