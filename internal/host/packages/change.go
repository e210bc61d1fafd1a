package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

// A lock that another process holds, such as unattended-upgrades, is tried again until lockPatience has passed.
const (
	lockPatience = 15 * time.Minute
	lockRetry    = time.Second
)

type runFunc func(context.Context, command.Spec) (command.Result, error)

func (m Manager) run(ctx context.Context, run runFunc, op operation, targets []target, o Options) error {
	spec, deadline := m.p.command(op, targets, o), time.Now().Add(lockPatience)
	switch {
	case len(spec.Argv) > 0:
	case op == hold || op == unhold:
		return errNoHolds
	case op == refresh: // With no repositories there is nothing to fetch.
		return nil
	default:
		return errNoRepositories
	}
	for {
		result, err := run(ctx, spec)
		if err != nil {
			return err
		}
		if verdict := m.p.verdict(result); verdict == succeeded {
			return nil
		} else if verdict == failed || time.Now().After(deadline) {
			return withOutput(result)
		}
		if clock.Sleep(ctx, lockRetry) != nil {
			return errors.Join(context.Cause(ctx), result.Err())
		}
	}
}

var errNoHolds = errors.New("this package manager cannot hold packages")

// withOutput adds the last of the standard output, where managers explain what conflicts or which script failed.
func withOutput(result command.Result) error {
	const kept = 20
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	if strings.TrimSpace(result.Stderr) == "" || lines[0] == "" {
		return result.Err()
	}
	return fmt.Errorf("%w\n%s", result.Err(), strings.Join(lines[max(len(lines)-kept, 0):], "\n"))
}

// Track calls change, and describes what it did to the installed packages, even if it fails.
func (m Manager) Track(ctx context.Context, w host.Writer, change func() error) (*value.Map, error) {
	before, err := m.Database(ctx, w.Reader)
	if err != nil {
		return value.NewMap(0), err
	}
	failure := change()
	after, err := m.Database(ctx, w.Reader)
	if err != nil {
		return value.NewMap(0), errors.Join(failure, err)
	}
	return before.Changes(after), failure
}

