package security

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// Object is something that has a descriptor. A link is an object itself, and is never followed.
type Object struct {
	Kind Kind
	// Name is a clean absolute path, a service's or share's name, or a key such as HKLM\SOFTWARE\Example.
	Name string
}

func (o Object) String() string { return o.Kind.String() + " " + o.Name }

// splitKey returns the short name of a key's hive, and the rest.
func splitKey(name string) (hive, path string, err error) {
	hive, path, _ = strings.Cut(name, `\`)
	switch strings.TrimPrefix(strings.ToUpper(hive), "HKEY_") {
	case "HKLM", "LOCAL_MACHINE", "MACHINE":
		hive = "HKLM"
	case "HKCU", "CURRENT_USER":
		hive = "HKCU"
	case "HKU", "USERS":
		hive = "HKU"
	case "HKCR", "CLASSES_ROOT":
		hive = "HKCR"
	case "HKCC", "CURRENT_CONFIG":
		hive = "HKCC"
	default:
		return "", "", fmt.Errorf("%s does not start with a registry hive: HKLM, HKCU, HKU, HKCR or HKCC", name)
	}
	return hive, strings.Join(strings.FieldsFunc(path, func(c rune) bool { return c == '\\' }), `\`), nil
}

// Check reports a name that no object of the kind can have.
func (o Object) Check() (err error) {
	switch {
	case o.Kind.IsKey():
		_, _, err = splitKey(o.Name)
	case !o.Kind.IsPath() && (o.Name == "" || strings.ContainsAny(o.Name, `\/`)):
		err = fmt.Errorf("%q is not the name of a %s on this host", o.Name, o.Kind)
	}
	return err
}

// identity is the same for all spellings of a name.
func (o Object) identity() Object {
	if o.Kind.IsPath() {
		o.Kind = File
	} else if hive, path, err := splitKey(o.Name); o.Kind.IsKey() && err == nil {
		o.Name = hive + `\` + path
	}
	o.Name = strings.ToUpper(strings.TrimRight(o.Name, `\`))
	return o
}

// Parent returns what the object inherits from. A drive, a UNC path's share and a hive have nothing.
func (o Object) Parent() (Object, bool) {
	if o.Kind.IsPath() {
		folder := filepath.Dir(o.Name)
		return Object{Folder, folder}, folder != o.Name
	}
	cut := strings.LastIndexByte(strings.TrimRight(o.Name, `\`), '\\')
	return Object{o.Kind, o.Name[:max(cut, 0)]}, cut > 0
}

// Backend is all that is asked of Windows. A test's Runner stands in for it by being one.
type Backend interface {
	// ReadSecurity fails with fs.ErrNotExist for a missing object.
	ReadSecurity(Object, Parts) (Descriptor, error)
	WriteSecurity(Object, Descriptor) error
	SubkeyNames(Object) ([]string, error)
	identity.Directory
}

// native is the Backend of the system that this runs on.
type native struct{ identity.Native }

func backendOf(h host.Reader) Backend {
	if backend, ok := host.StandIn[Backend](h); ok {
		return backend
	}
	return native{}
}

// Read returns parts of an object's descriptor, as the earlier steps of a dry run would have left it.
// The error for a missing object is host.IsAbsent.
func Read(h host.Reader, o Object, parts Parts) (Descriptor, error) {
	err := o.Check()
	if err != nil {
		return Descriptor{}, err
	}
	d, err := forecastOf(h).read(backendOf(h), o, parts)
	if errors.Is(err, fs.ErrNotExist) {
		return d, host.Absentf("there is no %s", o)
	} else if err != nil {
		return d, fmt.Errorf("reading the security of the %s: %w", o, err)
	}
	return d.Only(parts), nil
}

// write sets the parts that d has. Windows then brings what inherits from the object up to date.
func write(b Backend, o Object, d Descriptor) error {
	err := o.Check()
	if err == nil && d.Parts() != 0 {
		err = b.WriteSecurity(o, d)
	}
	if err != nil {
		return fmt.Errorf("setting the security of the %s: %w", o, err)
	}
	return nil
}

// Subkeys lists the keys in a registry key, sorted. One that a dry run has only foreseen has none.
func Subkeys(h host.Reader, key Object) ([]Object, error) {
	names, err := backendOf(h).SubkeyNames(key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the %s: %w", key, err)
	}
	slices.Sort(names)
	keys := make([]Object, len(names))
	for i, name := range names {
		keys[i] = Object{key.Kind, strings.TrimRight(key.Name, `\`) + `\` + name}
	}
	return keys, nil
}
