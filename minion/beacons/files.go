package beacons

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

// settle is how long changes are gathered, so that a file that is written in many pieces gives one event.
const settle = 100 * time.Millisecond

// watched is one path of the inotify beacon.
type watched struct {
	path    string
	Mask    []string      `arg:"mask"`
	Recurse bool          `arg:"recurse"`
	AutoAdd bool          `arg:"auto_add"`
	Exclude []value.Value `arg:"exclude"`

	excluded []func(path string) bool
}

// operation gives what the library calls a change that inotify's mask names, or 0.
func operation(mask string) fsnotify.Op {
	switch mask {
	case "create", "moved_to":
		return fsnotify.Create
	case "modify", "close_write":
		return fsnotify.Write
	case "delete", "delete_self":
		return fsnotify.Remove
	case "moved_from", "move_self":
		return fsnotify.Rename
	case "attrib":
		return fsnotify.Chmod
	}
	return 0
}

func (b *beacon) files() (func(context.Context), error) {
	var options struct {
		Files *value.Map `arg:"files,required"`
		_     struct{}   `inert:"coalesce"`
	}
	if err := args.Bind(&options, nil, b.Own); err != nil {
		return nil, err
	}
	w := &watcher{beacon: b}
	for path, own := range options.Files.All() {
		p := &watched{path: filepath.Clean(value.Str(path)), Mask: []string{"create", "delete", "modify"}}
		if err := p.read(own); err != nil {
			return nil, fmt.Errorf("%s: %s", p.path, err.Error())
		}
		w.paths = append(w.paths, p)
	}
	// The longest path that holds a change decides on it.
	slices.SortStableFunc(w.paths, func(a, b *watched) int { return len(b.path) - len(a.path) })
	return w.run, nil
}

func (p *watched) read(options value.Value) error {
	if !filepath.IsAbs(p.path) {
		return errors.New("the path is not absolute")
	}
	if err := bindOptions(p, options); err != nil {
		return err
	}
	for _, mask := range p.Mask {
		if operation(mask) == 0 {
			return fmt.Errorf("the mask %q is not supported: use create, modify, close_write, delete, delete_self, moved_to, moved_from, move_self or attrib", mask)
		}
	}
	for _, exclusion := range p.Exclude {
		text, isRegexp := value.Str(exclusion), false
		if m, ok := exclusion.(*value.Map); ok && m.Len() == 1 {
			how, _ := m.Entries()[0].Value.(*value.Map)
			text, isRegexp = value.Str(m.Entries()[0].Key), value.Truthy(how.At("regex"))
		}
		test := func(path string) bool { return strings.HasPrefix(path, text) || glob.Match(text, path) }
		if isRegexp {
			pattern, err := pyre.Compile(text, 0)
			if err != nil {
				return err
			}
			test = func(path string) bool {
				match, _ := pattern.Search(path)
				return match != nil
			}
		}
		p.excluded = append(p.excluded, test)
	}
	return nil
}

func (p *watched) excludes(path string) bool {
	return slices.ContainsFunc(p.excluded, func(test func(string) bool) bool { return test(path) })
}

func (p *watched) holds(path string) bool {
	below, err := filepath.Rel(p.path, path)
	return err == nil && filepath.IsLocal(below) && (p.Recurse || filepath.Dir(below) == ".")
}

type change struct{ tag, path, kind string }

type watcher struct {
	*beacon
	paths   []*watched
	notify  *fsnotify.Watcher
	pending []change
	known   map[change]bool
}

// attach watches each path by way of its folder too, and so sees a file that is replaced by a rename, or made later.
func (w *watcher) attach() (err error) {
	for _, p := range w.paths {
		if failure := w.notify.Add(filepath.Dir(p.path)); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", filepath.Dir(p.path), failure))
		}
		err = errors.Join(err, w.descend(p, p.path))
	}
	return err
}

func (w *watcher) descend(p *watched, from string) error {
	// The last separator makes the walk enter a link that is named in the setting. It enters no other.
	return filepath.WalkDir(from+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // What is not there, or is no folder, is watched from its parent.
		}
		if path = filepath.Clean(path); p.excludes(path) {
			return filepath.SkipDir
		}
		if err := w.notify.Add(path); err != nil || p.Recurse {
			return err
		}
		return filepath.SkipDir
	})
}

func (w *watcher) run(ctx context.Context) {
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		w.complain(ctx, err, "")
		return
	}
	defer w.notify.Close()
	var flush, retry <-chan time.Time
	var reason string
	attach := func() {
		if reason, retry = w.complain(ctx, w.attach(), reason), nil; reason != "" {
			retry = time.After(clock.Seconds(w.Interval))
		}
	}
	for attach(); ; {
		select {
		case <-ctx.Done():
			return
		case <-retry:
			attach()
		case err := <-w.notify.Errors:
			w.complain(ctx, err, "")
		case e := <-w.notify.Events:
			if e.Has(fsnotify.Remove|fsnotify.Rename) && slices.ContainsFunc(w.paths, func(p *watched) bool { return filepath.Dir(p.path) == e.Name }) {
				attach()
			}
			if w.note(ctx, e); len(w.pending) > 0 && flush == nil {
				flush = time.After(settle)
			}
		case <-flush:
			for _, c := range w.pending {
				w.send(ctx, []finding{{c.tag, value.MapOf("path", c.path, "change", c.kind)}})
			}
			if w.pending, w.known, flush = nil, nil, nil; w.Once {
				return
			}
		}
	}
}

func (w *watcher) note(ctx context.Context, e fsnotify.Event) {
	path := filepath.Clean(e.Name)
	i := slices.IndexFunc(w.paths, func(p *watched) bool { return p.holds(path) })
	if i < 0 || w.paths[i].excludes(path) {
		return
	}
	p, c := w.paths[i], change{tag: filepath.Dir(path), path: path}
	info, err := os.Lstat(path)
	isFolder := err == nil && info.IsDir()
	if e.Has(fsnotify.Create) && isFolder && (path == p.path || p.Recurse && p.AutoAdd) {
		w.complain(ctx, w.descend(p, path), "")
	}
	if path == p.path {
		c.tag = path
	}
	asked := func(op fsnotify.Op) int {
		return slices.IndexFunc(p.Mask, func(mask string) bool { return op.Has(operation(mask)) })
	}
	mask := asked(e.Op)
	if write := asked(fsnotify.Write); path == p.path && !isFolder && e.Has(fsnotify.Create) && write >= 0 {
		mask = write // Editors, and file states, save a file by renaming another to its name.
	}
	if mask < 0 {
		return
	}
	if c.kind = "IN_" + strings.ToUpper(p.Mask[mask]); isFolder {
		c.kind += "|IN_ISDIR"
	}
	if w.known[c] || w.paused() {
		return
	}
	if w.known == nil {
		w.known = map[change]bool{}
	}
	w.pending, w.known[c] = append(w.pending, c), true
}
