package security

import (
	"maps"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// Inherit returns the entries that a child of the given kind, owner and group gets from its parent's list.
func Inherit(parent *ACL, k Kind, child Descriptor) (entries []Entry) {
	for _, e := range parent.orNull().Entries {
		applies, passes := e.Flags&ObjectInherit != 0, false
		if k.IsContainer() {
			applies, passes = e.Flags&ContainerInherit != 0, e.Flags&inheritable != 0 && e.Flags&NoPropagate == 0
		}
		e.Flags |= Inherited
		effective := e.effectiveOn(k, child)
		if applies && passes && effective.Mask == e.Mask && effective.SID == e.SID {
			e.Flags &^= InheritOnly
			entries = append(entries, e)
			continue
		}
		// What is generic is mapped for the child, and passed on as it is in a second entry.
		if applies {
			entries = append(entries, effective)
		}
		if passes {
			e.Flags |= InheritOnly
			entries = append(entries, e)
		}
	}
	return entries
}

func (e Entry) effectiveOn(k Kind, object Descriptor) Entry {
	e.Flags &^= Scope
	if !e.Type.isModelled() {
		return e
	}
	e.Mask = k.Specific(e.Mask)
	if e.SID == identity.CreatorOwner && object.Owner != "" {
		e.SID = object.Owner
	} else if e.SID == identity.CreatorGroup && object.Group != "" {
		e.SID = object.Group
	}
	return e
}

// InheritingFrom gives d as Windows leaves it when it propagates the parent's lists.
func (d Descriptor) InheritingFrom(parent Descriptor, k Kind) Descriptor {
	refresh := func(own, above *ACL) *ACL {
		acl, inherited := own.orNull(), Inherit(above, k, d)
		if acl.Protected || acl.Null && inherited == nil {
			return own
		}
		explicit, _ := split(acl.Entries)
		return &ACL{Entries: append(explicit, inherited...), AutoInherited: true}
	}
	d.DACL, d.SACL = refresh(d.DACL, parent.DACL), refresh(d.SACL, parent.SACL)
	return d
}

// reach is a set of the objects that an entry applies to.
type reach uint8

const (
	itself reach = 1 << iota
	containers
	deeperContainers
	leaves
	deeperLeaves
)

func (e Entry) reach(k Kind) (r reach) {
	if e.Flags&InheritOnly == 0 {
		r |= itself
	}
	if e.Flags&ContainerInherit != 0 && k.IsContainer() {
		r |= containers | deeperContainers
	}
	if e.Flags&ObjectInherit != 0 && k == Folder {
		r |= leaves | deeperLeaves
	}
	if e.Flags&NoPropagate != 0 {
		r &^= deeperContainers | deeperLeaves
	}
	return r
}

// decision is one thing that entries decide: an account's rights of one type, on one class of object.
type decision struct {
	Type
	SID
	outcome Flags // For an audit.
	target  reach
}

// coverage is what entries of the modelled types mean, however they are split up or merged.
func coverage(entries []Entry, k Kind) map[decision]Mask {
	covered := map[decision]Mask{}
	for _, e := range entries {
		for _, outcome := range []Flags{0, OnSuccess, OnFailure} {
			if !e.Type.isModelled() || e.Mask == 0 || (e.Type == Audit) != (outcome != 0) || e.Flags&outcome != outcome {
				continue
			}
			for target := itself; target <= deeperLeaves; target <<= 1 {
				if e.reach(k)&target != 0 {
					covered[decision{e.Type, e.SID, outcome, target}] |= k.Specific(e.Mask)
				}
			}
		}
	}
	return covered
}

func equivalent(a, b []Entry, k Kind) bool { return maps.Equal(coverage(a, k), coverage(b, k)) }
