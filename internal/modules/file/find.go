package file

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

// Find lists, sorted, the paths at and below a path or glob that meet all the given tests.
type Find struct {
	Subject
	Name     string   `arg:"name"`                                     // A glob for the name.
	Iname    string   `arg:"iname"`                                    // The same, in any case.
	Regex    string   `arg:"regex"`                                    // A regular expression for the start of the name.
	Type     string   `arg:"type"`                                     // Any of the letters f, d, l, p, s, b and c.
	Mindepth int      `arg:"mindepth"`                                 // The first level to list; the path itself is 0.
	Maxdepth *int     `arg:"maxdepth"`                                 // The last level to list.
	Print    string   `arg:"print" default:"path" choices:"path,name"` // What to list.
	_        struct{} `unsupported:"iregex,owner,group,size,mtime,grep,delete,exec,test"`
}

// Call implements call.Query.
func (f Find) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if strings.Trim(f.Type, "fdlpsbc, ") != "" {
		return nil, fmt.Errorf("type takes the letters f, d, l, p, s, b and c, not %s", f.Type)
	}
	pattern, err := f.expanded(ctx, s)
	if err != nil {
		return nil, err
	}
	re, err := pyre.Compile(f.Regex, 0)
	if err != nil {
		return nil, err
	}
	tops, err := filepath.Glob(pattern)
	var found []string
	for i := 0; i < len(tops) && err == nil; i++ {
		top := filepath.Clean(tops[i])
		err = files.WalkFrom(s.Host, top, func(path string, info files.Info) error {
			depth := len(strings.FieldsFunc(path[len(top):], func(c rune) bool { return c == filepath.Separator }))
			if f.Maxdepth != nil && depth > *f.Maxdepth {
				return fs.SkipDir
			}
			name := filepath.Base(path)
			m, err := re.Match(name)
			if m != nil && depth >= f.Mindepth && f.isNamed(name) && f.isOfType(s.Host, path, info) {
				found = append(found, map[string]string{"path": path, "name": name}[f.Print])
			}
			return err
		})
	}
	slices.Sort(found)
	return value.ListOf(found), err
}

func (f *Find) isNamed(name string) bool {
	return (f.Name == "" || glob.Match(f.Name, name)) && (f.Iname == "" || glob.Match(strings.ToLower(f.Iname), strings.ToLower(name)))
}

// isOfType takes a link for a link and also, as Salt does, for what it leads to.
func (f *Find) isOfType(h host.Reader, path string, info files.Info) bool {
	letters := map[fs.FileMode]string{
		0: "f", fs.ModeDir: "d", fs.ModeSymlink: "l", fs.ModeNamedPipe: "p", fs.ModeSocket: "s", fs.ModeDevice: "b", fs.ModeDevice | fs.ModeCharDevice: "c",
	}
	if f.Type == "" || strings.Contains(f.Type, letters[info.Mode.Type()]) {
		return true
	}
	if !info.IsLink() {
		return false
	}
	target, err := files.Stat(h, path)
	return err == nil && strings.Contains(f.Type, letters[target.Mode.Type()])
}
