package accounts

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// LookupUser finds a user by name.
func LookupUser(ctx context.Context, h host.Reader, name string) (User, bool, error) {
	return passwd().named(ctx, h, name)
}

// UserByID finds the first user that has a uid.
func UserByID(ctx context.Context, h host.Reader, uid int) (User, bool, error) {
	return passwd().numbered(ctx, h, uid)
}

// Users lists every user that the system will enumerate.
func Users(ctx context.Context, h host.Reader) ([]User, error) { return passwd().all(ctx, h) }

// LookupGroup finds a group by name.
func LookupGroup(ctx context.Context, h host.Reader, name string) (Group, bool, error) {
	return group().named(ctx, h, name)
}

// GroupByID finds the first group that has a gid.
func GroupByID(ctx context.Context, h host.Reader, gid int) (Group, bool, error) {
	return group().numbered(ctx, h, gid)
}

// Groups lists every group that the system will enumerate.
func Groups(ctx context.Context, h host.Reader) ([]Group, error) { return group().all(ctx, h) }

// RequireUser is LookupUser for a user that must exist. Otherwise its error is host.IsAbsent.
func RequireUser(ctx context.Context, h host.Reader, name string) (User, error) {
	u, found, err := LookupUser(ctx, h, name)
	if err == nil && !found {
		err = host.Absentf("User '%s' does not exist", name)
	}
	return u, err
}

// RequireGroup is LookupGroup for a group that must exist. Otherwise its error is host.IsAbsent.
func RequireGroup(ctx context.Context, h host.Reader, name string) (Group, error) {
	g, found, err := LookupGroup(ctx, h, name)
	if err == nil && !found {
		err = host.Absentf("Group '%s' does not exist", name)
	}
	return g, err
}

// database is one of the name service's, and the local file behind it.
type database[E entry] struct {
	name  string
	parse func(fields []string) (E, bool)
}

func passwd() database[User] { return database[User]{"passwd", parseUser} }
func group() database[Group] { return database[Group]{"group", parseGroup} }

func (d database[E]) local(h host.Reader) (*table[E], error) {
	return readTable(h, "/etc/"+d.name, d.parse)
}

func (d database[E]) named(ctx context.Context, h host.Reader, name string) (e E, found bool, err error) {
	if foreseen, ok := forecastOf[E](h).named(name); ok {
		return foreseen.entry, !foreseen.gone, nil
	}
	t, err := d.local(h)
	if err != nil {
		return e, false, err
	}
	if e, found = t.named(name); found || name == "" || name[0] == '-' {
		return e, found, nil
	}
	if t, err = d.getent(ctx, h, name); err != nil {
		return e, false, err
	}
	// A directory may answer under another spelling of the name, and getent reads digits as an id.
	if _, err := strconv.Atoi(name); err != nil && len(t.entries) == 1 {
		return t.entries[0], true, nil
	}
	e, found = t.named(name)
	return e, found, nil
}

func (d database[E]) numbered(ctx context.Context, h host.Reader, id int) (e E, found bool, err error) {
	if id < 0 {
		return e, false, nil
	}
	t, err := d.local(h)
	if err != nil {
		return e, false, err
	}
	if _, local := t.byID[id]; !local {
		if t, err = d.getent(ctx, h, strconv.Itoa(id)); err != nil {
			return e, false, err
		}
	}
	foreseen := forecastOf[E](h)
	if e, found = t.numbered(id); found && !foreseen.covers(e) {
		return e, true, nil
	}
	for layer := range foreseen.layers {
		for _, holder := range layer.ids.within(id, id) {
			if foreseen.keeps(holder) {
				return d.named(ctx, h, holder.name)
			}
		}
	}
	return *new(E), false, nil
}

func (d database[E]) all(ctx context.Context, h host.Reader) ([]E, error) {
	t, err := d.getent(ctx, h, "")
	if err == nil && len(t.entries) == 0 {
		t, err = d.local(h)
	}
	if err != nil {
		return nil, err
	}
	return slices.Collect(forecastOf[E](h).over(t.entries)), nil
}

type answers[E entry] struct {
	sync.Mutex
	byKey map[string]*table[E]
}

// getent asks the name service (LDAP, sssd...), which a static binary cannot load. No key lists all.
func (d database[E]) getent(ctx context.Context, h host.Reader, key string) (*table[E], error) {
	known, err := host.Cached(h, func() (*answers[E], error) { return &answers[E]{byKey: map[string]*table[E]{}}, nil })
	if err != nil {
		return nil, err
	}
	known.Lock()
	defer known.Unlock()
	if t, ok := known.byKey[key]; ok {
		return t, nil
	}
	if d.ruledOut(ctx, h, key) {
		return &table[E]{}, nil
	}
	var keys []string
	if key != "" {
		keys = []string{key}
	}
	result, err := d.ask(ctx, h, keys...)
	if err == nil && result.Code != noSuchKey {
		err = result.Err()
	}
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		return nil, err
	}
	known.byKey[key] = parseTable(result.Stdout, d.parse)
	return known.byKey[key], nil
}

const noSuchKey = 2 // An exit code of getent's.

func (d database[E]) ask(ctx context.Context, h host.Reader, keys ...string) (command.Result, error) {
	spec := command.Tool("getent", d.name)
	spec.Argv = append(spec.Argv, keys...)
	h.Defaults = host.Defaults{} // Running as a user would need this very lookup.
	return h.Query(ctx, spec)
}
