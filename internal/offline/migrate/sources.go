package migrate

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/plugin/python"
	"github.com/natron-cm/natron/internal/tree"
)

// maxSource is the size beyond which a file is taken for content, and not for a template.
const maxSource = 1 << 20

// scanner reads text, so it finds names in branches that no host takes too.
type scanner struct {
	*survey
	comment, call, state *regexp.Regexp
}

// sources scans the trees' templates and Python, and returns the Python.
func (s *survey) sources(ctx context.Context) (read []*diag.File, err error) {
	scan := scanner{
		survey:  s,
		comment: regexp.MustCompile(`(?s)\{#.*?#\}`),
		call:    regexp.MustCompile(`\b(?:__salt__|salt)\[\s*['"](\w+\.\w+)['"]\s*\]|\bsalt\.(\w+\.\w+)\(`),
		state:   regexp.MustCompile(`\b__states__\[\s*['"](\w+\.\w+)['"]`),
	}
	for _, trees := range []tree.Environments{s.site.States, s.site.Pillar} {
		files, err := offline.Files(ctx, trees, ".")
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if entry, err := f.Tree.Stat(ctx, f.Name); err != nil || entry.Size > maxSource {
				continue
			}
			if file := (&diag.File{Name: f.Name, Path: f.Tree.Path(f.Name), Text: f.Text(ctx)}); scan.file(file) {
				read = append(read, file)
			}
		}
	}
	s.python(ctx, read)
	return read, nil
}

func (s scanner) file(file *diag.File) (isPython bool) {
	folder, _, _ := strings.Cut(file.Name, "/")
	first, _, _ := strings.Cut(file.Text, "\n")
	renderers, hasShebang := strings.CutPrefix(strings.Join(strings.Fields(first), ""), "#!")
	extension := path.Ext(file.Name) == ".py" && strings.HasPrefix(folder, "_") && folder != file.Name
	switch {
	case extension && slices.Contains(otherExtensions(), folder[1:]):
		s.add(Blocked, "extension", diag.Pos{File: file, Line: 1}, "Natron does not run the Python of "+folder)
	case extension && slices.Contains([]string{"_modules", "_states", "_grains", "_utils", "_pillar"}, folder),
		hasShebang && slices.Contains(strings.Split(renderers, "|"), "py"):
		s.names(file, s.call, "function", s.site.FunctionOwner)
		s.names(file, s.state, "state", s.site.StateOwner)
		return true
	case path.Ext(file.Name) != ".py" && (strings.Contains(file.Text, "{{") || strings.Contains(file.Text, "{%")):
		file.Text = s.comment.ReplaceAllStringFunc(file.Text, func(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) })
		s.names(file, s.call, "function", s.site.FunctionOwner)
	}
	return false
}

func otherExtensions() []string {
	return strings.Fields(`auth beacons cache clouds engines executors fileserver log_handlers matchers netapi output
		proxy queues renderers returners roster runners sdb serializers thorium tops wheel wrapper`)
}

// each gives the groups of every match, and where it starts.
func each(file *diag.File, pattern *regexp.Regexp, visit func(pos diag.Pos, groups []string)) {
	line, counted := 1, 0
	for _, at := range pattern.FindAllStringSubmatchIndex(file.Text, -1) {
		line, counted = line+strings.Count(file.Text[counted:at[0]], "\n"), at[0]
		var groups []string
		for i := 2; i < len(at); i += 2 {
			if at[i] >= 0 {
				groups = append(groups, file.Text[at[i]:at[i+1]])
			}
		}
		visit(diag.Pos{File: file, Line: line}, groups)
	}
}

func (s scanner) names(file *diag.File, pattern *regexp.Regexp, kind string, ownerOf func(string) offline.Owner) {
	each(file, pattern, func(pos diag.Pos, groups []string) {
		switch name := groups[0]; ownerOf(name) {
		case offline.SaltOnly:
			s.add(Blocked, kind, pos, name+" is one of Salt's that Natron does not implement")
		case offline.Nobody:
			if !python.Has("salt." + name) {
				s.add(Blocked, kind, pos, name+" is neither Natron's nor the tree's own")
			}
		default:
		}
	})
}

// externalPillar finds the sources of ext_pillar that are Salt's own modules.
func (s *survey) externalPillar(ctx context.Context, sources []config.PillarProgram) {
	own := []string{"cmd_yaml", "cmd_json"}
	for _, folder := range []string{"_plugins", "_pillar"} {
		if s.site == nil {
			break
		}
		files, _ := offline.Files(ctx, s.site.States, folder) // What cannot be listed gives no pillar.
		for _, f := range files {
			name, _, _ := strings.Cut(path.Base(f.Name), ".")
			own = append(own, name)
		}
	}
	for _, source := range sources {
		if !slices.Contains(own, source.Name) {
			s.add(Blocked, "setting", source.Pos, "ext_pillar "+source.Name+": Natron has git, cmd_yaml, cmd_json and the tree's plugins")
		}
	}
}
