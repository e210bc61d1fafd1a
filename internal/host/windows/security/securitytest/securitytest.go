// Package securitytest stands in for Windows' store of descriptors and accounts, so that what plans
// against it is tested on any system. It inherits by the model's own rules, and so proves nothing of those.
package securitytest

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
)

// Computer is the SID of the stand-in's own domain, which is called PC.
const Computer security.SID = "S-1-5-21-1-2-3"

// Windows is a Runner that is also a security.Backend. It speaks Russian.
type Windows struct {
	command.Runner
	Writes   int
	objects  map[security.Object]security.Descriptor
	accounts map[security.SID]string
	t        testing.TB
}

// New makes a host with the local users alice (1001) and Борис (1002), and no objects.
func New(t testing.TB, runner command.Runner) *Windows {
	return &Windows{Runner: runner, t: t, objects: map[security.Object]security.Descriptor{}, accounts: map[security.SID]string{
		Computer + "-500": `PC\Администратор`, Computer + "-1001": `PC\alice`, Computer + "-1002": `PC\Борис`,
		identity.Administrators: `BUILTIN\Администраторы`,
	}}
}

// Put gives an object a descriptor, just as it is written.
func (w *Windows) Put(k security.Kind, name, sddl string) {
	w.t.Helper()
	d, err := security.ParseSDDL(strings.ReplaceAll(sddl, "PC-", string(Computer)+"-"))
	if err != nil {
		w.t.Fatal(err)
	}
	w.objects[security.Object{Kind: k, Name: name}] = d
}

// Want checks an object's descriptor. In sddl as in Put's, PC- stands for the start of a local account's SID.
func (w *Windows) Want(k security.Kind, name, sddl string) {
	w.t.Helper()
	if got := strings.ReplaceAll(w.objects[security.Object{Kind: k, Name: name}].String(), string(Computer), "PC"); got != sddl {
		w.t.Errorf("%s has\n     %s\nwant %s", name, got, sddl)
	}
}

// ReadSecurity implements security.Backend.
func (w *Windows) ReadSecurity(o security.Object, parts security.Parts) (security.Descriptor, error) {
	d, found := w.objects[o]
	if !found {
		return d, fs.ErrNotExist
	}
	return d.Only(parts), nil
}

// WriteSecurity implements security.Backend.
func (w *Windows) WriteSecurity(o security.Object, d security.Descriptor) error {
	w.Writes++
	whole := w.objects[o].With(d, d.Parts())
	w.objects[o] = whole
	if d.Parts()&(security.DACLPart|security.SACLPart) != 0 {
		w.propagate(o)
	}
	return nil
}

func (w *Windows) propagate(parent security.Object) {
	for _, child := range w.children(parent) {
		w.objects[child] = w.objects[child].InheritingFrom(w.objects[parent], child.Kind)
		w.propagate(child)
	}
}

func (w *Windows) children(parent security.Object) []security.Object {
	return slices.DeleteFunc(slices.Collect(maps.Keys(w.objects)), func(o security.Object) bool {
		above, found := o.Parent()
		return !found || above != parent
	})
}

// SubkeyNames implements security.Backend.
func (w *Windows) SubkeyNames(key security.Object) (names []string, _ error) {
	for _, child := range w.children(key) {
		names = append(names, child.Name[len(key.Name)+1:])
	}
	return names, nil
}

// AccountSID implements security.Backend.
func (w *Windows) AccountSID(name string) (security.SID, error) {
	for sid, known := range w.accounts {
		if _, short, _ := strings.Cut(known, `\`); strings.EqualFold(name, known) || strings.EqualFold(strings.TrimPrefix(name, `.\`), short) {
			return sid, nil
		}
	}
	return "", nil
}

// DomainSID implements security.Backend.
func (w *Windows) DomainSID(name string) (security.SID, error) {
	return map[string]security.SID{".": Computer, "PC": Computer}[name], nil
}

// AccountName implements security.Backend.
func (w *Windows) AccountName(sid security.SID) string { return w.accounts[sid] }
