// Package acl holds the acl.* state types, for POSIX access control lists.
package acl

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/acl"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

// Types lists the state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Present]("acl.present", "Linux"),
		states.Define[Absent]("acl.absent", "Linux"),
		states.Define[ListPresent]("acl.list_present", "Linux"),
		states.Define[ListAbsent]("acl.list_absent", "Linux"),
	}
}

// Target holds the arguments that all the types have.
type Target struct {
	Name    string `arg:"name,required"`     // The absolute path of a file or folder.
	Type    string `arg:"acl_type,required"` // user, group, other or mask; with default: before it, in a folder's default list.
	Recurse bool   `arg:"recurse"`           // Do the same to all that is below it, but for links.
}

// Present makes sure that a list has an entry. When it changes, the mask is fitted to the entries.
type Present struct {
	Target
	Who   string `arg:"acl_name"` // The user or group; if unset, the file's owner or group.
	Perms Perms  `arg:"perms"`    // Letters of rwx, with X for x on folders and programs only, or one digit.
	Force bool   `arg:"force"`    // When the entry must change, also drop the list's other named entries.
}

// Plan implements states.State.
func (s Present) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	described := value.MapOf("new", value.MapOf("acl_name", s.Who, "acl_type", s.Type, "perms", string(s.Perms)))
	return s.plan(ctx, env.Host, []string{s.Who}, described, func(list acl.List, whos []acl.Who, info files.Info) {
		have, found := list[whos[0]]
		if found && have == s.Perms.on(info) {
			return
		}
		if found && !described.Has("old") {
			described.Set("old", value.MapOf("acl_name", s.Who, "acl_type", s.Type, "perms", have.String()))
		}
		maps.DeleteFunc(list, func(who acl.Who, _ acl.Perms) bool { return s.Force && who.IsNamed() })
		list[whos[0]] = s.Perms.on(info)
	})
}

// ListPresent makes sure that a list has the same entry for several users or groups.
type ListPresent struct {
	Target
	Whos  []string `arg:"acl_names"` // The users or groups.
	Perms Perms    `arg:"perms"`     // Letters of rwx, with X for x on folders and programs only, or one digit.
	Force bool     `arg:"force"`     // Drop the entries of all other users, or of all other groups.
}

// Plan implements states.State.
func (s ListPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	_, tag, err := s.kind()
	if err != nil {
		return states.Plan{}, err
	}
	described := value.MapOf("new", value.MapOf("acl_name", strings.Join(s.Whos, ", "), "acl_type", s.Type, "perms", string(s.Perms)))
	return s.plan(ctx, env.Host, s.Whos, described, func(list acl.List, whos []acl.Who, info files.Info) {
		maps.DeleteFunc(list, func(who acl.Who, _ acl.Perms) bool { return s.Force && who.IsNamed() && who.Tag == tag })
		for _, who := range whos {
			list[who] = s.Perms.on(info)
		}
	})
}

// Absent makes sure that a list has no entry for a user or group.
type Absent struct {
	Target
	Who string   `arg:"acl_name"` // The user or group.
	_   struct{} `inert:"perms"`
}

// Plan implements states.State.
func (s Absent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return ListAbsent{s.Target, []string{s.Who}}.Plan(ctx, env)
}

// ListAbsent makes sure that a list has no entry for any of several users or groups.
type ListAbsent struct {
	Target
	Whos []string `arg:"acl_names"` // The users or groups.
}

// Plan implements states.State.
func (s ListAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	var known []string
	for _, name := range s.Whos {
		switch who, err := s.who(ctx, env.Host, name); {
		case host.IsAbsent(err): // An account that is gone can be named only by its id.
		case err != nil:
			return states.Plan{}, err
		case !who.IsNamed():
			return states.Plan{}, fmt.Errorf("only the entry of a named user or group can be removed, not %s", s.Type)
		default:
			known = append(known, name)
		}
	}
	described := value.MapOf("old", value.MapOf("acl_name", strings.Join(s.Whos, ", "), "acl_type", s.Type))
	return s.plan(ctx, env.Host, known, described, func(list acl.List, whos []acl.Who, _ files.Info) {
		for _, who := range whos {
			delete(list, who)
		}
	})
}

// Perms is a perms argument.
type Perms string

