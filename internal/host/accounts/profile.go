package accounts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

// Profile holds the comma-separated parts of a user's GECOS field, in the order of ProfileKeys.
type Profile [5]string

// ProfileKeys gives Salt's names for the parts of a Profile.
func ProfileKeys() Profile {
	return Profile{"fullname", "roomnumber", "workphone", "homephone", "other"}
}

// Profile splits the GECOS field. Only its last part can hold commas.
func (u User) Profile() (p Profile) {
	copy(p[:], strings.SplitN(u.Gecos, ",", len(p)))
	return p
}

// With returns the profile with one part changed.
func (p Profile) With(part int, text string) (Profile, error) {
	if p[part] = text; part < len(p)-1 && strings.Contains(text, ",") {
		return p, fmt.Errorf("%s cannot hold a comma, as %q does", ProfileKeys()[part], text)
	}
	return p, nil
}

// Gecos joins the parts.
func (p Profile) Gecos() string { return strings.TrimRight(strings.Join(p[:], ","), ",") }

// Memberships lists the groups of the local group file that name a user as a member.
func Memberships(h host.Reader, user string) ([]Group, error) {
	t, err := group().local(h)
	if err != nil {
		return nil, err
	}
	var groups []Group
	foreseen := forecastOf[Group](h)
	var changed []string
	for _, g := range having(t, user) {
		if foreseen.covers(g) {
			changed = append(changed, g.Name)
		} else {
			groups = append(groups, g)
		}
	}
	for layer := range foreseen.layers {
		changed = append(changed, layer.joined[user]...)
	}
	slices.Sort(changed)
	for _, name := range slices.Compact(changed) {
		if found, _ := foreseen.named(name); slices.Contains(found.entry.Members, user) {
			groups = append(groups, found.entry)
		}
	}
	return groups, nil
}

// GroupNames lists all of a user's groups, the primary one included, in order of name.
func GroupNames(ctx context.Context, h host.Reader, u User) ([]string, error) {
	groups, err := Memberships(h, u.Name)
	if err != nil {
		return nil, err
	}
	gids, err := directoryGIDs(ctx, h, u)
	if err != nil {
		return nil, err
	}
	for _, gid := range append(gids, u.GID) {
		if g, found, err := GroupByID(ctx, h, gid); err != nil {
			return nil, err
		} else if found {
			groups = append(groups, g)
		}
	}
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.Name
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// directoryGIDs asks the name service for the groups of a user who is not in the local file.
func directoryGIDs(ctx context.Context, h host.Reader, u User) ([]int, error) {
	t, err := passwd().local(h)
	if err != nil {
		return nil, err
	}
	if _, local := t.named(u.Name); local || forecastOf[User](h).covers(u) {
		return nil, nil
	}
	h.Defaults = host.Defaults{}
	out, err := h.Output(ctx, command.Tool("id", "-G", "--", u.Name))
	var gids []int
	for field := range strings.FieldsSeq(out) {
		gids = append(gids, number(field))
	}
	return gids, err
}

// Info describes a user as Salt's user.info does.
func (u User) Info(p host.Platform, groups []string) *value.Map {
	info := value.MapOf("gid", u.GID, "groups", value.ListOf(groups), "home", u.Home, "name", u.Name,
		"passwd", u.Password, "shell", u.Shell, "uid", u.UID)
	profile := u.Profile()
	for i, key := range ProfileKeys() {
		info.Set(key, profile[i])
	}
	if isFreeBSD(p) {
		info.Delete("other")
	}
	return info
}

// UserInfo is Info for a name. It is empty if there is no such user.
func UserInfo(ctx context.Context, h host.Reader, name string) (*value.Map, error) {
	u, found, err := LookupUser(ctx, h, name)
	if err != nil || !found {
		return value.NewMap(0), err
	}
	groups, err := GroupNames(ctx, h, u)
	return u.Info(h.Platform, groups), err
}

// Info describes a group as Salt's group.info does.
func (g Group) Info() *value.Map {
	return value.MapOf("name", g.Name, "passwd", g.Password, "gid", g.GID, "members", value.ListOf(g.Members))
}

// GroupInfo is Info for a name. It is empty if there is no such group.
func GroupInfo(ctx context.Context, h host.Reader, name string) (*value.Map, error) {
	g, found, err := LookupGroup(ctx, h, name)
	if err != nil || !found {
		return value.NewMap(0), err
	}
	return g.Info(), nil
}

// ResolveGroup finds a group that must exist by its number or its name.
func ResolveGroup(ctx context.Context, h host.Reader, nameOrGID string) (Group, error) {
	if gid := number(nameOrGID); gid >= 0 {
		if g, found, err := GroupByID(ctx, h, gid); found || err != nil {
			return g, err
		}
	}
	return RequireGroup(ctx, h, nameOrGID)
}
