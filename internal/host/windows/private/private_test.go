package private

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// ledger is a guard over real folders that keeps their security in memory. A name with "theirs" in it starts foreign.
type ledger struct {
	top      string
	closed   map[string]bool
	made     bool
	failAt   int // The call of close that fails, counted from 1.
	closings int
}

func (l *ledger) inspect(path string) (standing, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return standing{}, err
	}
	foreign := strings.Contains(filepath.Base(path), "theirs") && (path != l.top || !l.made)
	return standing{foreign: foreign, closed: l.closed[path], folder: info.IsDir(), link: info.Mode()&os.ModeSymlink != 0}, nil
}

func (l *ledger) create(path string) error {
	l.closed[path], l.made = true, true
	return os.Mkdir(path, 0o700)
}

func (l *ledger) close(path string, unfinished bool) error {
	if l.closings++; l.closings == l.failAt {
		return errors.New("power cut")
	}
	l.closed[path] = !unfinished
	return nil
}

func TestNothingThatAStrangerOwnsIsEverLeftInAClosedFolder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "b", "c", "theirs"})
		l := &ledger{top: filepath.Join(t.TempDir(), name.Draw(r, "top")), closed: map[string]bool{}, failAt: rapid.IntRange(0, 6).Draw(r, "failAt")}
		var ours []string
		tainted := false
		for _, names := range rapid.SliceOfN(rapid.SliceOfN(name, 0, 3), 0, 4).Draw(r, "folders") {
			path := filepath.Join(l.top, filepath.Join(names...))
			if err := os.MkdirAll(path, 0o700); err != nil {
				r.Fatal(err)
			}
			if tainted = tainted || strings.Contains(path, "theirs"); !strings.Contains(path, "theirs") {
				ours = append(ours, path)
			}
		}
		if tainted {
			if _, err := claim(l, l.top, false); err == nil || l.closings > 0 {
				r.Fatalf("a chosen folder: %v after %d changes", err, l.closings)
			}
		}
		evicted, err := claim(l, l.top, true)
		if err != nil {
			var more []string
			more, err = claim(l, l.top, true)
			evicted = append(evicted, more...)
		}
		if err != nil || len(evicted) > 0 != tainted {
			r.Fatalf("moved %q, %v", evicted, err)
		}
		_ = filepath.WalkDir(l.top, func(path string, _ os.DirEntry, _ error) error {
			if found, err := l.inspect(path); err != nil || found.foreign || !found.closed {
				r.Errorf("%s is %+v, %v", path, found, err)
			}
			return nil
		})
		for _, path := range append(ours, evicted...) {
			if _, err := os.Stat(path); err != nil {
				r.Error(err)
			}
		}
	})
}
