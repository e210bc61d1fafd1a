package tree

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// ParseURL splits salt://name?saltenv=env. The environment is "" if none is given.
func ParseURL(url string) (name, environment string, ok bool) {
	name, ok = strings.CutPrefix(url, "salt://")
	if escaped, literal := strings.CutPrefix(name, "|"); literal {
		return escaped, "", ok
	}
	for _, query := range []string{"?saltenv=", "?env="} {
		if before, after, found := strings.Cut(name, query); found {
			return before, after, ok
		}
	}
	return name, "", ok
}

// CleanName gives a name's one form, as a Tree's entries have it, and refuses
// one that leads outside the tree. Salt's users write salt:///a and a//b too.
func CleanName(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	if !fs.ValidPath(clean) || strings.ContainsRune(clean, 0) || strings.Contains(clean, `..\`) || strings.Contains(clean, `\..`) {
		return "", fmt.Errorf("%q leads outside the file roots: %w", name, fs.ErrPermission)
	}
	return clean, nil
}

// NotFound is the error for a name that a tree does not have.
func NotFound(name string) error {
	return &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
}

// UnknownEnvironment is the error for an environment that is not configured.
func UnknownEnvironment(name string, known []string) error {
	return absent(fmt.Sprintf("there is no environment %q, only %s", name, strings.Join(known, ", ")))
}

// absent is fs.ErrNotExist in other words.
type absent string

func (a absent) Error() string { return string(a) }
func (absent) Unwrap() error   { return fs.ErrNotExist }

// TopName gives a top file's name in its tree, from the way that a setting or an argument writes it.
func TopName(written string) string {
	return strings.TrimLeft(strings.TrimPrefix(written, "salt://"), "/")
}
