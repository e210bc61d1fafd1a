package repos

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

const apkList = "/etc/apk/repositories"

// apk has a line for each repository.
type apk struct{}

// replace puts lines in the place of those for a repository, enabled or not, or else at the end.
func (apk) replace(h host.Reader, r Repo, with ...string) (e Edit, err error) {
	bare := func(line string) string {
		return strings.TrimFunc(line, func(r rune) bool { return r == '#' || r == '/' || unicode.IsSpace(r) })
	}
	if bare(r.Name) == "" {
		return e, fmt.Errorf("%q is not the URL or path of a repository", r.Name)
	}
	old, err := read(h, apkList)
	if err != nil {
		return e, err
	}
	isIt := func(line string) bool { return bare(line) == bare(r.Name) }
	at := slices.IndexFunc(old, isIt)
	if at < 0 {
		at = len(old)
	}
	lines := slices.Insert(slices.DeleteFunc(slices.Clone(old), isIt), at, with...)
	if e.Warnings = foreignSettings(r); !slices.Equal(old, lines) {
		e.Changes = whole(r.Name)
		err = e.put(h, apkList, strings.Join(lines, ""))
	}
	return e, err
}

func (a apk) set(_ context.Context, s *call.Scope, r Repo) (Edit, error) {
	if r.Name = strings.TrimSpace(r.Name); !r.isEnabled() {
		return a.replace(s.Host, r, "#"+r.Name+"\n")
	}
	return a.replace(s.Host, r, r.Name+"\n")
}

func (a apk) delete(h host.Reader, r Repo) (Edit, error) { return a.replace(h, r) }

// freeBSD has a file for each repository, whose settings override those of the base system's with the same id.
type freeBSD struct{}

const freeBSDFolder = "/usr/local/etc/pkg/repos"

func (freeBSD) file(r Repo) string { return freeBSDFolder + "/" + r.Name + ".conf" }

func (f freeBSD) set(_ context.Context, s *call.Scope, r Repo) (e Edit, err error) {
	if err := checkID(r.Name); err != nil {
		return e, err
	}
	settings := value.NewMap(0)
	if len(r.BaseURL) > 1 {
		return e, fmt.Errorf("pkg takes one URL for a repository, not %d", len(r.BaseURL))
	} else if len(r.BaseURL) == 1 {
		settings.Set("url", r.BaseURL[0])
	}
	settings.Update(r.Settings)
	settings.Set("enabled", r.isEnabled())
	text := strings.Join(commentLines(r.Comments), "") + r.Name + ": {\n"
	for key, v := range settings.All() {
		if err := checkID(value.Str(key) + "_"); err != nil {
			return e, fmt.Errorf("%q cannot be a repository's setting", key)
		}
		switch v := v.(type) {
		case nil:
		case bool, int:
			text += fmt.Sprintf("  %s: %v,\n", key, v)
		default:
			text += fmt.Sprintf("  %s: %s,\n", key, strconv.Quote(value.Str(v)))
		}
	}
	old, err := read(s.Host, f.file(r))
	if text += "}\n"; err == nil && strings.Join(old, "") != text {
		e.Changes = whole(r.Name)
		err = e.put(s.Host, f.file(r), text)
	}
	return e, err
}

func (f freeBSD) delete(h host.Reader, r Repo) (Edit, error) {
	if err := checkID(r.Name); err != nil || !files.Exists(h, f.file(r)) {
		return Edit{}, err
	}
	return Edit{Changes: whole(r.Name), Files: []files.Change{files.Remove(f.file(r))}}, nil
}
