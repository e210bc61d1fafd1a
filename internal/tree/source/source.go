// Package source owns the source argument of states: it finds a file in the tree, on the
// web or on this host, checks it against source_hash, and renders it if it is a template.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Spec says where content comes from.
type Spec struct {
	// Source is a URL or an absolute path, or a list of them of which the first that
	// exists is used. An item may be a mapping of the URL to its own hash.
	Source value.Value
	// Hash is a digest, type=digest, or the URL or path of a file of digests.
	Hash     string
	HashName string // The name to look for in a file of digests.
	Target   string // The file that will get the content, which is also looked for there.
	// CheckTree applies Hash to a salt:// file too, which otherwise is trusted as the master serves it.
	CheckTree  bool
	SkipVerify bool // Take a download that has no Hash, and ignore one that is given.
	UseETag    bool // Take a download that has no Hash.
	Insecure   bool // Accept any TLS certificate.
	Discard    bool // Keep no download in the cache.

	Template string     // The engine to render it with, if any.
	Vars     *value.Map // For the template.
}

// File is a source that has been chosen. A download has not yet been made.
type File struct {
	URL  string      // As written.
	Mode fs.FileMode // Of a file in the tree or on this host.

	scope   *call.Scope
	spec    Spec
	tree    tree.Tree // Set for salt://.
	saltenv string
	remote  *url.URL      // Set for http and https.
	name    string        // In the tree or on this host.
	size    int64         // In the tree.
	local   files.Content // On this host.
	hash    *Hash         // Spec.Hash, once resolved.
}

// Fetch finds a source and returns its content.
func Fetch(ctx context.Context, s *call.Scope, spec Spec) (files.Content, error) {
	f, err := Find(ctx, s, spec)
	if err != nil {
		return files.Content{}, err
	}
	return f.Content(ctx)
}

// Find chooses the source.
func Find(ctx context.Context, s *call.Scope, spec Spec) (*File, error) {
	choices, isList := value.Sequence(spec.Source)
	if !isList {
		return locate(ctx, s, spec, spec.Source)
	}
	var tried []string
	for i, choice := range choices {
		f, err := locate(ctx, s, spec, choice)
		if err == nil && f.remote != nil && i < len(choices)-1 {
			err = f.probe(ctx)
		}
		if !host.IsAbsent(err) && !errors.As(err, &notInTree{}) {
			return f, err
		}
		tried = append(tried, err.Error())
	}
	return nil, fmt.Errorf("none of the specified sources were found: %s", strings.Join(tried, "; "))
}

// notInTree is not host.IsAbsent: no earlier state can add a file to the tree.
type notInTree struct{ url, saltenv string }

func (e notInTree) Error() string {
	return fmt.Sprintf("Source file %s not found in saltenv '%s'", e.url, e.saltenv)
}

// IsMissing reports whether err says that the source is not in the tree or on this host.
func IsMissing(err error) bool { return files.IsMissing(err) || errors.As(err, &notInTree{}) }

func locate(ctx context.Context, s *call.Scope, spec Spec, choice value.Value) (*File, error) {
	if m, ok := choice.(*value.Map); ok && m.Len() == 1 {
		e := m.Entries()[0]
		if choice = e.Key; value.Truthy(e.Value) {
			spec.Hash = value.Str(e.Value)
		}
	}
	text, ok := choice.(string)
	if !ok {
		return nil, fmt.Errorf("a source must be a URL or a path, not a %s", value.TypeName(choice))
	}
	f := &File{URL: text, scope: s, spec: spec}
	if name, saltenv, ok := tree.ParseURL(text); ok {
		return f, f.findInTree(ctx, name, cmp.Or(saltenv, s.Saltenv))
	}
	if path, ok := LocalPath(text); ok {
		if s.Offline != nil {
			return nil, call.ErrOffline
		}
		return f, f.findOnHost(path)
	}
	remote, err := url.Parse(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the source is not a valid URL: %w", errors.Unwrap(err)) // Without the URL, which can hold a password.
	case remote.Scheme != "http" && remote.Scheme != "https":
		return nil, fmt.Errorf("cannot fetch %s: a source is an absolute path, or a salt://, file://, http:// or https:// URL", redacted(remote))
	case s.Offline != nil:
		return nil, call.ErrOffline
	}
	f.remote = remote
	return f, nil
}

