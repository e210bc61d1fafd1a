package security

import "maps"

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
	if e.SID == CreatorOwner && object.Owner != "" {
		e.SID = object.Owner
	} else if e.SID == CreatorGroup && object.Group != "" {
		e.SID = object.Group
	}
	return e
}

// inheritingFrom gives d as Windows leaves it when it propagates the parent's lists.
func (d Descriptor) inheritingFrom(parent Descriptor, k Kind) Descriptor {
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

// reach is one thing that an entry decides: its rights for one account, on one class of object.
type reach struct {
	Entry        // With no mask, and one or none of the audit flags.
	target Flags // ContainerInherit, ObjectInherit, or none for the object itself.
	deep   bool  // Below the object's own children.
}

// coverage is what entries of the modelled types mean, however they are split up or merged.
func coverage(entries []Entry, k Kind) map[reach]Mask {
	covered := map[reach]Mask{}
	for _, e := range entries {
		if !e.Type.isModelled() || e.Mask == 0 {
			continue
		}
		for _, outcome := range []Flags{0, OnSuccess, OnFailure} {
			if (e.Type == Audit) != (outcome != 0) || e.Flags&outcome != outcome {
				continue
			}
			cover := func(holds bool, target Flags, deep bool) {
				if holds {
					covered[reach{Entry{Type: e.Type, Flags: outcome, SID: e.SID}, target, deep}] |= k.Specific(e.Mask)
				}
			}
			cover(e.Flags&InheritOnly == 0, 0, false)
			for _, target := range []Flags{ContainerInherit, ObjectInherit} {
				reaches := e.Flags&target != 0 && (k == Folder || k.IsKey() && target == ContainerInherit)
				cover(reaches, target, false)
				cover(reaches && e.Flags&NoPropagate == 0, target, true)
			}
		}
	}
	return covered
}

func equivalent(a, b []Entry, k Kind) bool { return maps.Equal(coverage(a, k), coverage(b, k)) }
