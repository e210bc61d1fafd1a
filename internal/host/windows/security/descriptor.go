// Package security owns Windows security descriptors: who owns a file, registry key, service or
// share, who may use it, and what is audited. All that parses, compares and decides is portable.
// The files that end in _windows only carry descriptors to and from Win32.
package security

import "slices"

// Type says what an entry does.
type Type uint8

// The types that are modelled. An entry of any other type is carried along untouched.
const (
	Allow Type = iota
	Deny
	Audit
)

const (
	alarm               Type = 0x03
	allowObject         Type = 0x05
	denyObject          Type = 0x06
	auditObject         Type = 0x07
	alarmObject         Type = 0x08
	allowCallback       Type = 0x09
	denyCallback        Type = 0x0A
	allowCallbackObject Type = 0x0B
	denyCallbackObject  Type = 0x0C
	auditCallback       Type = 0x0D
	auditCallbackObject Type = 0x0F
	mandatoryLabel      Type = 0x11
	resourceAttribute   Type = 0x12
	scopedPolicy        Type = 0x13
)

func (t Type) isModelled() bool { return t <= Audit }

func (t Type) allows() bool {
	return t == Allow || t == allowObject || t == allowCallback || t == allowCallbackObject
}

func (t Type) denies() bool {
	return t == Deny || t == denyObject || t == denyCallback || t == denyCallbackObject
}

// hasGUIDs reports whether object types stand between the mask and the SID.
func (t Type) hasGUIDs() bool {
	return t >= allowObject && t <= alarmObject || t == allowCallbackObject || t == denyCallbackObject || t == auditCallbackObject
}

// Flags say what an entry applies to, where it came from, and which attempts it audits.
type Flags uint8

// The flags of an entry's header.
const (
	ObjectInherit    Flags = 0x01
	ContainerInherit Flags = 0x02
	NoPropagate      Flags = 0x04
	InheritOnly      Flags = 0x08
	Inherited        Flags = 0x10
	OnSuccess        Flags = 0x40
	OnFailure        Flags = 0x80

	// Scope is the flags that say what an entry applies to.
	Scope       = inheritable | NoPropagate | InheritOnly
	inheritable = ObjectInherit | ContainerInherit
)

// Entry is an access control entry, or ACE.
type Entry struct {
	Type  Type
	Flags Flags
	Mask  Mask
	SID   SID
	// body is all that follows the header, for a type that is not modelled. It is what is written
	// back: Mask and SID then only tell what is in it, where its layout is known.
	body string
}

// IsInherited reports whether the entry came from a parent.
func (e Entry) IsInherited() bool { return e.Flags&Inherited != 0 }

// ACL is a list of entries.
type ACL struct {
	Entries   []Entry
	Protected bool // Nothing is inherited.
	// Null stands for no list at all. Such a DACL allows everything, where an empty one allows nothing.
	Null          bool
	AutoInherited bool // Windows has marked the entries that are inherited.
}

// Descriptor is a security descriptor. A part that it does not have is empty or nil.
type Descriptor struct {
	Owner, Group SID
	DACL, SACL   *ACL
}

// Parts is a set of a descriptor's parts, with the bits of SECURITY_INFORMATION.
type Parts uint32

// The parts of a descriptor. Reading or writing the SACL takes an administrator.
const (
	OwnerPart Parts = 1 << iota
	GroupPart
	DACLPart
	SACLPart
)

// Parts returns those that the descriptor has.
func (d Descriptor) Parts() Parts {
	return partsIf(d.Owner != "", d.Group != "", d.DACL != nil, d.SACL != nil)
}

func partsIf(owner, group, dacl, sacl bool) (parts Parts) {
	for i, has := range []bool{owner, group, dacl, sacl} {
		if has {
			parts |= 1 << i
		}
	}
	return parts
}

// With takes the given parts from other.
func (d Descriptor) With(other Descriptor, parts Parts) Descriptor {
	if parts&OwnerPart != 0 {
		d.Owner = other.Owner
	}
	if parts&GroupPart != 0 {
		d.Group = other.Group
	}
	if parts&DACLPart != 0 {
		d.DACL = other.DACL
	}
	if parts&SACLPart != 0 {
		d.SACL = other.SACL
	}
	return d
}

// Only leaves out all other parts.
func (d Descriptor) Only(parts Parts) Descriptor { return Descriptor{}.With(d, parts) }

// Differing returns the parts in which the two differ.
func (d Descriptor) Differing(other Descriptor) Parts {
	return partsIf(d.Owner != other.Owner, d.Group != other.Group,
		!d.DACL.equal(other.DACL) || d.DACL.isNull() != other.DACL.isNull(), !d.SACL.equal(other.SACL))
}

func (a *ACL) orNull() ACL {
	if a == nil {
		return ACL{Null: true}
	}
	return *a
}

func (a *ACL) isNull() bool { return a.orNull().Null }

func (a *ACL) equal(b *ACL) bool {
	return a.orNull().Protected == b.orNull().Protected && slices.Equal(a.orNull().Entries, b.orNull().Entries)
}

// Canonical orders entries as Windows prefers: those that deny, those that allow, and then the
// inherited ones. These keep their order, which tells the generation that each came from.
func Canonical(entries []Entry) []Entry {
	rank := func(e Entry) int {
		switch {
		case e.IsInherited():
			return 2
		case e.Type.denies():
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return rank(a) - rank(b) })
}

func filter(entries []Entry, keep func(Entry) bool) (kept []Entry) {
	for _, e := range entries {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// without returns the entries that are not among others.
func without(entries, others []Entry) []Entry {
	known := make(map[Entry]bool, len(others))
	for _, e := range others {
		known[e] = true
	}
	return filter(entries, func(e Entry) bool { return !known[e] })
}

func distinct(entries []Entry) []Entry {
	seen := make(map[Entry]bool, len(entries))
	return filter(entries, func(e Entry) bool {
		first := !seen[e]
		seen[e] = true
		return first
	})
}

func split(entries []Entry) (explicit, inherited []Entry) {
	return filter(entries, func(e Entry) bool { return !e.IsInherited() }), filter(entries, Entry.IsInherited)
}