// Blocked lists those of the wanted packages that are installed and held, and refuses them unless holds may be updated.
func (m Manager) Blocked(ctx context.Context, h host.Reader, wants []Want, o Options) (blocked []string, err error) {
	db, err := m.Database(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, w := range wants {
		blocked = append(blocked, db.Find(w.Name)...)
	}
	if len(blocked) == 0 {
		return nil, nil
	}
	held := m.heldIfAny(ctx, h)
	blocked = slices.DeleteFunc(blocked, func(name string) bool { return !slices.Contains(held, name) })
	if len(blocked) > 0 && !o.UpdateHolds && !o.ForceYes {
		return nil, fmt.Errorf("%s is held: set update_holds to change it anyway", strings.Join(blocked, ", "))
	}
	return blocked, nil
}

// Install installs, upgrades or downgrades packages, and describes what changed.
func (m Manager) Install(ctx context.Context, w host.Writer, wants []Want, o Options) (*value.Map, error) {
	changes, err := m.Track(ctx, w, func() error {
		if p, ok := m.p.(installer); ok {
			return p.install(ctx, w, wants, o)
		}
		blocked, err := m.Blocked(ctx, w.Reader, wants, o)
		if err != nil {
			return err
		}
		links, err := os.MkdirTemp("", "natron-pkg-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(links)
		batches, err := m.batch(ctx, w.Reader, wants, links, o)
		if err != nil {
			return err
		}
		err = m.SetHeld(ctx, w, blocked, false)
		for _, op := range []operation{install, downgrade, reinstall, installFiles} {
			if err == nil && len(batches[op]) > 0 {
				err = m.run(ctx, w.Run, op, batches[op], o)
			}
		}
		return errors.Join(err, m.SetHeld(context.WithoutCancel(ctx), w, blocked, true))
	})
	if err != nil || !o.Reinstall {
		return changes, err
	}
	db, err := m.Database(ctx, w.Reader)
	for _, want := range wants {
		if err == nil && !changes.Has(want.Name) {
			changes.Set(want.Name, value.MapOf("old", db.Version(want.Name), "new", db.Version(want.Name)))
		}
	}
	return changes, err
}

// batch sorts packages by the command that they need. Only yum and pkg need a command for downgrades;
// the others must see those together with the rest, which may depend on them.
func (m Manager) batch(ctx context.Context, h host.Reader, wants []Want, links string, o Options) (map[operation][]target, error) {
	db, err := m.Database(ctx, h)
	if err != nil {
		return nil, err
	}
	var versioned []string
	for _, w := range wants {
		if w.Version != "" {
			versioned = append(versioned, w.Name)
		}
	}
	if err := m.Ask(ctx, h, versioned, o); err != nil {
		return nil, err
	}
	batches := map[operation][]target{}
	for _, w := range wants {
		op, t, installed := install, target{name: w.Name, newest: w.Version == Latest}, db.Versions(w.Name)
		switch {
		case w.Source != nil:
			op = installFiles
			t.name, err = m.stage(ctx, w, links)
		case w.Version != "":
			t.version, err = m.Choose(ctx, h, w, o)
		}
		switch {
		case err != nil:
			return nil, err
		case op == installFiles || len(installed) == 0:
		case o.Reinstall && (t.version == "" || slices.Contains(installed, t.version)):
			op = reinstall
		case (m.p == dnf{program: "yum"} || m.p == freeBSD{}) && t.version != "" && !t.newest:
			if order, err := m.Compare(ctx, h, t.version, installed[0], false); err != nil {
				return nil, err
			} else if order < 0 {
				op = downgrade
			}
		}
		batches[op] = append(batches[op], t)
	}
	return batches, nil
}

// stage fetches a file, and gives it a name by which the manager will know it for one.
func (m Manager) stage(ctx context.Context, w Want, links string) (string, error) {
	path, err := localPath(ctx, w.Source)
	if err != nil || strings.HasSuffix(path, m.suffix) {
		return path, err
	}
	link := filepath.Join(links, filepath.Base(w.Name)+m.suffix)
	return link, os.Symlink(path, link)
}

func named(names []string) []target {
	targets := make([]target, len(names))
	for i, name := range names {
		targets[i].name = name
	}
	return targets
}

// Removable lists the installed packages that wants stand for; for a purge, also what is left of removed ones.
func (m Manager) Removable(ctx context.Context, h host.Reader, wants []Want, purged bool, o Options) (found []Want, err error) {
	db, err := m.Database(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, w := range wants {
		for _, name := range db.Find(w.Name) {
			for _, version := range db.Installed[name] {
				if ok, err := m.Allows(ctx, h, w.Version, version, o); err != nil {
					return nil, err
				} else if ok {
					found = append(found, Want{Name: name, Version: version})
				}
			}
		}
		for _, name := range db.FindResidual(w.Name) {
			if purged {
				found = append(found, Want{Name: name, Version: db.Residual[name]})
			}
		}
	}
	slices.SortFunc(found, func(a, b Want) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(found), nil
}

// Remove removes what Removable found, and describes what changed.
func (m Manager) Remove(ctx context.Context, w host.Writer, found []Want, purged bool, o Options) (*value.Map, error) {
	return m.Track(ctx, w, func() error {
		db, err := m.Database(ctx, w.Reader)
		if err != nil || len(found) == 0 {
			return err
		} else if p, ok := m.p.(installer); ok {
			return p.remove(ctx, w, found, o)
		}
		op, targets := remove, make([]target, len(found))
		if purged {
			op = purge
		}
		for i, want := range found {
			if targets[i].name = want.Name; len(db.Installed[want.Name]) > 1 {
				targets[i].version = want.Version
			}
		}
		blocked, err := m.Blocked(ctx, w.Reader, found, o)
		if err == nil {
			err = m.SetHeld(ctx, w, blocked, false)
		}
		if err != nil {
			return err
		}
		return m.run(ctx, w.Run, op, targets, o)
	})
}

func upgradeOperation(dist bool) operation {
	if dist {
		return distUpgrade
	}
	return upgrade
}

// Upgrade upgrades every package, and describes what changed. With dist, apt may add and remove packages to do so.
func (m Manager) Upgrade(ctx context.Context, w host.Writer, dist bool, o Options) (*value.Map, error) {
	return m.Track(ctx, w, func() error { return m.run(ctx, w.Run, upgradeOperation(dist), nil, o) })
}

// SetHeld holds packages at their versions, or lets them go.
func (m Manager) SetHeld(ctx context.Context, w host.Writer, names []string, held bool) error {
	op, together := unhold, max(len(names), 1)
	if held {
		op = hold
	}
	if m.p == (freeBSD{}) { // Older releases of pkg lock take one name.
		together = 1
	}
	for some := range slices.Chunk(names, together) {
		if err := m.run(ctx, w.Run, op, named(some), Options{}); err != nil {
			return err
		}
	}
	return nil
}

// HoldResult describes, as Salt's pkg.hold and pkg.unhold do, a package's hold being set or found set.
func HoldResult(name string, held, changed bool) *value.Map {
	changes, comment := value.NewMap(0), "is already set not to be held"
	switch {
	case held && changed:
		changes, comment = value.MapOf("old", "install", "new", "hold"), "is now being held"
	case changed:
		changes, comment = value.MapOf("old", "hold", "new", "install"), "is no longer being held"
	case held:
		comment = "is already set to be held"
	}
	return value.MapOf("name", name, "changes", changes, "result", true, "comment", "Package "+name+" "+comment+".")
}
