package files

import (
	"runtime"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
)

const onWindows = runtime.GOOS == "windows"

// seen is where an Info came from, so that its security descriptor can be read if anyone asks.
type seen struct {
	host host.Reader
	path string
}

func (i Info) seenAt(h host.Reader, path string) Info {
	if onWindows {
		i.seen = &seen{h, path}
	}
	return i
}

// Securable returns the file or folder at path, which the Info describes, as an object with a descriptor.
func (i Info) Securable(path string) security.Object {
	if i.IsDir() {
		return security.Object{Kind: security.Folder, Name: path}
	}
	return security.Object{Kind: security.File, Name: path}
}

// follows is false also if the descriptor cannot be read. Setting it then reports why.
func (i Info) follows(p *security.Policy) bool {
	if i.seen == nil {
		return false
	}
	change, err := security.Plan(i.seen.host, i.Securable(i.seen.path), *p)
	return err == nil && change.IsZero()
}

// AccessChanges describes what the attributes would do to the descriptor of a file that exists.
func (a Attributes) AccessChanges(i Info) *value.Map {
	if a.Access == nil || i.seen == nil {
		return nil
	}
	change, err := security.Plan(i.seen.host, i.Securable(i.seen.path), *a.Access)
	return describeAccess(i.seen.host, change, err)
}

// NewAccessChanges describes how a new file or folder would differ from one that only inherits.
func (a Attributes) NewAccessChanges(h host.Reader, o security.Object) *value.Map {
	if a.Access == nil {
		return nil
	}
	change, err := security.PlanNew(h, o, *a.Access)
	return describeAccess(h, change, err)
}

func describeAccess(h host.Reader, change security.Change, err error) *value.Map {
	if err != nil {
		return value.MapOf("security", err.Error())
	}
	return change.Describe(h)
}

// SaysWhoMayRead reports whether the attributes have a mode, or rules for the DACL.
func (a Attributes) SaysWhoMayRead() bool {
	return a.Mode != nil || a.Access != nil && a.Access.Parts()&security.DACLPart != 0
}

// foreseeAccess calls foresee, which makes or changes path, and records what becomes of its descriptor.
func foreseeAccess(h host.Reader, path string, a Attributes, foresee func(host.Reader)) {
	if !onWindows {
		foresee(h)
		return
	}
	_, existed, _ := Look(h, path)
	foresee(h)
	info, _, _ := Look(h, path)
	o := info.Securable(path)
	if !existed {
		security.ForeseeNew(h, o)
	}
	// The real step reports whatever cannot be read.
	if a.like != "" && a.like != path {
		original, _ := security.Read(h, info.Securable(a.like), security.OwnerPart|security.GroupPart|security.DACLPart)
		security.ForeseeWrite(h, o, original)
	}
	for _, p := range a.policies() {
		if change, err := security.Plan(h, o, p); err == nil {
			change.Foresee(h)
		}
	}
}

// securing adds to a change's forecast what the attributes do to the descriptor of path.
func (c Change) securing(path string, a Attributes) Change {
	if foresee := c.Foresee; onWindows {
		c.Foresee = func(h host.Reader) { foreseeAccess(h, path, a, foresee) }
	}
	return c
}
