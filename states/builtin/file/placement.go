package file

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// target is the place of a file that is written whole.
type target struct {
	path  string
	info  files.Info
	found bool
}

// findTarget looks at path, or with follow at where a link there leads.
func findTarget(h host.Reader, path string, follow bool) (t target, err error) {
	t.path = path
	if t.info, t.found, err = files.Look(h, path); err != nil || !follow || !t.info.IsLink() {
		return t, err
	}
	if t.path, err = files.Resolve(h, path); err != nil {
		return t, err
	}
	t.info, t.found, err = files.Look(h, t.path)
	return t, err
}

func (t target) isFile() bool { return t.found && t.info.IsRegular() }

func (t target) content(h host.Reader) files.Content { return files.ContentOf(h, t.path, t.info) }

func (t target) refuseUnlessReplaceable() error {
	if t.found && !t.info.IsRegular() && !t.info.IsLink() {
		return fmt.Errorf("Specified target %s is a %s", t.path, t.info.Kind())
	}
	return nil
}

// placement is how a file is to be put at its target.
type placement struct {
	target
	secrets     *secret.Set
	owner       Owner
	attributes  files.Attributes
	makedirs    bool
	parents     files.Attributes
	showChanges bool
	backups     string // The folder that keeps replaced files, if any.
	vetting     Vetting
	// parentExpected says that an earlier step of the same plan makes the folder.
	parentExpected bool
}

// update is a change to one path. With no description, there is nothing to do.
type update struct {
	described, preview *value.Map
	change             files.Change
}

func (u update) plan(name string) states.Plan {
	if u.described == nil {
		return states.Plan{Comment: "File " + name + " is in the correct state"}
	}
	plan := Doing(u.described, "File "+name+" updated", "The file "+name+" is set to be changed", u.change)
	plan.Steps[0].Preview = u.preview
	return plan
}

// describe adds to changes how the attributes differ from those that the file had before.
func (p *placement) describe(changes *value.Map, before files.Info) *value.Map {
	differing := p.attributes.Differing(before)
	p.owner.describe(changes, differing).Update(differing.AccessChanges(before))
	return changes
}

// keepContent corrects only the owner and mode.
func (p *placement) keepContent() update {
	if p.attributes.Differing(p.info).IsZero() {
		return update{}
	}
	return update{described: p.describe(value.NewMap(3), p.info), change: files.Set(p.path, p.keepingMode())}
}

// keepingMode restates the file's mode, since a change of owner clears setuid and setgid.
func (p *placement) keepingMode() files.Attributes {
	return p.attributes.Or(files.Attributes{Mode: p.info.Attributes().Mode})
}

func (p *placement) fromSource(ctx context.Context, h host.Reader, from *source.File) (update, error) {
	if p.isFile() && from.IsRemote() {
		if same, err := from.IsKnownToBe(ctx, p.content(h)); same || err != nil {
			return p.keepContent(), err
		}
	}
	content, err := from.Content(ctx)
	if err != nil {
		return update{}, err
	}
	return p.put(ctx, h, content)
}

func (p *placement) put(ctx context.Context, h host.Reader, content files.Content) (update, error) {
	if !p.found {
		return p.create(h, content)
	}
	diff, before := "Replace symbolic link with regular file", ownFile()
	changes := []files.Change{p.vetting.of(content, p.attributes)}
	if p.isFile() {
		same, err := files.Holds(ctx, h, p.path, p.info, content)
		if same || err != nil {
			return p.keepContent(), err
		}
		if diff, err = edit.Diff(ctx, p.secrets, p.content(h), content, p.showChanges); err != nil {
			return update{}, err
		}
		before = p.info
		changes = append(changes, p.backup(h))
	} else {
		p.attributes = privateIfSecret(p.secrets, content.InMemory(), p.attributes)
	}
	return update{
		described: p.describe(value.MapOf("diff", diff), before),
		change:    files.Sequence(append(changes, files.Put(p.path, content, p.attributes))...),
	}, nil
}

