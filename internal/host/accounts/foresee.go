package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
)

// Effect is how the accounts would stand after some changes, as far as that can be told beforehand.
// It is the forecast of a Reader of its own, so the lookups of this package answer from it.
type Effect struct{ host.Reader }

// Predict works out the effect of changes, and refuses those that the tools would refuse.
func Predict(ctx context.Context, h host.Reader, changes ...Change) (Effect, error) {
	if err := Check(h, changes...); err != nil {
		return Effect{}, err
	}
	e := Effect{host.Writer{Reader: h}.WithNewForecast().Reader}
	forecastOf[User](e.Reader).below = forecastOf[User](h)
	forecastOf[Group](e.Reader).below = forecastOf[Group](h)
	forecastOf[Shadow](e.Reader).below = forecastOf[Shadow](h)
	for _, change := range changes {
		if err := e.add(ctx, change); err != nil {
			return Effect{}, err
		}
	}
	return e, nil
}

// Foresee records the effect in a dry run's forecast.
func (e Effect) Foresee(h host.Reader) {
	forecastOf[User](h).take(forecastOf[User](e.Reader))
	forecastOf[Group](h).take(forecastOf[Group](e.Reader))
	forecastOf[Shadow](h).take(forecastOf[Shadow](e.Reader))
}

func (e Effect) add(ctx context.Context, change Change) error {
	switch c := change.(type) {
	case AddUser:
		return e.addUser(ctx, c)
	case ModifyUser:
		return e.modifyUser(ctx, c)
	case DeleteUser:
		return e.deleteUser(ctx, c)
	case SetHash:
		return e.editShadow(c.Name, func(s *Shadow) { s.Hash = c.Hash })
	case SetLock:
		return e.editShadow(c.Name, func(s *Shadow) {
			mark := LockMark(e.Platform)
			s.Hash = either(c.Locked, mark, "") + strings.TrimPrefix(s.Hash, mark)
		})
	case SetLimit:
		return e.editShadow(c.Name, func(s *Shadow) { s.Limits[c.Limit] = c.To })
	case AddGroup:
		_, err := e.addGroup(ctx, c)
		return err
	case SetGID:
		g, err := RequireGroup(ctx, e.Reader, c.Name)
		if err == nil {
			g.GID, err = group().claim(ctx, e.Reader, &c.GID, c.NonUnique, false)
		}
		foresee(e.Reader, g, false)
		return err
	case DeleteGroup:
		return e.deleteGroup(ctx, c)
	case SetMember:
		return e.setMember(ctx, c)
	}
	return nil
}

func (e Effect) addUser(ctx context.Context, c AddUser) error {
	defaults, err := readDefaults(e.Reader)
	if err != nil {
		return err
	}
	u := User{
		Name: c.Name, Password: either(isFreeBSD(e.Platform), "*", "x"), Gecos: c.Gecos,
		Home: cmp.Or(c.Home, defaults["HOME"]+"/"+c.Name), Shell: cmp.Or(c.Shell, defaults["SHELL"]),
	}
	if u.UID, err = passwd().claim(ctx, e.Reader, c.UID, c.NonUnique, c.System); err != nil {
		return err
	}
	switch {
	case c.Group != nil:
		u.GID = c.Group.GID
	case c.ownGroupIs(true), c.OwnGroup == nil && defaults["USERGROUPS_ENAB"] == "yes":
		u.GID, err = e.addOwnGroup(ctx, u, c.System)
	default:
		u.GID = number(defaults["GROUP"])
	}
	if err != nil {
		return err
	}
	foresee(e.Reader, u, false)
	shadow := Shadow{Name: c.Name, Hash: either(isFreeBSD(e.Platform), "*", "!"), Class: c.Class, Limits: map[Limit]int{}}
	for _, limit := range Limits(e.Platform) {
		shadow.Limits[limit] = -1
	}
	foresee(e.Reader, shadow, false)
	for _, name := range c.Groups {
		if err := e.setMember(ctx, SetMember{Group: name, User: c.Name, Member: true}); err != nil {
			return err
		}
	}
	return nil
}

func (e Effect) addOwnGroup(ctx context.Context, u User, system bool) (gid int, err error) {
	// Joining the group unasked could make a user named docker or sudo an administrator.
	if g, exists, err := LookupGroup(ctx, e.Reader, u.Name); err != nil || exists && isFreeBSD(e.Platform) {
		return g.GID, err
	} else if exists {
		return 0, fmt.Errorf("a group named %s already exists: to make it the user's own, set gid: %[1]s", u.Name)
	}
	own := AddGroup{Name: u.Name, System: system}
	if _, taken, err := GroupByID(ctx, e.Reader, u.UID); err != nil {
		return 0, err
	} else if !taken {
		own.GID = &u.UID
	}
	return e.addGroup(ctx, own)
}

func (e Effect) modifyUser(ctx context.Context, c ModifyUser) error {
	u, err := RequireUser(ctx, e.Reader, c.Name)
	if err == nil && c.UID != nil {
		u.UID, err = passwd().claim(ctx, e.Reader, c.UID, c.NonUnique, false)
	}
	if err != nil {
		return err
	}
	u.GID, u.Home = *cmp.Or(c.GID, &u.GID), *cmp.Or(c.Home, &u.Home)
	u.Shell, u.Gecos = *cmp.Or(c.Shell, &u.Shell), *cmp.Or(c.Gecos, &u.Gecos)
	foresee(e.Reader, u, false)
	if c.Class == nil {
		return nil
	}
	return e.editShadow(c.Name, func(s *Shadow) { s.Class = *c.Class })
}

