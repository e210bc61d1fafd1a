package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Directory makes sure that a folder exists, with the given owner and mode.
type Directory struct {
	Name string `arg:"name,required"` // The folder's absolute path.
	Owner
	Recurse        []string   `arg:"recurse"`                      // What to enforce below it: user, group, mode; also ignore_files, ignore_dirs, silent.
	MaxDepth       *int       `arg:"max_depth"`                    // How many levels of folders recurse goes down.
	DirMode        *args.Mode `arg:"dir_mode"`                     // Octal permissions for folders.
	Mode           *args.Mode `arg:"mode"`                         // The same, if dir_mode is unset.
	FileMode       *args.Mode `arg:"file_mode"`                    // Octal permissions for files, with recurse; dir_mode if unset.
	Makedirs       bool       `arg:"makedirs"`                     // Create missing parent folders.
	Clean          bool       `arg:"clean"`                        // Remove what is in it, but for what the file states that this one requires manage.
	ExcludePat     []string   `arg:"exclude_pat"`                  // What clean leaves alone: globs, or regular expressions after E@.
	FollowSymlinks bool       `arg:"follow_symlinks"`              // Set the owner and mode of what links lead to, not of the links.
	Force          bool       `arg:"force"`                        // Remove a file or link that is in the way.
	Backupname     string     `arg:"backupname"`                   // Where to move a file or link that is in the way.
	AllowSymlink   bool       `arg:"allow_symlink" default:"true"` // If False, a link to a folder is in the way.
	ChildrenOnly   bool       `arg:"children_only"`                // Leave the folder's own owner and mode alone.
	access.Salt
}

// Plan implements states.State.
func (s Directory) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if err := s.check(); err != nil {
		return states.Plan{}, err
	}
	path, err := Path(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	a, err := s.attributesWith(ctx, env.Host, cmp.Or(s.DirMode, s.Mode), s.Salt, security.Folder)
	if err != nil {
		return states.Plan{}, err
	}
	info, found, err := files.Look(env.Host, path)
	switch {
	case err != nil:
		return states.Plan{}, err
	case info.IsDir() || info.IsLink() && s.AllowSymlink && !s.Force && files.IsDir(env.Host, path):
		return s.correct(ctx, env, path, info, a)
	}
	described := value.NewMap(2)
	var prepare files.Change
	if found {
		prepare, err = s.makeWay(env.Host, path, info, described)
	} else {
		prepare, err = parentsOf(env.Host, path, s.Makedirs, a)
	}
	described.Set(path, newDirectory())
	described.Update(a.NewAccessChanges(env.Host, security.Object{Kind: security.Folder, Name: path}))
	return Doing(described, "Directory "+path+" created", "The directory "+path+" is set to be created", prepare, files.Mkdir(path, a)), err
}

func newDirectory() *value.Map { return value.MapOf("directory", "new") }

func (s *Directory) recurses(word string) bool { return slices.Contains(s.Recurse, word) }

func (s *Directory) check() error {
	for _, word := range s.Recurse {
		if !slices.Contains([]string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent", "False"}, word) {
			return fmt.Errorf("'recurse' is a list of user, group, mode, ignore_files, ignore_dirs and silent, not %s", word)
		}
	}
	switch {
	case s.MaxDepth != nil && s.Clean:
		return errors.New("Cannot specify both max_depth and clean")
	case s.recurses("ignore_files") && s.recurses("ignore_dirs"):
		return errors.New("'recurse' cannot have both ignore_files and ignore_dirs")
	}
	return nil
}

func (s *Directory) makeWay(h host.Reader, path string, info files.Info, described *value.Map) (files.Change, error) {
	switch {
	case s.Backupname != "":
		return moveAside(h, path, s.Backupname, s.Force)
	case s.Force:
		described.Set("forced", strings.ToUpper(info.Kind()[:1])+info.Kind()[1:]+" was forcibly replaced")
		return files.Remove(path), nil
	}
	return files.Change{}, fmt.Errorf("Specified location %s exists and is a %s", path, info.Kind())
}

// moveAside gives what is at path the name backup: an absolute path, or a name in the same folder.
func moveAside(h host.Reader, path, backup string, force bool) (files.Change, error) {
	if !filepath.IsAbs(backup) {
		if backup != filepath.Base(backup) {
			return files.Change{}, fmt.Errorf("Backupname must be an absolute path or a file name: %s", backup)
		}
		backup = filepath.Join(filepath.Dir(path), backup)
	}
	return replaceWith(h, path, filepath.Clean(backup), force)
}

