package compile

import (
	"slices"

	"github.com/natron-cm/natron/states"
)

// inwardLinker puts the _in requisites on the states that they name, in the order in which they are written.
// Where many states name many, those share one joined requisite, so the cost is their sum and not their product.
type inwardLinker struct {
	bundles map[bundleKey]*bundle
	sharing map[sharer]*bundle // What each state has yet to be given.
}

type bundleKey struct {
	kind    states.RequisiteKind
	targets *Group
}

type sharer struct {
	kind   states.RequisiteKind
	target *Chunk
}

// bundle gathers the _in requisites of one kind that write one reference.
type bundle struct {
	joined  Requisite
	targets []*states.Ref
	apart   []*Chunk // The targets that have since got another requisite of the kind, and so share no more.
}

func (l inwardLinker) link(writers []*Chunk, kind states.RequisiteKind, r Reference, targets *Group) {
	link := Requisite{Kind: kind, Reference: Reference{writers[0].Module, writers[0].ID, r.Origin}, Targets: newGroup(writers...)}
	key := bundleKey{kind, targets}
	if len(targets.Chunks) > 1 && kind != states.Prereq && !slices.ContainsFunc(writers, targets.has) {
		l.share(l.bundle(key, r), link)
		return
	}
	delete(l.bundles, key)
	for _, target := range meant(targets, r) {
		own := link
		if !meansItself(targets, r) {
			own.Targets = link.Targets.except(target)
		}
		if len(own.Targets.Chunks) > 0 {
			l.settle(sharer{kind, target})
			attach(target, own)
		}
	}
}

// meant prefers the state with the very id to others that have it as their name, as Salt does.
func meant(targets *Group, r Reference) []*Chunk {
	byName := func(target *Chunk) bool { return target.ID != r.Pattern }
	if r.Module != "sls" && slices.ContainsFunc(targets.Chunks, byName) {
		if byID := slices.DeleteFunc(slices.Clone(targets.Chunks), byName); len(byID) > 0 {
			return byID
		}
	}
	return targets.Chunks
}

func (l inwardLinker) bundle(key bundleKey, r Reference) *bundle {
	b := l.bundles[key]
	if b == nil {
		b = &bundle{joined: Requisite{Kind: key.kind, Reference: r, Targets: newGroup()}}
		l.bundles[key] = b
		for _, target := range meant(key.targets, r) {
			l.settle(sharer{key.kind, target})
			l.sharing[sharer{key.kind, target}], b.targets = b, append(b.targets, &target.Ref)
		}
	}
	return b
}

func (l inwardLinker) share(b *bundle, link Requisite) {
	b.joined.join(link)
	for _, target := range b.apart {
		l.settle(sharer{link.Kind, target})
		target.Requisites = append(target.Requisites, link)
	}
	if link.makesDependent() {
		link.Targets.addDependents(b.targets...)
	}
}

// settle gives a state its bundle as that is now.
func (l inwardLinker) settle(s sharer) {
	b := l.sharing[s]
	if b == nil {
		return
	}
	delete(l.sharing, s)
	r := b.joined
	if len(r.parts) == 1 {
		r = r.parts[0]
	}
	b.apart, s.target.Requisites = append(b.apart, s.target), append(s.target.Requisites, r)
}

func (l inwardLinker) finish() {
	for s := range l.sharing {
		l.settle(s)
	}
}
