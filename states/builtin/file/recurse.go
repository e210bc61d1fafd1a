package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Recurse makes sure that a folder holds the files of a folder in the tree.
type Recurse struct {
	Name   string   `arg:"name,required"`   // The folder's absolute path.
	Source []string `arg:"source,required"` // A salt:// folder, or a list of which the first that exists is used.
	Owner
	DirMode  *args.Mode `arg:"dir_mode"`  // Octal permissions for folders.
	FileMode *Mode      `arg:"file_mode"` // Octal permissions for files, or keep for each source's.
	Templating
	Vetting
	Clean          bool       `arg:"clean"`                                 // Remove what is not in the source, but for what required file states manage.
	Replace        bool       `arg:"replace" default:"true"`                // If False, existing files keep their content.
	IncludeEmpty   bool       `arg:"include_empty"`                         // Create empty folders too.
	IncludePat     []string   `arg:"include_pat"`                           // What to copy: globs, or regular expressions after E@.
	ExcludePat     []string   `arg:"exclude_pat"`                           // What is neither copied nor cleaned.
	Maxdepth       *int       `arg:"maxdepth"`                              // How many levels of folders to copy.
	KeepSymlinks   bool       `arg:"keep_symlinks"`                         // Copy links as links.
	ForceSymlinks  bool       `arg:"force_symlinks"`                        // Let such a link replace a file or folder.
	FollowSymlinks bool       `arg:"follow_symlinks" default:"true"`        // If False, a link in a file's place is replaced.
	Merge          bool       `arg:"merge"`                                 // Use every source that exists; the first that has a file wins.
	Backup         Suffix     `arg:"backup"`                                // With minion, replaced files are kept in the cache folder.
	ShowChanges    bool       `arg:"show_changes|show_diff" default:"true"` // If False, no diffs are shown.
	Extra          *value.Map `arg:"**"`                                    // Further template variables.
	access.Salt
	_ struct{} `inert:"keep_source,sym_mode,makedirs" unsupported:"selinux"`
}

// recursed is something in the source.
type recursed struct {
	tree.Entry
	tree    tree.Tree
	saltenv string
}

// listing is what a Recurse manages, by slash-separated name within its folder.
type listing struct {
	leaves  map[string]recursed // Files and links.
	folders map[string]bool     // True for one that is reported when it is made, as Salt has it: one that directly holds a file.
}

func (l listing) keep(top string, keep map[string]bool) {
	for name := range l.leaves {
		keep[files.Key(filepath.Join(top, name))] = true
	}
	for name := range l.folders {
		if folder := files.Key(filepath.Join(top, name)); !keep[folder] {
			keep[folder] = false
		}
	}
}

func (l listing) addFolder(name string) {
	for reported := true; ; name, reported = path.Dir(name), false {
		was, known := l.folders[name]
		if l.folders[name] = was || reported; known || name == "." {
			return
		}
	}
}

func (s *Recurse) list(ctx context.Context, scope *call.Scope) (listing, error) {
	l := listing{leaves: map[string]recursed{}, folders: map[string]bool{".": false}}
	found := false
	for _, url := range s.Source {
		from, err := source.FindFolder(ctx, scope, url)
		if source.IsMissing(err) {
			continue
		} else if err != nil {
			return l, err
		}
		if err := s.addSource(ctx, l, from); err != nil || !s.Merge {
			return l, err
		}
		found = true
	}
	if !found {
		return l, fmt.Errorf("The directory %s does not exist on the fileserver in saltenv '%s'", strings.Join(s.Source, ", "), scope.Saltenv)
	}
	return l, nil
}