func (p *placement) create(h host.Reader, content files.Content) (_ update, err error) {
	p.attributes = privateIfSecret(p.secrets, content.InMemory(), p.attributes)
	parents := files.Sequence()
	if !p.parentExpected {
		parents, err = parentsOf(h, p.path, p.makedirs, p.parents)
	}
	described := p.describe(value.MapOf("diff", "New file"), ownFile())
	described.Update(p.attributes.NewAccessChanges(h, p.info.Securable(p.path)))
	return update{
		described: described,
		preview:   value.MapOf("newfile", p.path),
		change:    files.Sequence(p.vetting.of(content, p.attributes), parents, files.Put(p.path, content, p.attributes)),
	}, err
}

// privateIfSecret keeps a new file that holds a marked secret to its owner, unless the state gives a mode or an ACL.
func privateIfSecret(secrets *secret.Set, content []byte, a files.Attributes) files.Attributes {
	if !a.SaysWhoMayRead() && secrets.Highest() >= secret.Marked && secrets.In(string(content)) >= secret.Marked {
		a.Mode = new(os.FileMode(0o600))
	}
	return a
}

// keepBackups reads a backup argument, or else the backup_mode setting. It returns any warnings.
func (p *placement) keepBackups(env states.Env, backup Suffix) []string {
	switch mode := cmp.Or(string(backup), env.Config.BackupMode); mode {
	case "minion", "both":
		p.backups = filepath.Join(env.Config.CacheDir, "file_backup")
	case "":
	default:
		return []string{"No backup is kept: 'backup' must be minion, not " + mode}
	}
	return nil
}

// backup keeps the old file under the name that Salt gives it.
func (p *placement) backup(h host.Reader) files.Change {
	if p.backups == "" {
		return files.Sequence()
	}
	now := time.Now()
	stamp := fmt.Sprintf("_%s_%06d_%d", now.Format("Mon_Jan_02_15:04:05"), now.Nanosecond()/1000, now.Year())
	name := p.path + stamp
	if onWindows {
		name = strings.ReplaceAll(name, ":", "_")
	}
	kept := filepath.Join(p.backups, name)
	return files.Sequence(
		files.MkdirAll(filepath.Dir(kept), files.Attributes{Mode: new(os.FileMode(0o700))}),
		files.Put(kept, p.content(h), p.info.Attributes()),
	)
}

// Vetting holds the arguments that have new content checked before it is put in place.
type Vetting struct {
	CheckCmd []string `arg:"check_cmd"` // A command that is given the path of the new content, and must succeed.
	TmpDir   string   `arg:"tmp_dir"`   // The folder of the file that check_cmd is given.
	TmpExt   string   `arg:"tmp_ext"`   // The suffix of the file that check_cmd is given.
}

func (v Vetting) of(content files.Content, a files.Attributes) files.Change {
	change := files.Sequence()
	if len(v.CheckCmd) == 0 {
		return change
	}
	a.Access = nil // It is meant for another folder, and would inherit from this one.
	change.Apply = func(ctx context.Context, w host.Writer) error {
		candidate := filepath.Join(cmp.Or(v.TmpDir, os.TempDir()), "natron-check-"+rand.Text()+v.TmpExt)
		if err := files.Write(ctx, w, candidate, content, a.Or(files.Attributes{Mode: new(os.FileMode(0o600))})); err != nil {
			return err
		}
		return errors.Join(v.run(ctx, w, candidate), files.Remove(candidate).Apply(ctx, w))
	}
	return change
}

func (v Vetting) run(ctx context.Context, w host.Writer, candidate string) error {
	quoted, err := quoteForShell(candidate)
	if err != nil {
		return err
	}
	for _, line := range v.CheckCmd {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		result, err := w.Run(ctx, command.Spec{Argv: command.Shell("", line+" "+quoted), MergeStderr: true})
		if err != nil {
			return fmt.Errorf("check_cmd execution failed: %w", err)
		}
		if result.Err() != nil {
			return errors.New(strings.TrimSpace("check_cmd execution failed\n" + result.Stdout))
		}
	}
	return nil
}
