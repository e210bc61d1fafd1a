package security

import (
	"slices"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// Policy is what is asked of a descriptor. What it does not mention stays as it is.
type Policy struct {
	Owner, Group SID
	DACL, SACL   Rules
	// Writers, unless it is nil, lists the only accounts that may write.
	Writers []SID
}

// Rules is what is asked of one list.
type Rules struct {
	Inheritance Inheritance
	Present     []Entry // As for a container: a file gets those that apply to files, with no scope.
	Replace     Replacing
	Absent      []Pattern
}

// Inheritance says what becomes of the entries that a parent passes down.
type Inheritance uint8

// What a policy can ask of inheritance.
const (
	AsItIs        Inheritance = iota
	Enabled                   // The list inherits.
	Refreshed                 // It inherits, and has just what its parent passes down now.
	ProtectedCopy             // It does not inherit, and what it had inherited becomes its own.
	ProtectedDrop             // It does not inherit, and what it had inherited goes.
)

// Replacing says which of an object's own entries give way to those that are to be present.
// Entries of types that are not modelled never do.
type Replacing uint8

// What the present entries can replace.
const (
	Nothing     Replacing = iota
	SameScope             // Those of the same type and account that apply to nothing more.
	SameAccount           // Those of the same type and account.
	Everything
)

// Pattern matches the entries of an account.
type Pattern struct {
	SID   SID
	Type  *Type  // Any modelled type if nil.
	Scope *Flags // Any if nil.
	// Mask, if set, is the rights to take from those entries, which keep their others.
	Mask Mask
	// Whole makes it match only an entry that has just the rights in Mask.
	Whole bool
}

// Matches reports whether e has something that the pattern names.
func (p Pattern) Matches(e Entry, k Kind) bool {
	if !e.Type.isModelled() || e.SID != p.SID || p.Type != nil && e.Type != *p.Type ||
		p.Scope != nil && k.ScopeName(e.Flags) != k.ScopeName(*p.Scope) {
		return false
	}
	if p.Whole && p.Mask != 0 {
		return k.Specific(e.Mask) == p.Mask
	}
	return p.Mask == 0 || k.Specific(e.Mask)&p.taken() != 0
}

// incidental rights are part of nearly every named set, so taking one set away leaves them to the others.
const incidental = synchronize | readControl

func (p Pattern) taken() Mask {
	switch {
	case p.Mask == 0 || p.Whole:
		return ^Mask(0)
	case p.Mask&^incidental == 0:
		return p.Mask
	}
	return p.Mask &^ incidental
}

// IsZero reports whether the rules ask nothing.
func (r Rules) IsZero() bool { return r.Inheritance == AsItIs && !r.namesEntries() }

func (r Rules) namesEntries() bool {
	return len(r.Present)+len(r.Absent) > 0 || r.Replace == Everything
}

// Parts returns those that the policy asks something of.
func (p Policy) Parts() Parts {
	return partsIf(p.Owner != "", p.Group != "", !p.DACL.IsZero() || p.Writers != nil, !p.SACL.IsZero())
}

// Below returns the policy for what is below an object that has p, if all of that is to follow it.
func (p Policy) Below() Policy {
	below := func(r Rules, managed bool) Rules {
		if !managed {
			return Rules{}
		}
		return Rules{Inheritance: Refreshed, Replace: r.Replace, Absent: r.Absent}
	}
	p.DACL, p.SACL = below(p.DACL, p.Parts()&DACLPart != 0), below(p.SACL, p.Parts()&SACLPart != 0)
	return p
}

// Private is the policy of a file or folder that only SYSTEM, Administrators and the given accounts can use.
func Private(others ...SID) Policy {
	var entries []Entry
	for _, sid := range append([]SID{identity.System, identity.Administrators}, others...) {
		if sid != "" {
			entries = append(entries, Entry{Type: Allow, Flags: inheritable, Mask: fileAll, SID: sid})
		}
	}
	return Policy{DACL: Rules{Inheritance: ProtectedDrop, Present: distinct(entries), Replace: Everything}}
}

// needsParent reports whether Apply will look at the parent.
func (p Policy) needsParent(have Descriptor) bool {
	return p.DACL.inheritsAnew(have.DACL) || p.SACL.inheritsAnew(have.SACL)
}

func (r Rules) inheritsAnew(have *ACL) bool {
	return r.Inheritance == Refreshed || r.Inheritance == Enabled && have.orNull().Protected
}

// Apply returns the descriptor that follows the policy, and otherwise is have.
func (p Policy) Apply(k Kind, have, parent Descriptor) Descriptor {
	want := have.With(Descriptor{Owner: p.Owner, Group: p.Group}, p.Parts()&(OwnerPart|GroupPart))
	if p.Parts()&DACLPart != 0 {
		start := have.DACL.SpelledOut(k)
		acl := p.DACL.apply(k, start, Inherit(parent.DACL, k, want), p.Writers)
		if !acl.equal(&start) || start.Null && p.DACL.Replace == Everything {
			want.DACL = &acl
		}
	}
	if p.Parts()&SACLPart != 0 {
		if acl := p.SACL.apply(k, have.SACL.orNull(), Inherit(parent.SACL, k, want), nil); !acl.equal(have.SACL) {
			want.SACL = &acl
		}
	}
	return want
}

// SpelledOut gives a null DACL the entry that says what it means.
func (a *ACL) SpelledOut(k Kind) ACL {
	acl := a.orNull()
	if acl.Null {
		acl.Entries = []Entry{{Type: Allow, Mask: k.FullControl(), SID: identity.Everyone}}
	}
	return acl
}

func (r Rules) apply(k Kind, have ACL, passedDown []Entry, writers []SID) ACL {
	explicit, inherited := split(have.Entries)
	want := ACL{Protected: have.Protected, AutoInherited: have.AutoInherited}
	switch r.Inheritance {
	case Enabled, Refreshed:
		if want.Protected = false; have.Protected || r.Inheritance == Refreshed && !equivalent(inherited, passedDown, k) {
			inherited = passedDown
		}
	case ProtectedCopy:
		for _, e := range inherited {
			if e.Flags &^= Inherited; !slices.Contains(explicit, e) {
				explicit = append(explicit, e)
			}
		}
		want.Protected, inherited = true, nil
	case ProtectedDrop:
		want.Protected, inherited = true, nil
	case AsItIs:
	}
	for _, pattern := range r.Absent {
		explicit = take(explicit, k, pattern.taken(), func(e Entry) bool { return pattern.Matches(e, k) })
	}
	explicit = r.merge(k, explicit)
	if writers != nil {
		explicit = take(explicit, k, k.writing(), func(e Entry) bool { return e.Type == Allow && e.letsOthersWrite(k, writers) })
	}
	want.Entries = Canonical(append(explicit, inherited...))
	if !r.namesEntries() && writers == nil && want.Protected == have.Protected && slices.Equal(want.Entries, Canonical(have.Entries)) {
		want.Entries = have.Entries // The order is part of the meaning, and nobody asked about the entries.
	}
	return want
}

// take removes rights from the entries that match, and drops those that are left with none to speak of.
func take(entries []Entry, k Kind, rights Mask, matches func(Entry) bool) (kept []Entry) {
	for _, e := range entries {
		if matches(e) {
			if e.Mask = k.Specific(e.Mask) &^ rights; e.Mask&^incidental == 0 {
				continue
			}
		}
		kept = append(kept, e)
	}
	return kept
}

func (e Entry) letsOthersWrite(k Kind, writers []SID) bool {
	return e.Type.allows() && k.Specific(e.Mask)&k.writing() != 0 && !slices.Contains(writers, e.SID)
}

// Wanted gives the present entries as Windows would store them on this kind of object.
func (r Rules) Wanted(k Kind) (entries []Entry) {
	for _, e := range r.Present {
		e.Mask = k.Specific(e.Mask)
		switch {
		case e.SID.IsCreator() && k.IsContainer() && e.Flags&inheritable != 0:
			e.Flags |= InheritOnly // It stands for nobody on the object itself.
		case e.SID.IsCreator() || !k.IsContainer() && e.Flags&(InheritOnly|ObjectInherit) == InheritOnly:
			continue
		case !k.IsContainer():
			e.Flags &^= Scope
		}
		entries = append(entries, e)
	}
	return distinct(entries)
}

// merge puts the wanted entries in place of those that they replace. An account whose entries already
// mean the same, though they are split up another way, keeps them.
func (r Rules) merge(k Kind, explicit []Entry) []Entry {
	class := func(e Entry) Entry { return Entry{Type: e.Type, SID: e.SID} }
	wanted := r.Wanted(k)
	wantedBy, replacedBy, held := map[Entry][]Entry{}, map[Entry][]Entry{}, map[Entry]bool{}
	for _, e := range wanted {
		wantedBy[class(e)] = append(wantedBy[class(e)], e)
	}
	isReplaced := func(e Entry) bool {
		return e.Type.isModelled() && (r.Replace == Everything || slices.ContainsFunc(wantedBy[class(e)], func(w Entry) bool {
			return r.Replace == SameAccount || r.Replace == SameScope && e.reach(k)&^w.reach(k) == 0
		}))
	}
	for _, e := range explicit {
		if held[e] = true; isReplaced(e) {
			replacedBy[class(e)] = append(replacedBy[class(e)], e)
		}
	}
	settled := map[Entry]bool{}
	for c, entries := range wantedBy {
		settled[c] = equivalent(replacedBy[c], entries, k)
	}
	kept := filter(explicit, func(e Entry) bool {
		return !isReplaced(e) || settled[class(e)] || slices.Contains(wantedBy[class(e)], e)
	})
	return append(kept, filter(wanted, func(e Entry) bool { return !held[e] && !settled[class(e)] })...)
}

// Breaches returns the entries of d that go against the policy. After Apply, those are the ones that it
// cannot change: inherited ones, and those of types that are not modelled.
func (p Policy) Breaches(k Kind, d Descriptor) []Entry {
	forbidden := func(r Rules, entries []Entry) []Entry {
		return filter(without(entries, r.Wanted(k)), func(e Entry) bool {
			return p.Writers != nil && e.letsOthersWrite(k, p.Writers) ||
				slices.ContainsFunc(r.Absent, func(pattern Pattern) bool { return pattern.Matches(e, k) })
		})
	}
	return append(forbidden(p.DACL, d.DACL.SpelledOut(k).Entries), forbidden(p.SACL, d.SACL.orNull().Entries)...)
}

// OwnerBreaches reports whether the owner is not among the writers, and yet may change the DACL,
// as an owner may unless an entry for OWNER RIGHTS says what it can do.
func (p Policy) OwnerBreaches(d Descriptor) bool {
	return p.Writers != nil && d.Owner != "" && !slices.Contains(p.Writers, d.Owner) &&
		!slices.ContainsFunc(d.DACL.orNull().Entries, func(e Entry) bool { return e.SID == identity.OwnerRights && e.Flags&InheritOnly == 0 })
}
