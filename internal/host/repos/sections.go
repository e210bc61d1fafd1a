package repos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// sections is a format that gives each repository a [section] of key=value lines.
type sections struct {
	folder   string   // Of its .repo files, or
	file     string   // its one file.
	places   []string // The keys that say where a repository is, of which it has one.
	settings func(Repo) *value.Map
}

func yum() sections {
	return sections{folder: "/etc/yum.repos.d", places: []string{"baseurl", "mirrorlist", "metalink"}, settings: rpmSettings}
}

func zypper() sections {
	return sections{folder: "/etc/zypp/repos.d", places: []string{"baseurl", "mirrorlist", "metalink"}, settings: func(r Repo) *value.Map {
		settings := rpmSettings(r)
		if r.Refresh != nil {
			settings.Set("autorefresh", *r.Refresh)
		}
		if cache, given := settings.Delete("cache"); given {
			settings.Set("keeppackages", cache)
		}
		return settings
	}}
}

func pacman() sections {
	return sections{file: "/etc/pacman.conf", places: []string{"Server", "Include"}, settings: func(r Repo) *value.Map {
		settings := value.NewMap(0)
		if r.BaseURL != nil {
			settings.Set("Server", value.ListOf(r.BaseURL))
		}
		if settings.Set("Usage", nil); !r.isEnabled() { // pacman has no switch, but can be told only to search it.
			settings.Set("Usage", "Search")
		}
		settings.Update(r.Settings)
		return settings
	}}
}

func rpmSettings(r Repo) *value.Map {
	settings := value.MapOf("name", cmp.Or(r.HumanName, r.Name))
	if r.BaseURL != nil {
		settings.Set("baseurl", value.ListOf(r.BaseURL))
	}
	settings.Update(r.Settings)
	settings.Set("enabled", r.isEnabled())
	return settings
}

// section is where a repository is, or would go, in a file.
type section struct {
	file       string
	lines      []string
	start, end int // lines[start] is its heading. They are equal if it is not there.
}

func heading(line string) (string, bool) {
	line = strings.TrimSpace(line)
	return strings.Trim(line, "[]"), strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]")
}

func isHeading(line string) bool {
	_, is := heading(line)
	return is
}

func (f sections) files(h host.Reader) ([]string, error) {
	if f.file != "" {
		return []string{f.file}, nil
	}
	return filesIn(h, f.folder, ".repo")
}

func (f sections) find(h host.Reader, id string) (s section, err error) {
	if err := checkID(id); err != nil {
		return s, err
	}
	names, err := f.files(h)
	if err != nil {
		return s, err
	} else if f.file == "" {
		names = append(names, path.Join(f.folder, id+".repo"))
	}
	for _, s.file = range names {
		if s.lines, err = read(h, s.file); err != nil {
			return s, err
		}
		s.start, s.end = len(s.lines), len(s.lines)
		if at := slices.IndexFunc(s.lines, func(line string) bool { name, is := heading(line); return is && name == id }); at >= 0 {
			if next := slices.IndexFunc(s.lines[at+1:], isHeading); next >= 0 {
				s.end = at + 1 + next
			}
			// The blank lines and comments before the next heading belong to it.
			for s.start = at; s.end < len(s.lines) && isRemark(s.lines[s.end-1]) || strings.TrimSpace(s.lines[s.end-1]) == ""; {
				s.end--
			}
			break
		}
	}
	return s, nil
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}

// take removes every line of a key, with the indented ones that continue it, and says where the first was.
func (s *section) take(key string) (words []string, at int) {
	at = -1
	for i, inside := s.start+1, false; i < s.end; {
		name, text, _ := strings.Cut(s.lines[i], "=")
		if continues := !isRemark(s.lines[i]) && strings.ContainsAny(s.lines[i][:1], " \t"); continues && inside {
			text = s.lines[i]
		} else if inside = strings.TrimSpace(name) == key; !inside {
			i++
			continue
		}
		if words = append(words, strings.Fields(text)...); at < 0 {
			at = i
		}
		s.lines, s.end = slices.Delete(s.lines, i, i+1), s.end-1
	}
	if at < 0 {
		at = s.end
	}
	return words, at
}

func (s *section) insert(at int, lines ...string) {
	s.lines, s.end = slices.Insert(s.lines, at, lines...), s.end+len(lines)
}

