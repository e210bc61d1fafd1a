package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/explain/revision"
)

// Side is one version of the trees.
type Side struct {
	name string
	site *offline.Site
	// copy, if set, is the folder that stands for original, whose name takes its place in all that is compared.
	copy, original string
}

// Open opens the trees as a git revision has them, or for "" as they are. A revision is copied into
// scratch. The configuration, the inventory and folders outside the repository are always taken as they are.
func Open(ctx context.Context, options offline.Options, name, scratch string) (side Side, err error) {
	options.DistinctStandIns = true
	if name == "" {
		site, err := offline.Open(ctx, options)
		return Side{name: "the work tree", site: site}, err
	}
	repository, err := revision.Find(ctx, options.Dir)
	if err != nil {
		return side, err
	}
	commit, err := repository.Commit(ctx, name)
	if err != nil {
		return side, err
	}
	if options, err = withConfiguredRoots(ctx, options); err != nil {
		return side, err
	}
	if scratch, err = os.MkdirTemp(scratch, ""); err != nil {
		return side, err
	}
	// The copy keeps the repository's name, which helps to tell its layout.
	m := mover{Repository: repository, copy: filepath.Join(scratch, filepath.Base(repository.Top))}
	if options.Dir, err = filepath.EvalSymlinks(options.Dir); err != nil {
		return side, err
	}
	options.Dir, options.States, options.Pillar = m.move(options.Dir), m.moveAll(options.States), m.moveAll(options.Pillar)
	if len(m.moved) == 1 && options.States != nil && options.Pillar != nil {
		return side, errors.New("no folder of the trees is in the git repository " + repository.Top)
	}
	if err := m.export(ctx, commit); err != nil {
		return side, err
	}
	site, err := offline.Open(ctx, options)
	side = Side{name: name, site: site, copy: m.copy, original: repository.Top}
	if err != nil {
		return side, errors.New(side.unmoved(err.Error()))
	}
	return side, nil
}

// withConfiguredRoots names the folders that a configuration gives, so that they can be moved.
func withConfiguredRoots(ctx context.Context, options offline.Options) (offline.Options, error) {
	if options.ConfigDir == "" {
		return options, nil
	}
	site, err := offline.Open(ctx, options)
	if err != nil {
		return options, err
	}
	states, pillar := site.Roots()
	if options.States == nil {
		options.States = spelt(states)
	}
	if options.Pillar == nil {
		options.Pillar = spelt(pillar)
	}
	return options, nil
}

func spelt(roots config.Roots) (given []string) {
	for _, root := range roots {
		for _, folder := range root.Folders {
			if _, err := os.Stat(folder); err == nil {
				given = append(given, root.Environment+"="+folder)
			}
		}
	}
	return given
}

// mover maps paths of a work tree to those of a copy.
type mover struct {
	revision.Repository
	copy  string
	moved []string // From the top.
}

func (m *mover) move(path string) string {
	relative, within := m.Relative(path)
	if !within {
		return path
	}
	m.moved = append(m.moved, relative)
	return filepath.Join(m.copy, relative)
}

func (m *mover) moveAll(given []string) (moved []string) {
	for _, name := range given {
		environment, path := offline.SplitRoot(name)
		moved = append(moved, environment+"="+m.move(path))
	}
	return moved
}

// export fills the copy. What was named, but is not in the commit, is there and empty.
func (m *mover) export(ctx context.Context, commit string) error {
	if err := os.MkdirAll(m.copy, 0o700); err != nil {
		return err
	}
	if err := m.Export(ctx, commit, m.moved, m.copy); err != nil {
		return err
	}
	root, err := os.OpenRoot(m.copy)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range m.moved {
		if _, err = root.Stat(name); errors.Is(err, fs.ErrNotExist) { // Any other error, such as a link that leads out, stands.
			err = m.standIn(root, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) standIn(root *os.Root, name string) error {
	info, err := os.Stat(filepath.Join(m.Top, name))
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return root.MkdirAll(name, 0o700)
	}
	return errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, nil, 0o600))
}

func (s Side) unmoved(text string) string {
	if s.copy == "" {
		return text
	}
	return strings.ReplaceAll(text, s.copy, s.original)
}
