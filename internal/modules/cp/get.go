package cp

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/file"
)

// Origin is the argument that names a file to fetch.
type Origin struct {
	Path string `arg:"path,required"` // A salt://, http(s):// or file:// URL, or a path on this host.
}

func (o Origin) spec(hash string) source.Spec {
	return source.Spec{Source: o.Path, Hash: hash, SkipVerify: hash == ""}
}

// using answers with what use makes of a source, or with ifMissing.
func using(ctx context.Context, s *call.Scope, spec source.Spec, ifMissing value.Value, use func(*source.File) (value.Value, error)) (value.Value, error) {
	from, err := source.Find(ctx, s, spec)
	if source.IsMissing(err) {
		return ifMissing, nil
	} else if err != nil {
		return nil, err
	}
	return use(from)
}

func textOf(ctx context.Context, from *source.File) (value.Value, error) {
	content, err := from.Content(ctx)
	if err != nil {
		return nil, err
	}
	data, err := content.Read(ctx)
	return string(data), err
}

// save puts the source at dest, or in the folder dest, or with no dest in the cache.
func save(ctx context.Context, w host.Writer, from *source.File, dest string, makedirs bool) (value.Value, error) {
	if dest == "" {
		return from.Cache(ctx)
	}
	if os.IsPathSeparator(dest[len(dest)-1]) || files.IsDir(w.Reader, dest) {
		dest = filepath.Join(dest, path.Base(from.Name()))
	}
	dest, err := file.Path(ctx, w.Reader, dest)
	if err != nil {
		return nil, err
	}
	content, err := from.Content(ctx)
	if err != nil {
		return nil, err
	}
	resolved, err := files.Resolve(w.Reader, dest)
	if err == nil && makedirs {
		err = files.MkdirAll(filepath.Dir(resolved), files.Attributes{}).Apply(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	return dest, files.Write(ctx, w, resolved, content, files.Attributes{})
}

// GetFileStr returns a file's text, or False if there is no such file.
type GetFileStr struct {
	Origin
	Environment
}

// Call implements call.Query.
func (f GetFileStr) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return using(ctx, f.in(s), f.spec(""), false, func(from *source.File) (value.Value, error) { return textOf(ctx, from) })
}

// HashFile returns a file's SHA-256, as hsum, or an empty string if there is no such file.
type HashFile struct {
	Origin
	Environment
}

// Call implements call.Query.
func (f HashFile) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return using(ctx, f.in(s), f.spec(""), "", func(from *source.File) (value.Value, error) {
		content, err := from.Content(ctx)
		if err != nil {
			return nil, err
		}
		hash, err := source.HashOf(ctx, "sha256", content)
		return value.MapOf("hsum", hash.Digest, "hash_type", hash.Type), err
	})
}

// StatFile returns a file's permissions as octal digits, or None if there is no such file.
type StatFile struct {
	Origin
	Environment
	_ struct{} `unsupported:"octal"`
}

// Call implements call.Query.
func (f StatFile) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return using(ctx, f.in(s), f.spec(""), nil, func(from *source.File) (value.Value, error) {
		if from.IsRemote() {
			return nil, nil
		}
		return files.Octal(from.Mode), nil
	})
}

// IsCached returns where the cache has a copy of a file, or an empty string.
type IsCached struct {
	Origin
	Environment
}

// Call implements call.Query.
func (f IsCached) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	cached, err := source.CachePathOf(ctx, f.in(s), f.Path)
	if source.IsMissing(err) || err == nil && !files.Exists(s.Host, cached) {
		return "", nil
	}
	return cached, err
}

// CacheFile copies a file into the cache and returns where, or False if there is no such file.
type CacheFile struct {
	Origin
	Environment
	SourceHash string   `arg:"source_hash"`               // The digest that a download must have.
	VerifySSL  bool     `arg:"verify_ssl" default:"true"` // If False, any TLS certificate is accepted.
	_          struct{} `inert:"use_etag"`
}

// Run implements call.Action.
func (f CacheFile) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	spec := f.spec(f.SourceHash)
	spec.Insecure = !f.VerifySSL
	return using(ctx, f.in(s), spec, false, func(from *source.File) (value.Value, error) { return from.Cache(ctx) })
}

// CacheFiles is cp.cache_file for several files.
type CacheFiles struct {
	Paths []string `arg:"paths,required"` // Their URLs: a list, or separated by commas.
	Environment
}

