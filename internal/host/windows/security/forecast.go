package security

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// forecast is what the steps of a dry run would have done to descriptors and accounts.
type forecast struct {
	objects  map[Object]foreseen // By identity.
	accounts map[string]SID      // By accountKey.
	names    map[SID]string
}

type foreseen struct {
	isNew   bool
	written Descriptor
}

func forecastOf(h host.Reader) *forecast { return host.Forecast[forecast](h) }

func (f *forecast) record(o Object, r foreseen) {
	if f.objects == nil {
		f.objects = map[Object]foreseen{}
	}
	f.objects[o.identity()] = r
}

// ForeseeNew records in a dry run that an object would be made, with what it inherits.
func ForeseeNew(h host.Reader, o Object) {
	forecastOf(h).record(o, foreseen{isNew: true})
	if o.Kind == Service {
		ForeseeAccount(h, `NT SERVICE\`+o.Name)
	}
}

// ForeseeWrite records in a dry run that the parts that d has would be set.
func ForeseeWrite(h host.Reader, o Object, d Descriptor) {
	f := forecastOf(h)
	r := f.objects[o.identity()]
	r.written = r.written.With(d, d.Parts())
	f.record(o, r)
}

// ForeseeAccount records in a dry run that a local user or group would be made, so that Lookup finds it.
func ForeseeAccount(h host.Reader, name string) {
	f := forecastOf(h)
	if f.accounts == nil {
		f.accounts, f.names = map[string]SID{}, map[SID]string{}
	}
	sid := SID(fmt.Sprintf("S-1-0-%d", len(f.names)+1)) // No account has the null authority.
	f.accounts[accountKey(name)], f.names[sid] = sid, name
}

func accountKey(name string) string {
	name = strings.ToUpper(name)
	if domain, short, qualified := strings.Cut(name, `\`); qualified && (domain == "." || strings.EqualFold(domain, identity.ComputerName())) {
		return short
	}
	return name
}

func (f *forecast) read(b Backend, o Object, parts Parts) (d Descriptor, err error) {
	if len(f.objects) == 0 {
		return b.ReadSecurity(o, parts)
	}
	r := f.objects[o.identity()]
	changedAbove, newAbove := f.above(o)
	if !r.isNew {
		d, err = b.ReadSecurity(o, parts|OwnerPart|GroupPart)
		// What is in a folder that would be moved into place is taken for new.
		r.isNew = o.Kind.IsPath() && newAbove && errors.Is(err, fs.ErrNotExist)
	}
	if r.isNew {
		d, err = Descriptor{Owner: identity.Administrators}, nil
	}
	if err != nil {
		return d, err
	}
	d = d.With(r.written, r.written.Parts())
	if parent, found := o.Parent(); found && (r.isNew || changedAbove) {
		if above, err := f.read(b, parent, parts); err == nil { // A forecast does without a parent that it cannot read.
			d = d.InheritingFrom(above, o.Kind)
		}
	}
	return d, nil
}

func (f *forecast) above(o Object) (changed, isNew bool) {
	for parent, found := o.Parent(); found; parent, found = parent.Parent() {
		r, recorded := f.objects[parent.identity()]
		changed, isNew = changed || recorded, isNew || r.isNew
	}
	return changed, isNew
}