func (s *Recurse) addSource(ctx context.Context, l listing, from source.Folder) error {
	included, err := compilePatterns(s.IncludePat)
	if err != nil {
		return err
	}
	excluded, err := compilePatterns(s.ExcludePat)
	if err != nil {
		return err
	}
	entries, err := from.Tree.List(ctx, from.Name)
	if err != nil {
		return err
	}
	linked := map[string]bool{} // Links that stay links, and what is below them.
	for _, e := range entries {
		name := from.Relative(e)
		isLink := s.KeepSymlinks && e.Link != ""
		belowLink := linked[path.Dir(name)]
		if e.Mode.IsDir() && (isLink || belowLink) {
			linked[name] = true
		}
		if _, taken := l.leaves[name]; taken || belowLink || s.Maxdepth != nil && strings.Count(name, "/") > *s.Maxdepth {
			continue
		}
		in, inErr := included.match(name)
		out, outErr := excluded.match(name)
		switch {
		case inErr != nil || outErr != nil:
			return errors.Join(inErr, outErr)
		case out || !in && !included.isEmpty():
		case isLink || !e.Mode.IsDir():
			l.leaves[name] = recursed{e, from.Tree, from.Saltenv}
			l.addFolder(path.Dir(name))
		case s.IncludeEmpty:
			l.addFolder(name)
		}
	}
	return nil
}

var errRecurseMode = errors.New("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'")

func (s *Recurse) leafSpec(path string) source.Spec {
	spec := source.Spec{Template: s.engine()}
	if spec.Template != "" {
		spec.Vars = s.addTo(fileVariables(path, s.Owner, s.FileMode.given(), s.Extra))
	}
	return spec
}

// recursion is one planning of a Recurse.
type recursion struct {
	*Recurse
	env                          states.Env
	top                          string
	forTop, forFolders, forFiles files.Attributes
	common                       placement       // What all the files share.
	fresh                        map[string]bool // Folders that are yet to be made, and so are empty.
}

// Plan implements states.State.
func (s Recurse) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	if s.Extra.At("mode") != nil {
		return plan, errRecurseMode
	}
	r := recursion{Recurse: &s, env: env, fresh: map[string]bool{}}
	if r.top, err = Path(ctx, env.Host, s.Name); err != nil {
		return plan, err
	}
	if r.forFiles, err = s.attributesWith(ctx, env.Host, s.FileMode.given(), s.Salt, security.Folder); err != nil {
		return plan, err
	}
	r.forTop = r.forFiles
	r.forTop.Mode = fileMode(s.DirMode)
	r.forFolders, r.forFiles = inheriting(r.forTop), inheriting(r.forFiles)
	r.common = placement{secrets: env.Secrets, owner: s.Owner, attributes: r.forFiles, showChanges: s.ShowChanges, vetting: s.Vetting}
	plan.Warnings = r.common.keepBackups(env, s.Backup)
	l, err := s.list(ctx, env.Scope)
	if err == nil {
		err = l.checkNames()
	}
	if err != nil {
		return plan, err
	}
	plan.Comment, plan.Pending = "Recursively updated "+r.top, "The directory "+r.top+" is set to be updated"
	for _, part := range []func(context.Context, listing, *states.Plan) error{r.planFolders, r.planLeaves, r.planCleaning} {
		if err := part(ctx, l, &plan); err != nil {
			return plan, err
		}
	}
	if len(plan.Steps) == 0 {
		plan.Comment = "The directory " + r.top + " is in the correct state"
	}
	return plan, nil
}

func (r *recursion) planFolders(_ context.Context, l listing, plan *states.Plan) error {
	names := slices.Sorted(maps.Keys(l.folders))
	names = append([]string{"."}, slices.DeleteFunc(names, func(name string) bool { return name == "." })...)
	for _, name := range names {
		folder := filepath.Join(r.top, name)
		u, err := r.folderUpdate(folder)
		if err != nil {
			return err
		}
		if u.described == nil {
			continue
		}
		step := plan.Add(value.MapOf(folder, u.described), u.change.Apply)
		step.Foresee = u.change.Foresee
		if r.fresh[folder] && (name == "." || !l.folders[name]) && len(l.leaves) > 0 {
			if step.Changes, step.Preview = value.NewMap(0), step.Changes; !l.folders[name] {
				step.Preview = nil
			}
		}
	}
	return nil
}

