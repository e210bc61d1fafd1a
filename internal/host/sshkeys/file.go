package sshkeys

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

// maxFileSize keeps a user's own file from using up the minion's memory.
const maxFileSize = 64 << 20

// file is a file of keys, one to a line. Lines that are not edited keep their bytes.
type file struct {
	path   string
	owner  *accounts.User // Nil for the system's own file.
	exists bool
	found  *files.Reading
	edited []string // Nil until all the lines are needed.
	// attributes are those that it has, or will get.
	attributes files.Attributes
}

// open reads a user's file, whose name may hold sshd's %h, %u and %U and be relative to the home
// folder, or with no user the system's. It refuses a link that leads out of what the user owns.
func open(ctx context.Context, h host.Reader, user, name string) (f file, err error) {
	f.found, f.attributes.Mode = &files.Reading{}, new(fs.FileMode(0o644))
	if user != "" {
		owner, err := accounts.RequireUser(ctx, h, user)
		if err != nil {
			return f, err
		}
		f.owner, f.attributes = &owner, files.Attributes{UID: &owner.UID, GID: &owner.GID, Mode: new(fs.FileMode(0o600))}
		name = strings.NewReplacer("%%", "%", "%h", owner.Home, "%u", owner.Name, "%U", fmt.Sprint(owner.UID)).Replace(name)
		if !filepath.IsAbs(name) {
			name = filepath.Join(owner.Home, name)
		}
	}
	if !filepath.IsAbs(name) {
		return f, fmt.Errorf("without a user, config must be an absolute path, not %q", name)
	}
	if f.path, err = files.Resolve(h, name); err != nil {
		return f, err
	}
	content, info, err := files.Open(h, f.path)
	switch {
	case files.IsMissing(err):
		return f, nil
	case err != nil:
		return f, err
	case info.Size > maxFileSize:
		return f, fmt.Errorf("%s is larger than %d MiB", f.path, maxFileSize>>20)
	}
	f.found, err = content.ReadText(ctx, h, f.path)
	f.exists, f.attributes = true, info.Attributes()
	return f, err
}

// lines gives all the lines as edited, without their \n.
func (f *file) lines() []string {
	if f.edited == nil {
		f.edited = linesOf(f.found.Text)
	}
	return f.edited
}

// having gives at least the lines that had one of the terms when the file was read. The caller owns them.
func (f *file) having(terms ...string) []string { return linesOf(conf.Excerpt(f.found, terms...)) }

// linesOf is never nil.
func linesOf(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Savable is an Authorized or Known file.
type Savable interface {
	Save(h host.Reader) (files.Change, error)
}

// Save returns the change that writes the file as edited. A new one is private to its user.
func (f *file) Save(h host.Reader) (files.Change, error) {
	if f.exists {
		return files.Put(f.path, textOf(f.lines()), files.Attributes{}), nil
	}
	folder, own := files.Attributes{Mode: new(fs.FileMode(0o755))}, f.attributes
	if f.owner != nil {
		home, err := files.Resolve(h, f.owner.Home)
		if err != nil {
			return files.Change{}, err
		}
		inHome := files.Within(home, f.path)
		if inHome && !files.IsDir(h, home) {
			return files.Change{}, host.Absentf("the home folder %s of user %s does not exist", home, f.owner.Name)
		}
		// A folder elsewhere may come to hold other users' keys, so it is not given to this one.
		if inHome || strings.Contains(filepath.Dir(f.path)+"/", "/"+f.owner.Name+"/") {
			folder = files.Attributes{UID: own.UID, GID: own.GID, Mode: new(fs.FileMode(0o700))}
		}
	}
	parent := filepath.Dir(f.path)
	return files.Sequence(
		files.MkdirAll(filepath.Dir(parent), files.Attributes{Mode: new(fs.FileMode(0o755))}),
		files.MkdirAll(parent, folder), files.Put(f.path, textOf(f.lines()), own)), nil
}

func textOf(lines []string) files.Content {
	if len(lines) == 0 {
		return files.Content{}
	}
	return files.Text(strings.Join(lines, "\n") + "\n")
}
