// Package shares owns the folders that Windows shares over SMB.
package shares

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// The bits of SHARE_INFO_1005.
const (
	cachingBits  = 0x30
	cachingShift = 4
	accessBased  = 0x800
	encrypted    = 0x8000
)

const unlimited = math.MaxUint32

func cachingModes() []string { return []string{"manual", "documents", "programs", "none"} }

// Share is one that exists, or is wanted.
type Share struct {
	Name, Path, Description string
	MaxUsers, Flags         uint32
	Security                security.Descriptor
}

// System is the calls for shares. One that is missing gives fs.ErrNotExist.
type System interface {
	ShareNames() ([]string, error)
	ReadShare(name string) (Share, error)
	// AddShare sets all but the flags.
	AddShare(s Share) error
	// ChangeShare sets what differs, but for the path, which Windows cannot change.
	ChangeShare(from, to Share) error
	DeleteShare(name string) error
}

type native struct{}

// Names lists the shares, in order.
func Names(h host.Reader) ([]string, error) {
	system, err := win32.System[System](h, native{})
	if err != nil {
		return nil, err
	}
	names, err := system.ShareNames()
	win32.Sort(names)
	return names, err
}

// Find gives a share, or nil for none.
func Find(h host.Reader, name string) (*Share, error) {
	if name == "" || strings.ContainsAny(name, "\"/\\[]:|<>+=;,?*\x00") {
		return nil, fmt.Errorf("%q cannot be the name of a share", name)
	} else if foreseen, ok := win32.Foreseen[Share](h, name); ok {
		return foreseen, nil
	}
	system, err := win32.System[System](h, native{})
	if err != nil {
		return nil, err
	}
	s, err := system.ReadShare(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("share %s: %w", name, err)
	}
	return &s, nil
}

// Settings describes all but who may use the share, under the names of the arguments.
func (s Share) Settings() *value.Map {
	users := 0
	if s.MaxUsers != unlimited {
		users = int(s.MaxUsers)
	}
	return value.MapOf("path", s.Path, "description", s.Description, "max_users", users, "caching", cachingModes()[s.Flags&cachingBits>>cachingShift],
		"access_based_enumeration", s.Flags&accessBased != 0, "encrypt_data", s.Flags&encrypted != 0)
}

func (s Share) object() security.Object { return security.Object{Kind: security.Share, Name: s.Name} }

func (s Share) change(w host.Writer, do func(System) error) error {
	system, err := win32.System[System](w.Reader, native{})
	if err == nil {
		err = do(system)
	}
	if err != nil {
		return fmt.Errorf("share %s: %w", s.Name, err)
	}
	return nil
}

// Delete stops the sharing, which cuts off those who are connected. The folder stays.
func (s Share) Delete() win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return s.change(w, func(system System) error { return system.DeleteShare(s.Name) })
		},
		Foresee: func(h host.Reader) { win32.Foresee[Share](h, s.Name, nil) },
	}
}

// store turns from, if there is one, into this share. A share is made with its descriptor, so it is never open to more.
func (s Share) store(from *Share) win32.Change {
	add := func(system System, s Share) error {
		if err := system.AddShare(s); err != nil {
			return err
		}
		plain := s
		plain.Flags = 0
		if err := system.ChangeShare(plain, s); err != nil {
			return errors.Join(err, system.DeleteShare(s.Name)) // It would be served without its encryption.
		}
		return nil
	}
	apply := func(system System) error {
		switch {
		case from == nil:
			return add(system, s)
		case from.Path == s.Path:
			return system.ChangeShare(*from, s)
		}
		if err := system.DeleteShare(s.Name); err != nil {
			return err
		}
		if err := add(system, s); err != nil {
			return errors.Join(err, add(system, *from))
		}
		return nil
	}
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error { return s.change(w, apply) },
		Foresee: func(h host.Reader) {
			if from == nil {
				security.ForeseeNew(h, s.object())
			}
			security.ForeseeWrite(h, s.object(), s.Security)
			win32.Foresee(h, s.Name, &s)
		},
	}
}

func (s *Share) setCaching(mode string) {
	if number := slices.Index(cachingModes(), mode); number >= 0 {
		s.Flags = s.Flags&^cachingBits | uint32(number)<<cachingShift
	}
}
