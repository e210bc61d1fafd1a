package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// System is the registry's calls. A key or value that is missing gives fs.ErrNotExist.
type System interface {
	OpenKey(k Key) error
	Subkeys(k Key) ([]string, error)
	ValueNames(k Key) ([]string, error)
	ReadValue(k Key, name string) (Data, error)
	CreateKey(k Key, volatile bool) error
	WriteValue(k Key, name string, data Data) error
	DeleteValue(k Key, name string) error
	// DeleteTree follows no symbolic link. It lists the keys that it removed, even if it fails.
	DeleteTree(k Key) ([]Key, error)
	// Broadcast tells the session's windows that the environment has changed.
	Broadcast() error
}

type native struct{}

// forecast is what a dry run would have done, by folded key.
type forecast struct {
	made    map[Key]map[string]*Data // The keys that would exist, and their changed values. Nil is deleted.
	removed map[Key]bool
}

func forecastOf(h host.Reader) *forecast { return host.Forecast[forecast](h) }

func (f *forecast) hides(k Key) bool {
	for _, each := range k.Lineage() {
		if f.removed[each] {
			return true
		}
	}
	return false
}

func (f *forecast) create(k Key) {
	if f.made == nil {
		f.made = map[Key]map[string]*Data{}
	}
	for _, each := range append(k.Lineage(), k.Folded()) {
		if f.made[each] == nil {
			f.made[each] = map[string]*Data{}
		}
	}
}

func (k Key) call(h host.Reader, f func(System) error) error {
	system, err := win32.System[System](h, native{})
	if err != nil {
		return err
	}
	if err := f(system); err != nil {
		return fmt.Errorf("%s: %w", k, err)
	}
	return nil
}

func found(err error) (bool, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Exists reports whether the key exists.
func (k Key) Exists(h host.Reader) (bool, error) {
	if f := forecastOf(h); f.made[k.Folded()] != nil || f.hides(k) {
		return f.made[k.Folded()] != nil, nil
	}
	return found(k.call(h, func(s System) error { return s.OpenKey(k) }))
}

// Read returns a value; "" names the key's default one.
func (k Key) Read(h host.Reader, name string) (data Data, exists bool, err error) {
	f := forecastOf(h)
	if foreseen, changed := f.made[k.Folded()][win32.Fold(name)]; foreseen != nil {
		return *foreseen, true, nil
	} else if changed || f.hides(k) {
		return Data{}, false, nil
	}
	exists, err = found(k.call(h, func(s System) (err error) {
		data, err = s.ReadValue(k, name)
		return err
	}))
	return data, exists, err
}

// Subkeys lists the names of the key's subkeys as they are now.
func (k Key) Subkeys(h host.Reader) (names []string, err error) {
	err = k.call(h, func(s System) (err error) {
		names, err = s.Subkeys(k)
		return err
	})
	return names, err
}

// ValueNames lists the names of the key's values as they are now.
func (k Key) ValueNames(h host.Reader) (names []string, err error) {
	err = k.call(h, func(s System) (err error) {
		names, err = s.ValueNames(k)
		return err
	})
	return names, err
}

// Create makes the key and its ancestors. Those that are volatile last until the next boot.
func (k Key) Create(volatile bool) win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return k.call(w.Reader, func(s System) error { return s.CreateKey(k, volatile) })
		},
		Foresee: func(h host.Reader) {
			for _, each := range k.Lineage() {
				if exists, err := each.Exists(h); exists || err != nil {
					break
				}
				security.ForeseeNew(h, each.Object())
			}
			forecastOf(h).create(k)
		},
	}
}

// Set writes a value, in a key that it creates if need be, or deletes it for nil.
// A change to the environment is broadcast.
func (k Key) Set(name string, data *Data) win32.Change {
	write := func(s System) error {
		if data == nil {
			return s.DeleteValue(k, name)
		}
		if err := s.CreateKey(k, false); err != nil {
			return err
		}
		return s.WriteValue(k, name, *data)
	}
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			defer w.Forget()
			err := k.call(w.Reader, write)
			if err == nil && (k.IsWithin(Environment(true)) || k.IsWithin(Environment(false))) {
				_ = Broadcast(w) // The value is stored; a window that does not answer is no failure of that.
			}
			return err
		},
		Foresee: func(h host.Reader) {
			f := forecastOf(h)
			f.create(k)
			f.made[k.Folded()][win32.Fold(name)] = data
		},
	}
}

// Remove deletes the key and all below it. It lists the keys that it removed, even if it fails.
func (k Key) Remove(w host.Writer) (removed []Key, err error) {
	if err := k.CheckRemovable(); err != nil {
		return nil, err
	}
	defer w.Forget()
	err = k.call(w.Reader, func(s System) (err error) {
		removed, err = s.DeleteTree(k)
		return err
	})
	return removed, err
}

// ForeseeRemoval records, in a dry run, what Remove would have done.
func (k Key) ForeseeRemoval(h host.Reader) {
	f := forecastOf(h)
	if f.removed == nil {
		f.removed = map[Key]bool{}
	}
	f.removed[k.Folded()] = true
	maps.DeleteFunc(f.made, func(each Key, _ map[string]*Data) bool { return each.IsWithin(k) })
}

// Broadcast tells the programs of the minion's own session that the environment has changed.
func Broadcast(w host.Writer) error {
	system, err := win32.System[System](w.Reader, native{})
	if err != nil {
		return err
	}
	return system.Broadcast()
}
