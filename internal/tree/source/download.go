package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree"
)

// patience is how long a server may send nothing.
const patience = time.Minute

// redacted leaves out the user and the query, either of which can be a token.
func redacted(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, Opaque: u.Opaque}).String()
}

// CachePath is where a copy of the source is kept on this host, whether or not it is there yet.
func (f *File) CachePath() string {
	switch {
	case f.tree != nil:
		return treeCachePath(f.scope, f.saltenv, f.name)
	case f.remote == nil:
		return f.name
	}
	name := confined(f.remote.Path)
	if f.remote.RawQuery != "" || strings.HasSuffix(f.remote.Path, "/") || f.remote.Path == "" {
		name += fmt.Sprintf("-%.8x", sha256.Sum256([]byte(f.remote.RawQuery)))
	}
	server := strings.ReplaceAll(f.remote.Host, ":", "_")
	return filepath.Join(f.scope.Config.CacheDir, "extrn_files", confined(f.scope.Saltenv), confined(server), name)
}

// CachePathOf is CachePath for a URL whose file need not exist.
func CachePathOf(ctx context.Context, s *call.Scope, url string) (string, error) {
	if name, saltenv, ok := tree.ParseURL(url); ok {
		return treeCachePath(s, cmp.Or(saltenv, s.Saltenv), name), nil
	}
	f, err := locate(ctx, s, Spec{}, url)
	if err != nil {
		return "", err
	}
	return f.CachePath(), nil
}

func treeCachePath(s *call.Scope, saltenv, name string) string {
	return filepath.Join(s.Config.CacheDir, "files", confined(saltenv), confined(name))
}

func confined(name string) string {
	return filepath.FromSlash(path.Clean("/" + strings.ReplaceAll(name, `\`, "_")))
}

// Cache makes sure that the source is at its CachePath.
func (f *File) Cache(ctx context.Context) (string, error) {
	content, err := f.checked(ctx)
	if err == nil && f.tree != nil {
		err = store(ctx, f.CachePath(), content)
	}
	return f.CachePath(), err
}

func store(ctx context.Context, path string, content files.Content) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Store(ctx, path, content, 0o600)
}

// download brings the cached copy up to date. One that has the wanted hash costs no request.
func (f *File) download(ctx context.Context, want *Hash) (files.Content, error) {
	if want == nil && !f.spec.SkipVerify && !f.spec.UseETag {
		return files.Content{}, fmt.Errorf("unable to verify upstream hash of source file %s, please set source_hash or set skip_verify to True", f)
	}
	cached := f.CachePath()
	content, err := f.openCached()
	if err == nil && want != nil && f.verify(ctx, content, want) == nil {
		return content, f.discardIf(f.spec.Discard)
	}
	var etag []byte
	if err == nil && want == nil {
		etag, _ = os.ReadFile(cached + ".etag") // Without one, the file is fetched again.
	}
	err = f.request(ctx, http.MethodGet, string(etag), func(response *http.Response, body io.Reader) error {
		if response.StatusCode == http.StatusNotModified {
			return nil
		}
		stream := files.Stream(response.ContentLength, nil, func(context.Context) (io.ReadCloser, error) { return io.NopCloser(body), nil })
		if err := errors.Join(f.uncache(), store(ctx, cached, stream)); err != nil || response.Header.Get("ETag") == "" {
			return err
		}
		return store(ctx, cached+".etag", files.Text(response.Header.Get("ETag")))
	})
	if err != nil {
		return content, fmt.Errorf("fetching %s: %w", f, err)
	}
	if content, err = f.openCached(); err == nil {
		err = f.verify(ctx, content, want)
	}
	return content, errors.Join(err, f.discardIf(f.spec.Discard || err != nil))
}

// openCached holds the file open, so that what was checked is what is used even if the
// cache changes. It is closed when the content is collected.
func (f *File) openCached() (files.Content, error) {
	file, err := os.OpenInRoot(filepath.Split(f.CachePath()))
	if err != nil {
		return files.Content{}, err
	}
	stat, err := file.Stat()
	if err != nil {
		return files.Content{}, errors.Join(err, file.Close())
	}
	return files.Stream(stat.Size(), nil, func(context.Context) (io.ReadCloser, error) {
		return section{io.NewSectionReader(file, 0, stat.Size())}, nil
	}), nil
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func (f *File) discardIf(unwanted bool) error {
	if !unwanted {
		return nil
	}
	return f.uncache()
}

// uncache removes the cached copy, if there is one.
func (f *File) uncache() error {
	if f.tree == nil && f.remote == nil {
		return nil
	}
	for _, suffix := range []string{".etag", ""} {
		if err := os.Remove(f.CachePath() + suffix); err != nil && !files.IsMissing(err) {
			return err
		}
	}
	return nil
}

// probe finds out whether the server has the file.
func (f *File) probe(ctx context.Context) error {
	if err := f.request(ctx, http.MethodHead, "", func(*http.Response, io.Reader) error { return nil }); err != nil {
		return host.Absentf("%s: %w", f, err)
	}
	return nil
}

func (f *File) request(ctx context.Context, method, etag string, use func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", patience)) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, method, f.URL, nil)
	if err != nil {
		return err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	client := http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		DisableCompression: true,                                             // A .tar.gz must arrive as it was published.
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: f.spec.Insecure}, //nolint:gosec // Only with verify_ssl: False.
	}}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // Without the URL, which can hold a token.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && (response.StatusCode != http.StatusNotModified || etag == "") {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return use(response, watched{response.Body, watchdog})
}

type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(patience)
	return w.Reader.Read(p)
}