func (e Effect) deleteUser(ctx context.Context, c DeleteUser) error {
	u, err := RequireUser(ctx, e.Reader, c.Name)
	if err != nil {
		return err
	}
	groups, err := Memberships(e.Reader, c.Name)
	if err != nil {
		return err
	}
	for _, g := range groups {
		foresee(e.Reader, g.without(c.Name), false)
	}
	foresee(e.Reader, u, true)
	foresee(e.Reader, Shadow{Name: c.Name}, true)
	defaults, err := readDefaults(e.Reader)
	if err != nil {
		return err
	}
	// The user's own group goes too, unless someone else is in it.
	own, found, err := LookupGroup(ctx, e.Reader, c.Name)
	if err != nil || !found || own.GID != u.GID || len(own.Members) > 0 || defaults["USERGROUPS_ENAB"] != "yes" {
		return err
	}
	user, err := e.primaryUser(own)
	foresee(e.Reader, own, user == "")
	return err
}

// primaryUser names a local user whose primary group is g, or is "".
func (e Effect) primaryUser(g Group) (string, error) {
	t, err := passwd().local(e.Reader)
	if err != nil {
		return "", err
	}
	for u := range forecastOf[User](e.Reader).over(t.entries) {
		if u.GID == g.GID {
			return u.Name, nil
		}
	}
	return "", nil
}

func (e Effect) editShadow(name string, edit func(*Shadow)) error {
	s, found, err := LookupShadow(e.Reader, name)
	if err != nil {
		return err
	} else if !found {
		return fmt.Errorf("user %s has no local password entry", name)
	}
	s.Limits = maps.Clone(s.Limits)
	edit(&s)
	foresee(e.Reader, s, false)
	return nil
}

func (e Effect) addGroup(ctx context.Context, c AddGroup) (int, error) {
	gid, err := group().claim(ctx, e.Reader, c.GID, c.NonUnique, c.System)
	foresee(e.Reader, Group{Name: c.Name, Password: either(isFreeBSD(e.Platform), "*", "x"), GID: gid}, false)
	return gid, err
}

func (e Effect) deleteGroup(ctx context.Context, c DeleteGroup) error {
	g, err := RequireGroup(ctx, e.Reader, c.Name)
	if err != nil {
		return err
	}
	user, err := e.primaryUser(g)
	if user != "" && !isFreeBSD(e.Platform) {
		return fmt.Errorf("group %s cannot be removed: it is the primary group of user %s", g.Name, user)
	}
	foresee(e.Reader, g, true)
	return err
}

func (e Effect) setMember(ctx context.Context, c SetMember) error {
	g, err := RequireGroup(ctx, e.Reader, c.Group)
	if err != nil {
		return err
	}
	if g = g.without(c.User); c.Member {
		g.Members = append(g.Members, c.User)
		forecastOf[Group](e.Reader).join(c.User, g.Name)
		_, err = RequireUser(ctx, e.Reader, c.User)
	}
	foresee(e.Reader, g, false)
	return err
}

func (g Group) without(user string) Group {
	g.Members = slices.DeleteFunc(slices.Clone(g.Members), func(member string) bool { return member == user })
	return g
}

// claim checks that a wanted id is free, or picks one as shadow-utils does: above the
// highest ordinary id in use, or below the lowest system id.
func (d database[E]) claim(ctx context.Context, h host.Reader, wanted *int, shared, system bool) (int, error) {
	kind := either(d.name == "passwd", "UID", "GID")
	if wanted != nil {
		holder, taken, err := d.numbered(ctx, h, *wanted)
		if name, _ := holder.key(); taken && !shared {
			err = fmt.Errorf("%s %d is already taken by %s", strings.ToLower(kind), *wanted, name)
		} else if *wanted < 0 {
			err = fmt.Errorf("%s %d is negative", strings.ToLower(kind), *wanted)
		}
		return *wanted, err
	}
	defaults, err := readDefaults(h)
	if err != nil {
		return 0, err
	}
	t, err := d.local(h)
	if err != nil {
		return 0, err
	}
	const lowestSystemID = 101
	first, last := number(defaults[kind+"_MIN"]), number(defaults[kind+"_MAX"])
	above, below, used := first, first-1, map[int]bool{} // Only system ids are noted as used.
	foreseen, lists := forecastOf[E](h), []holders{t.holders()}
	for layer := range foreseen.layers {
		lists = append(lists, layer.ids)
	}
	for _, list := range lists {
		for _, holder := range slices.Backward(list.within(first, last)) {
			if foreseen.keeps(holder) {
				above = max(above, holder.id+1)
				break
			}
		}
		for _, holder := range list.within(lowestSystemID, first-1) {
			if system && foreseen.keeps(holder) {
				below, used[holder.id] = min(below, holder.id-1), true
			}
		}
	}
	if !system || isFreeBSD(h.Platform) {
		return above, nil
	}
	if below < lowestSystemID {
		for below = first - 1; used[below]; {
			below--
		}
	}
	return below, nil
}

// toolDefaults holds the settings by which useradd fills in what it is not told.
type toolDefaults map[string]string

func readDefaults(h host.Reader) (toolDefaults, error) {
	return host.Cached(h, func() (toolDefaults, error) {
		defaults := toolDefaults{
			"UID_MIN": "1000", "UID_MAX": "60000", "GID_MIN": "1000", "GID_MAX": "60000",
			"HOME": "/home", "SHELL": "/bin/sh", "GROUP": "100", "USERGROUPS_ENAB": "yes",
		}
		for _, path := range []string{"/usr/etc/login.defs", "/etc/login.defs", "/etc/default/useradd"} {
			text, err := os.ReadFile(path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
			for line := range strings.Lines(string(text)) {
				if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) == 2 && defaults[words[0]] != "" {
					defaults[words[0]] = words[1]
				}
			}
		}
		return defaults, nil
	})
}