// Run implements call.Action.
func (f CacheFiles) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if len(f.Paths) == 1 {
		f.Paths = strings.Split(f.Paths[0], ",")
	}
	cached := value.NewList()
	for _, url := range f.Paths {
		where, err := CacheFile{Origin: Origin{url}, Environment: f.Environment, VerifySSL: true}.Run(ctx, s, w)
		if err != nil {
			return nil, err
		}
		cached.Append(where)
	}
	return cached, nil
}

// GetFile copies a file to dest and returns dest, or an empty string if there is no such file.
type GetFile struct {
	Origin
	Dest string `arg:"dest,required"` // The absolute path to write, or a folder to write in.
	Environment
	Makedirs bool     `arg:"makedirs"` // Create missing parent folders.
	_        struct{} `inert:"gzip" unsupported:"template"`
}

// Run implements call.Action.
func (f GetFile) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return using(ctx, f.in(s), f.spec(""), "", func(from *source.File) (value.Value, error) { return save(ctx, w, from, f.Dest, f.Makedirs) })
}

// GetURL copies a file to dest and returns dest, or False if there is no such file.
type GetURL struct {
	Origin
	Dest *value.Value `arg:"dest"` // The absolute path to write; the cache if not given. With None, the text is returned.
	Environment
	Makedirs   bool   `arg:"makedirs"`    // Create missing parent folders.
	SourceHash string `arg:"source_hash"` // The digest that a download must have.
}

// Run implements call.Action.
func (f GetURL) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	dest, toFile := "", true
	if f.Dest != nil {
		dest, toFile = (*f.Dest).(string)
	}
	spec := f.spec(f.SourceHash)
	spec.Discard = dest != "" || !toFile
	return using(ctx, f.in(s), spec, false, func(from *source.File) (value.Value, error) {
		if !toFile {
			return textOf(ctx, from)
		}
		return save(ctx, w, from, dest, f.Makedirs)
	})
}

// GetTemplate renders a file to dest and returns dest, or an empty string if there is no such file.
type GetTemplate struct {
	Origin
	Dest     string `arg:"dest,required"`            // The absolute path to write.
	Template string `arg:"template" default:"jinja"` // The engine.
	Environment
	Makedirs bool       `arg:"makedirs"` // Create missing parent folders.
	Context  *value.Map `arg:"context"`  // Variables for the template.
	Extra    *value.Map `arg:"**"`       // Further variables.
}

// Run implements call.Action.
func (f GetTemplate) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if f.Dest == "" {
		return nil, errors.New("dest is needed: rendered files are not cached, since they can hold pillar")
	}
	spec := f.spec("")
	spec.Template, spec.Vars = f.Template, f.Extra
	spec.Vars.Update(f.Context)
	return using(ctx, f.in(s), spec, "", func(from *source.File) (value.Value, error) { return save(ctx, w, from, f.Dest, f.Makedirs) })
}

// saveFolder saves each file below a salt:// folder at what dest makes of its name from that folder's parent.
func saveFolder(ctx context.Context, s *call.Scope, w host.Writer, url string, dest func(name string) string) (value.Value, error) {
	saved := value.NewList()
	folder, err := source.FindFolder(ctx, s, url)
	if source.IsMissing(err) {
		return saved, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := folder.Tree.List(ctx, folder.Name)
	for i := 0; i < len(entries) && err == nil; i++ {
		if e := entries[i]; !e.Mode.IsDir() {
			var where value.Value
			from := source.InTree(s, source.Spec{}, folder.Tree, folder.Saltenv, e)
			where, err = save(ctx, w, from, dest(path.Join(path.Base(folder.Name), folder.Relative(e))), true)
			saved.Append(where)
		}
	}
	return saved, err
}

// GetDir copies a salt:// folder into dest, and lists the files.
type GetDir struct {
	Origin
	Dest string `arg:"dest,required"` // The absolute path of the folder to put it in.
	Environment
	_ struct{} `inert:"gzip" unsupported:"template"`
}

// Run implements call.Action.
func (f GetDir) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return saveFolder(ctx, f.in(s), w, f.Path, func(name string) string { return filepath.Join(f.Dest, name) })
}

// CacheDir copies a salt:// folder into the cache, and lists the files.
type CacheDir struct {
	Origin
	Environment
	_ struct{} `unsupported:"include_empty,include_pat,exclude_pat"`
}

// Run implements call.Action.
func (f CacheDir) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return saveFolder(ctx, f.in(s), w, f.Path, func(string) string { return "" })
}