// replaceWith moves from to a path, removing what is there only with force.
func replaceWith(h host.Reader, from, to string, force bool) (files.Change, error) {
	if err := refuseNesting(h, from, to); err != nil {
		return files.Change{}, err
	}
	moved, err := files.Lstat(h, from)
	if err != nil {
		return files.Change{}, err
	}
	there, found, err := files.Look(h, to)
	switch {
	case found && !force:
		return files.Change{}, fmt.Errorf("%s exists where %s should be moved, and force is not set", to, from)
	case found && (there.IsDir() || moved.IsDir() || there.IsSame(moved)):
		return files.Sequence(files.Remove(to), files.Rename(from, to)), nil
	}
	return files.Rename(from, to), err
}

// refuseNesting keeps a move or copy from removing its own source, or going into itself.
func refuseNesting(h host.Reader, from, to string) error {
	var located [2]string
	for i, path := range []string{from, to} {
		parent, err := files.Resolve(h, filepath.Dir(path))
		if err != nil {
			return err
		}
		located[i] = filepath.Join(parent, filepath.Base(path))
	}
	if files.Within(located[0], located[1]) || files.Within(located[1], located[0]) {
		return fmt.Errorf("%s and %s are the same, or one is inside the other", from, to)
	}
	return nil
}

// corrections collects what is wrong in a folder that exists.
type corrections struct {
	byPath, overall *value.Map
	changes         []files.Change
}

func (s *Directory) correct(ctx context.Context, env states.Env, path string, info files.Info, a files.Attributes) (states.Plan, error) {
	c := corrections{byPath: value.NewMap(0), overall: value.NewMap(0)}
	if !s.ChildrenOnly {
		if err := s.enforce(env.Host, &c, path, info, a); err != nil {
			return states.Plan{}, err
		}
	}
	var unwanted cleaning
	if s.Clean {
		var err error
		if unwanted, err = findUnwanted(ctx, env, path, map[string]bool{}, s.ExcludePat); err != nil {
			return states.Plan{}, err
		}
	}
	if err := s.enforceBelow(env.Host, &c, path, a, unwanted); err != nil {
		return states.Plan{}, err
	}
	for _, removed := range unwanted.all {
		c.byPath.Set(removed, value.MapOf("removed", "Removed due to clean"))
	}
	if c.byPath.Len() == 0 {
		return unchanged("The directory " + path + " is in the correct state")
	}
	described := c.byPath.Copy()
	if s.recurses("silent") {
		described = value.MapOf("recursion", "Changes silenced")
	}
	described.Update(c.overall)
	plan := Doing(described, "Directory "+path+" updated", "The directory "+path+" is set to be changed", append(c.changes, unwanted.remove(described))...)
	plan.Steps[0].Preview = c.byPath
	return plan, nil
}

func (s *Directory) enforce(h host.Reader, c *corrections, path string, info files.Info, a files.Attributes) (err error) {
	t := target{path: path, info: info, found: true}
	if s.FollowSymlinks && info.IsLink() {
		if t, err = findTarget(h, path, true); err != nil || !t.found {
			return err
		}
	}
	if u := (&placement{target: t, owner: s.Owner, attributes: a}).keepContent(); u.described != nil {
		c.byPath.Set(path, u.described)
		if a.Access == nil || c.byPath.Len() == 1 { // Entries differ from path to path, and cannot be summed up.
			c.overall.Update(u.described)
		}
		c.changes = append(c.changes, u.change)
	}
	return nil
}

func (s *Directory) enforceBelow(h host.Reader, c *corrections, top string, a files.Attributes, unwanted cleaning) error {
	var forFolders files.Attributes
	if s.recurses("user") {
		forFolders.UID = a.UID
	}
	if s.recurses("group") {
		forFolders.GID = a.GID
	}
	if s.recurses("user") || s.recurses("group") || s.recurses("mode") { // As in Salt, any of them means the whole ACL.
		forFolders.Access = a.Access
	}
	forFiles := forFolders
	if s.recurses("mode") {
		forFolders.Mode, forFiles.Mode = a.Mode, cmp.Or(fileMode(s.FileMode), a.Mode)
	}
	if forFiles.IsZero() {
		return nil
	}
	return files.Walk(h, top, func(path string, info files.Info) error {
		isFolder := info.IsDir() || info.IsLink() && files.IsDir(h, path)
		depth := strings.Count(strings.TrimLeft(path[len(top):], `/\`), string(filepath.Separator))
		switch {
		case unwanted.has(path) || isFolder && s.MaxDepth != nil && depth >= *s.MaxDepth:
			return fs.SkipDir
		case isFolder && !s.recurses("ignore_dirs"):
			return s.enforce(h, c, path, info, forFolders)
		case !isFolder && !s.recurses("ignore_files"):
			return s.enforce(h, c, path, info, forFiles)
		}
		return nil
	})
}
