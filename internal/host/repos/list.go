package repos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// List describes every repository, as Salt does: by id, or for apt as a list of sources for each URI.
func List(h host.Reader) (*value.Map, error) {
	f, err := hostFormat(h)
	if err != nil {
		return nil, err
	}
	return f.list(h)
}

// Get describes one repository. The description is empty if there is none.
func Get(h host.Reader, r Repo) (*value.Map, error) {
	f, err := formatFor(h, r)
	if err != nil {
		return nil, err
	}
	if a, ok := f.(apt); ok {
		return a.get(h, r)
	}
	all, err := f.list(h)
	found, _ := all.At(r.Name).(*value.Map)
	return cmp.Or(found, value.NewMap(0)), err
}

func (s aptSource) describe(file string) *value.Map {
	return value.MapOf("file", file, "comps", value.ListOf(s.components), "disabled", s.disabled, "enabled", !s.disabled, "dist", s.suite,
		"type", s.kind, "uri", s.uri, "line", s.line(), "architectures", value.ListOf(splitCommas([]string{s.option("arch")})), "signedby", s.option("signed-by"))
}

func (apt) list(h host.Reader) (*value.Map, error) {
	all, err := readAptFiles(h, aptList)
	byURI := value.NewMap(0)
	for _, f := range all {
		for _, s := range f.sources() {
			if !byURI.Has(s.uri) {
				byURI.Set(s.uri, value.NewList())
			}
			byURI.At(s.uri).(*value.List).Append(s.describe(f.name))
		}
	}
	return byURI, err
}

// get prefers a source that is in use to one that is commented out.
func (a apt) get(h host.Reader, r Repo) (*value.Map, error) {
	all, err := readAptFiles(h, cmp.Or(r.File, aptList))
	wanted := ppaSources(all, r.ppa())
	if r.ppa() == "" {
		want, refusal := a.wanted(r)
		wanted, err = []aptSource{want}, errors.Join(err, refusal)
	}
	found := value.NewMap(0)
	for _, f := range all {
		for _, s := range f.sources() {
			if slices.ContainsFunc(wanted, s.overlaps) && found.At("enabled") != true {
				found = s.describe(f.name)
			}
		}
	}
	return found, err
}

func (f sections) list(h host.Reader) (*value.Map, error) {
	names, err := f.files(h)
	all := value.NewMap(0)
	for _, name := range names {
		lines, err := read(h, name)
		if err != nil {
			return nil, err
		}
		settings, key := value.NewMap(0), ""
		for _, line := range lines {
			id, isHeading := heading(line)
			left, right, hasValue := strings.Cut(line, "=")
			switch {
			case isRemark(line):
			case isHeading:
				if settings, key = value.MapOf("file", name), ""; f.file == "" || id != "options" {
					all.Set(id, settings)
				}
			case key != "" && f.file == "" && strings.ContainsAny(line[:1], " \t"):
				settings.Set(key, value.Str(settings.At(key))+"\n"+strings.TrimSpace(line))
			case hasValue:
				key = strings.TrimSpace(left)
				settings.Set(key, strings.TrimSpace(right))
			}
		}
	}
	return all, err
}

func (apk) list(h host.Reader) (*value.Map, error) {
	lines, err := read(h, apkList)
	all := value.NewMap(len(lines))
	for _, line := range lines {
		// A line is a place, perhaps after an @tag; anything else behind a # is a remark.
		words := strings.Fields(strings.TrimLeft(line, "# \t"))
		if len(words) == 1 && strings.Contains(words[0], "/") || len(words) == 2 && words[0][0] == '@' {
			all.Set(strings.Join(words, " "), value.MapOf("file", apkList, "enabled", !isRemark(line)))
		}
	}
	return all, err
}

// list reads the repositories that set writes, and any others of their form: an id, and a setting to each line.
// Later files override earlier ones, as they do for pkg.
func (f freeBSD) list(h host.Reader) (*value.Map, error) {
	all := value.NewMap(0)
	for _, folder := range []string{"/etc/pkg", freeBSDFolder} {
		names, err := filesIn(h, folder, ".conf")
		for _, name := range names {
			data, failure := files.Read(h, name)
			err = errors.Join(err, failure)
			f.parse(name, string(data), all)
		}
		if err != nil {
			return nil, fmt.Errorf("reading pkg's repositories: %w", err)
		}
	}
	return all, nil
}

func (freeBSD) parse(file, text string, all *value.Map) {
	settings := value.NewMap(0)
	for line := range strings.Lines(text) {
		if isRemark(line) {
			continue
		}
		// ${ABI} is the one brace that opens nothing.
		if id, rest, opens := strings.Cut(line, "{"); opens && !strings.HasSuffix(id, "$") {
			id, line = strings.Trim(id, "\":= \t"), strings.TrimSuffix(strings.TrimSpace(rest), "}")
			if !all.Has(id) {
				all.Set(id, value.MapOf("enabled", true))
			}
			settings = all.At(id).(*value.Map)
			settings.Set("file", file)
		}
		for setting := range strings.SplitSeq(line, ",") {
			at := strings.IndexAny(setting, ":=")
			if at < 0 {
				continue
			}
			key, text := strings.Trim(setting[:at], "\" \t"), strings.Trim(setting[at+1:], "\"; \t\r\n")
			if settings.Set(key, text); key == "enabled" {
				settings.Set(key, sameSetting(text, "1"))
			} else if number, err := strconv.Atoi(text); err == nil {
				settings.Set(key, number)
			}
		}
	}
}
