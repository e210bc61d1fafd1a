package shares

import (
	"errors"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Definition holds the arguments that describe a share. What is not given is left as it is.
type Definition struct {
	Name        string     `arg:"name,required"`                                    // The share's name. One that ends in $ is hidden.
	Path        string     `arg:"path,required"`                                    // The folder, which must exist. To change it, the share is made anew.
	Description *args.Text `arg:"description"`                                      // What it is for.
	MaxUsers    *int       `arg:"max_users"`                                        // How many may be connected at once; 0 for any number.
	Caching     string     `arg:"caching" choices:"manual,documents,programs,none"` // What clients may keep for use offline.
	AccessBased *bool      `arg:"access_based_enumeration"`                         // Show each user only what that user may read.
	Encrypt     *bool      `arg:"encrypt_data"`                                     // Demand SMB 3 encryption.
	Full        []string   `arg:"full_access"`                                      // Accounts with full control. With any of these four lists, they are the whole DACL.
	Change      []string   `arg:"change_access"`                                    // Accounts that may read, write and delete.
	Read        []string   `arg:"read_access"`                                      // Accounts that may read. With none of the four lists, a new share has Everyone here.
	Denied      []string   `arg:"no_access"`                                        // Accounts that are denied everything.
}

// Compare works out what would make the share so.
func (d Definition) Compare(h host.Reader) (u win32.Update, err error) {
	from, err := Find(h, d.Name)
	if err != nil {
		return u, err
	}
	before := Share{Name: d.Name, MaxUsers: unlimited, Security: security.Descriptor{DACL: &security.ACL{}}}
	if u.IsNew = from == nil; !u.IsNew {
		before = *from
	}
	to, err := d.over(h, before)
	if err == nil {
		to.Security, err = d.secure(h, before.Security, u.IsNew)
	}
	if err != nil {
		return u, err
	}
	u.Changes, u.Change = value.NewMap(0), to.store(from)
	old := before.Settings()
	for key, now := range to.Settings().All() {
		if was, _ := old.Get(key); was != now {
			u.Changes.Set(key, value.MapOf("old", was, "new", now))
		}
	}
	if before.Security.Differing(to.Security) != 0 {
		u.Changes.Set("access", security.Change{Object: to.object(), Before: before.Security, After: to.Security}.Describe(h))
	}
	return u, nil
}

func (d Definition) over(h host.Reader, s Share) (Share, error) {
	if path := filepath.Clean(d.Path); !filepath.IsAbs(path) {
		return s, errors.New("path must be absolute")
	} else if win32.Fold(path) != win32.Fold(filepath.Clean(s.Path)) {
		if s.Path = path; !files.IsDir(h, path) {
			return s, host.Absentf("there is no folder %s to share", path)
		}
	}
	if d.Description != nil {
		s.Description = string(*d.Description)
	}
	if d.MaxUsers != nil {
		if s.MaxUsers = uint32(*d.MaxUsers); int(s.MaxUsers) != *d.MaxUsers {
			return s, errors.New("max_users is out of range")
		} else if s.MaxUsers == 0 {
			s.MaxUsers = unlimited
		}
	}
	s.setCaching(d.Caching)
	for bit, on := range map[uint32]*bool{accessBased: d.AccessBased, encrypted: d.Encrypt} {
		if on != nil && *on {
			s.Flags |= bit
		} else if on != nil {
			s.Flags &^= bit
		}
	}
	return s, nil
}

func (d Definition) secure(h host.Reader, have security.Descriptor, isNew bool) (security.Descriptor, error) {
	if d.Full == nil && d.Change == nil && d.Read == nil && d.Denied == nil {
		if d.Read = []string{"Everyone"}; !isNew {
			return have, nil
		}
	}
	rules := security.Rules{Replace: security.Everything}
	for _, list := range []struct {
		accounts []string
		kind     security.Type
		right    string
	}{{d.Denied, security.Deny, "full_control"}, {d.Full, security.Allow, "full_control"}, {d.Change, security.Allow, "change"}, {d.Read, security.Allow, "read"}} {
		mask, problem := security.Share.ParseRight(list.right)
		if problem != nil {
			return have, problem
		}
		for _, name := range list.accounts {
			account, err := sam.Resolve(h, name)
			if err != nil {
				return have, err
			}
			rules.Present = append(rules.Present, security.Entry{Type: list.kind, Mask: mask, SID: account.SID})
		}
	}
	return security.Policy{DACL: rules}.Apply(security.Share, have, security.Descriptor{}), nil
}