// LocalPath returns the path that a source names, if it is on this host.
func LocalPath(source string) (string, bool) {
	path := strings.TrimPrefix(source, "file://")
	return path, filepath.IsAbs(path)
}

func (f *File) findInTree(ctx context.Context, name, saltenv string) (err error) {
	if f.tree, err = f.scope.Tree(ctx, saltenv); err != nil {
		return err
	}
	entry, err := f.tree.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && entry.Mode.IsDir():
		return notInTree{f.URL, saltenv}
	case err != nil:
		return err
	}
	f.saltenv, f.name, f.size, f.Mode = saltenv, entry.Name, entry.Size, entry.Mode&files.ModeBits
	return nil
}

// InTree is Find for an entry that the caller has listed in the tree of saltenv.
func InTree(s *call.Scope, spec Spec, t tree.Tree, saltenv string, entry tree.Entry) *File {
	return &File{
		URL: "salt://" + entry.Name, Mode: entry.Mode & files.ModeBits,
		scope: s, spec: spec, tree: t, saltenv: saltenv, name: entry.Name, size: entry.Size,
	}
}

func (f *File) findOnHost(path string) error {
	content, info, err := files.Open(f.scope.Host, path)
	if files.IsMissing(err) {
		return fmt.Errorf("local file source %s: %w", path, fs.ErrNotExist)
	}
	if err == nil {
		_, err = files.Resolve(f.scope.Host, path) // A user's link must not have root's file copied.
	}
	f.name, f.local, f.Mode = path, content, info.Mode&files.ModeBits
	return err
}

// IsRemote reports whether the file must be downloaded.
func (f *File) IsRemote() bool { return f.remote != nil }

// Name is the source's path, without scheme, host or query.
func (f *File) Name() string {
	if f.remote != nil {
		return f.remote.Path
	}
	return f.name
}

// String gives the URL without its password.
func (f *File) String() string {
	if f.remote != nil {
		return redacted(f.remote)
	}
	return f.URL
}

// IsKnownToBe reports whether content has the source's given hash, so that no download is needed.
func (f *File) IsKnownToBe(ctx context.Context, content files.Content) (bool, error) {
	if f.remote == nil || f.spec.Template != "" {
		return false, nil
	}
	want, err := f.WantedHash(ctx)
	if want == nil {
		return false, err
	}
	have, err := HashOf(ctx, want.Type, content)
	return have == *want, err
}

// Content returns the source's content, checked and rendered.
func (f *File) Content(ctx context.Context) (files.Content, error) {
	if f.spec.Template == "" {
		return f.checked(ctx)
	}
	text, err := f.templateText(ctx)
	if err != nil {
		return files.Content{}, err
	}
	vars := value.MapOf("source", f.URL)
	vars.Update(f.spec.Vars)
	rendered, err := render.Template(ctx, f.scope, render.Text{
		Engine: f.spec.Template, Tree: f.tree, Saltenv: f.saltenv, Name: cmp.Or(f.name, f.String()), Source: text, Vars: vars,
	})
	return files.Text(rendered), err
}

func (f *File) templateText(ctx context.Context) ([]byte, error) {
	if f.tree != nil && !f.spec.CheckTree {
		return f.tree.Read(ctx, f.name)
	}
	content, err := f.checked(ctx)
	if err != nil {
		return nil, err
	}
	return content.Read(ctx)
}

func (f *File) checked(ctx context.Context) (content files.Content, err error) {
	want, err := f.WantedHash(ctx)
	switch {
	case err != nil:
		return content, err
	case f.remote != nil:
		return f.download(ctx, want)
	case f.tree != nil:
		sum, err := f.tree.Sum(ctx, f.name)
		if err != nil {
			return content, err
		}
		content = files.Stream(f.size, (*files.Sum)(&sum), func(ctx context.Context) (io.ReadCloser, error) { return f.tree.Open(ctx, f.name) })
	default:
		content = f.local
	}
	return content, f.verify(ctx, content, want)
}

func (f *File) verify(ctx context.Context, content files.Content, want *Hash) error {
	if want == nil {
		return nil
	}
	have, err := HashOf(ctx, want.Type, content)
	if err == nil && have != *want {
		return fmt.Errorf("the %s checksum given for %s (%s) does not match its actual checksum (%s)", want.Type, f, want.Digest, have.Digest)
	}
	return err
}