// items gives the lines of a setting's value. None, or nothing, removes the setting.
func items(v value.Value) (lines []string) {
	list, isList := value.Sequence(v)
	switch {
	case isList:
		for _, item := range list {
			lines = append(lines, items(item)...)
		}
	case v == true:
		return []string{"1"}
	case v == false:
		return []string{"0"}
	case v != nil:
		for line := range strings.Lines(value.Str(v)) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func sameSetting(old, wanted string) bool {
	spelled := map[string]string{"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}
	return cmp.Or(spelled[strings.ToLower(old)], old) == cmp.Or(spelled[strings.ToLower(wanted)], wanted)
}

// update gives a key its value, and adds any difference to changes.
func (f sections) update(s *section, key string, v value.Value, changes *value.Map) {
	edited, lines := *s, items(v)
	edited.lines = slices.Clone(s.lines)
	words, at := edited.take(key)
	old, wanted := strings.Join(words, " "), strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	// What is not said is the default: a repository is enabled.
	if sameSetting(old, wanted) || key == "enabled" && old == "" && wanted == "1" && changes.Len() == 0 {
		return
	}
	for i, line := range lines {
		if i == 0 || f.file != "" { // pacman repeats a key, where the others continue it.
			line = key + "=" + line
		} else {
			line = " " + line
		}
		edited.insert(at+i, line+"\n")
	}
	*s = edited
	changes.Set(key, value.MapOf("old", old, "new", wanted))
}

func coprID(project string) string {
	return "copr:copr.fedorainfracloud.org:" + strings.NewReplacer("/", ":", "@", "group_").Replace(project)
}

func (f sections) id(r Repo) string {
	if r.COPR != "" && f.folder == yum().folder {
		return coprID(r.COPR)
	}
	return r.Name
}

func (f sections) set(_ context.Context, scope *call.Scope, r Repo) (e Edit, err error) {
	s, err := f.find(scope.Host, f.id(r))
	if err != nil {
		return e, err
	}
	isNew, settings, changes := s.start == s.end, f.settings(r), value.NewMap(0)
	places := slices.DeleteFunc(slices.Clone(f.places), func(key string) bool { return len(items(settings.At(key))) == 0 })
	switch {
	case isNew && f.id(r) != r.Name:
		return Edit{Changes: whole("copr:" + r.COPR), Commands: []command.Spec{command.Tool("dnf", "-y", "copr", "enable", "--", r.COPR)}}, nil
	case isNew && len(places) == 0:
		return e, errors.New(`a new repository needs "baseurl", or one of ` + strings.Join(f.places[1:], " and "))
	case isNew:
		if s.start > 0 {
			s.lines = append(s.lines, "\n")
		}
		s.start, s.end = len(s.lines), len(s.lines)
		s.insert(s.start, "["+r.Name+"]\n")
	case r.HumanName == "":
		settings.Delete("name")
	}
	for _, key := range f.places {
		if len(places) > 0 && !settings.Has(key) {
			settings.Set(key, nil)
		}
	}
	for key, v := range settings.All() {
		if name := value.Str(key); name == "" || strings.ContainsAny(name, "=[]#\r\n") {
			return e, fmt.Errorf("%q cannot be a repository's setting", name)
		}
		f.update(&s, value.Str(key), v, changes)
	}
	for _, comment := range commentLines(r.Comments) {
		if !slices.Contains(s.lines, comment) {
			s.insert(s.end, comment)
			changes.Set("comments", value.MapOf("old", nil, "new", value.ListOf(r.Comments)))
		}
	}
	if changes.Len() == 0 {
		return e, nil
	} else if e.Changes = changes; isNew {
		e.Changes = whole(r.Name)
	}
	if r.GPGAutoImport && f.folder == zypper().folder && r.isEnabled() {
		e.Commands = []command.Spec{command.Tool("zypper", "--non-interactive", "--gpg-auto-import-keys", "refresh", r.Name)}
	}
	err = e.put(scope.Host, s.file, strings.Join(s.lines, ""))
	return e, err
}

func (f sections) delete(h host.Reader, r Repo) (e Edit, err error) {
	s, err := f.find(h, f.id(r))
	if err != nil || s.start == s.end {
		return e, err
	}
	e.Changes = whole(r.Name)
	if left := slices.Delete(s.lines, s.start, s.end); slices.ContainsFunc(left, isHeading) || f.file != "" {
		err = e.put(h, s.file, strings.Join(left, ""))
	} else {
		e.Files = []files.Change{files.Remove(s.file)}
	}
	return e, err
}