func (r *recursion) look(path string, follow bool) (target, error) {
	if r.fresh[filepath.Dir(path)] {
		return target{path: path}, nil
	}
	return findTarget(r.env.Host, path, follow)
}

func (r *recursion) folderUpdate(folder string) (update, error) {
	t, err := r.look(folder, true)
	if err != nil {
		return update{}, err
	}
	a := r.forFolders
	if folder == r.top {
		a = r.forTop
	}
	if t.info.IsDir() {
		if t.path != folder { // As with file.directory, what a link leads to keeps its owner and mode.
			return update{}, nil
		}
		return (&placement{target: t, owner: r.Owner, attributes: a}).keepContent(), nil
	}
	create := files.MkdirAll(folder, a)
	if t.found || t.path != folder {
		if !r.Clean || folder == r.top {
			return update{}, fmt.Errorf("The path %s exists and is not a directory", folder)
		}
		create = files.Sequence(files.Remove(folder), create)
	}
	r.fresh[folder] = true
	return update{described: value.MapOf(folder, newDirectory()), change: create}, nil
}

func (r *recursion) planLeaves(ctx context.Context, l listing, plan *states.Plan) error {
	names := slices.Sorted(maps.Keys(l.leaves))
	paths, updates := make([]string, len(names)), make([]update, len(names))
	limit := files.Workers
	if r.engine() != "" {
		limit = 1 // Templates share the scope.
	}
	err := files.InParallel(ctx, limit, len(names), func(i int) (err error) {
		paths[i] = filepath.Join(r.top, names[i])
		updates[i], err = r.leafUpdate(ctx, paths[i], l.leaves[names[i]])
		return err
	})
	var b batch
	for i, u := range updates {
		if u.described != nil {
			b.paths, b.updates = append(b.paths, paths[i]), append(b.updates, u)
		}
	}
	b.addTo(plan)
	return err
}

func (r *recursion) leafUpdate(ctx context.Context, path string, leaf recursed) (update, error) {
	isLink := r.KeepSymlinks && leaf.Link != ""
	t, err := r.look(path, r.FollowSymlinks && !isLink)
	if err != nil {
		return update{}, err
	}
	if isLink {
		link := Symlink{Target: leaf.Link, Force: r.ForceSymlinks, Owner: r.Owner}
		return link.update(r.env.Host, t, r.forFiles)
	}
	p := r.common
	p.target = t
	if r.FileMode.isKeep() {
		p.attributes.Mode = new(leaf.Mode & files.ModeBits)
	}
	clearing := files.Sequence()
	if err := p.refuseUnlessReplaceable(); err != nil {
		if !r.Clean || !r.Replace {
			return update{}, err
		}
		p.target, clearing = target{path: path}, files.Remove(path)
	}
	if p.found && !r.Replace {
		return p.keepContent(), nil
	}
	p.parentExpected = p.path == path
	u, err := p.fromSource(ctx, r.env.Host, source.InTree(r.env.Scope, r.leafSpec(path), leaf.tree, leaf.saltenv, leaf.Entry))
	if u.described != nil {
		u.change = files.Sequence(clearing, u.change)
	}
	return u, err
}

func (r *recursion) planCleaning(ctx context.Context, l listing, plan *states.Plan) error {
	if !r.Clean || r.fresh[r.top] {
		return nil
	}
	keep := map[string]bool{}
	l.keep(r.top, keep)
	unwanted, err := findUnwanted(ctx, r.env, r.top, keep, r.ExcludePat)
	if len(unwanted.all) > 0 {
		described := value.NewMap(1)
		change := unwanted.remove(described)
		step := plan.Add(described, change.Apply)
		// As in Salt, a dry run tells it in the comment.
		step.Preview, step.Foresee = value.NewMap(0), change.Foresee
		plan.Pending += "\nTo be removed: " + strings.Join(unwanted.all, ", ")
	}
	return err
}