// DecodeArg implements args.Decoder.
func (p *Perms) DecodeArg(v value.Value, _ string) error {
	text := value.Str(v)
	if len(text) == 1 && text[0] >= '0' && text[0] <= '7' {
		text = acl.Perms(text[0] - '0').String()
	}
	if *p = Perms(text); strings.Trim(text, "rwxX-") != "" {
		return fmt.Errorf("want letters of rwxX or one digit, not %s", text)
	}
	return nil
}

func (p Perms) on(info files.Info) (perms acl.Perms) {
	for i, letter := range "xwr" {
		if strings.ContainsRune(string(p), letter) {
			perms |= 1 << i
		}
	}
	if strings.Contains(string(p), "X") && (info.IsDir() || info.Mode&0o111 != 0) {
		perms |= 1
	}
	return perms
}

func (t Target) kind() (acl.Scope, acl.Tag, error) {
	scope, word := acl.Access, t.Type
	if prefix, rest, ok := strings.Cut(word, ":"); ok && (prefix == "d" || prefix == "default") {
		scope, word = acl.Default, rest
	}
	for name, tag := range map[string]acl.Tag{"user": acl.User, "group": acl.Group, "mask": acl.Mask, "other": acl.Other} {
		if word == name || word == name[:1] {
			return scope, tag, nil
		}
	}
	return scope, 0, fmt.Errorf("acl_type must be user, group, other or mask, perhaps after default:, not %s", t.Type)
}

func (t Target) who(ctx context.Context, h host.Reader, name string) (who acl.Who, err error) {
	_, who.Tag, err = t.kind()
	var a files.Attributes
	switch {
	case err != nil:
	case name == "" && who.Tag == acl.User:
		who.Tag = acl.Owner
	case name == "" && who.Tag == acl.Group:
		who.Tag = acl.OwningGroup
	case name == "":
	case who.Tag == acl.User:
		if a, err = (file.Owner{User: name}).Attributes(ctx, h, nil); err == nil {
			who.ID = uint32(*a.UID)
		}
	case who.Tag == acl.Group:
		if a, err = (file.Owner{Group: name}).Attributes(ctx, h, nil); err == nil {
			who.ID = uint32(*a.GID)
		}
	default:
		err = fmt.Errorf("an entry of type %s has no name", t.Type)
	}
	return who, err
}

func (t Target) plan(ctx context.Context, h host.Reader, names []string, described *value.Map, edit func(acl.List, []acl.Who, files.Info)) (plan states.Plan, err error) {
	scope, tag, err := t.kind()
	if err != nil {
		return plan, err
	}
	whos := make([]acl.Who, len(names))
	for i, name := range names {
		if whos[i], err = t.who(ctx, h, name); err != nil {
			return plan, err
		}
	}
	top, err := file.Path(ctx, h, t.Name)
	if err == nil {
		top, err = files.Resolve(h, top)
	}
	if err != nil {
		return plan, err
	}
	var changes []files.Change
	err = files.WalkFrom(h, top, func(path string, info files.Info) error {
		if info.IsDir() || info.IsRegular() && scope == acl.Access {
			list, err := edited(h, path, info, scope, tag, func(list acl.List) { edit(list, whos, info) })
			if err != nil {
				return err
			} else if list != nil {
				changes = append(changes, acl.Write(path, scope, list))
			}
		} else if path == top {
			return fmt.Errorf("%s is a %s, and cannot have an entry of type %s", path, info.Kind(), t.Type)
		}
		if !t.Recurse {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil || len(changes) == 0 {
		return states.Plan{Comment: "Permissions are in the desired state"}, err
	}
	paths := fmt.Sprintf("%d paths", len(changes))
	return file.Doing(described, "Updated permissions on "+paths, "Permissions will be updated on "+paths, changes...), nil
}

// edited returns the list that edit makes of a path's, or nil if that is the same.
func edited(h host.Reader, path string, info files.Info, scope acl.Scope, tag acl.Tag, edit func(acl.List)) (acl.List, error) {
	have, err := acl.Read(h, path, info, scope)
	if err != nil {
		return nil, err
	}
	want := maps.Clone(have)
	if edit(want); maps.Equal(want, have) {
		return nil, nil
	}
	base, err := acl.Read(h, path, info, acl.Access)
	if want.Complete(base); tag != acl.Mask {
		want.FitMask()
	}
	return want, err
}
