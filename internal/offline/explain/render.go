package explain

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Highstate shows the host's pillar, its states in the order of the run, and their files.
func (s *Subject) Highstate(ctx context.Context) (string, error) {
	if !s.hasTop(ctx) && len(s.slsNames(ctx)) > 0 {
		return "", diag.Errorf(diag.Pos{}, "the tree has no top file, so name the SLS to render")
	}
	run := s.run(s.Compile(ctx))
	return "# pillar\n" + YAML(s.Scope.Secrets, s.Pillar) + "\n" + run, nil
}

// Render shows an SLS, or the content of a file. isFile says that the text is that content and nothing else.
// A file is named by its path on the host, its salt:// name, or its path in the tree or on this machine.
func (s *Subject) Render(ctx context.Context, what string) (text string, isFile bool, err error) {
	name, environment, isURL := tree.ParseURL(what)
	t, err := s.Scope.Tree(ctx, environment)
	if err != nil {
		return "", false, err
	}
	if environment != "" {
		s.Scope = s.Scope.WithSaltenv(environment)
	}
	if !isURL {
		name = nameIn(ctx, t, what)
	}
	if _, found, _ := top.Find(ctx, t, what); found && !isURL && !path.IsAbs(what) {
		return strings.TrimPrefix(s.run(s.Compile(ctx, what)), "\n"), false, nil
	}
	if sls, isSLS := strings.CutSuffix(name, ".sls"); isSLS && name != s.Site.StateTop() {
		sls = strings.ReplaceAll(strings.TrimSuffix(sls, "/init"), "/", ".")
		return strings.TrimPrefix(s.run(s.Compile(ctx, sls)), "\n"), false, nil
	}
	return s.file(ctx, t, what, name)
}

// nameIn gives the name in t of a file that is named by that or by its path on this machine, or else "".
func nameIn(ctx context.Context, t tree.Tree, file string) string {
	if entry, err := t.Stat(ctx, file); err == nil && !entry.Mode.IsDir() && !path.IsAbs(file) {
		return entry.Name
	}
	full, _ := filepath.Abs(file)
	for name, more := filepath.ToSlash(full), true; more; {
		if _, name, more = strings.Cut(name, "/"); more && t.Path(name) == full {
			return name
		}
	}
	return ""
}

// file prefers what a state makes of a source, since that has the state's context.
func (s *Subject) file(ctx context.Context, t tree.Tree, target, name string) (text string, isFile bool, err error) {
	var found []states.Written
	known := s.slsNames(ctx)
	before, isUsed := s.Errors, false
	var own diag.List
	for _, run := range s.Runs(ctx) {
		for _, state := range run.States {
			paths := append(pathsFrom(state, name), target)
			if slices.Contains(paths, state.Name) || len(paths) > 1 {
				isUsed, own = true, slices.Concat(own, state.Bound.Problems, state.FileProblems)
			}
			for _, file := range state.Files {
				same := func(other states.Written) bool { return other.Path == file.Path && other.Content == file.Content }
				if known = append(known, file.Path); slices.Contains(paths, file.Path) && !slices.ContainsFunc(found, same) {
					found = append(found, file)
				}
			}
		}
	}
	if s.Fatal == nil { // The errors of other states do not bear on this file.
		s.Errors = before
		s.fail(own, len(found) == 0)
	}
	switch {
	case len(found) == 1:
		return s.Mask(found[0].Content), true, nil
	case len(found) > 1:
		return strings.TrimPrefix(s.files(found), "\n"), false, nil
	case isUsed:
		return "", false, diag.Errorf(diag.Pos{}, "the trees do not give the content of %s", target)
	case name == "":
		return "", false, diag.Errorf(diag.Pos{}, "%q is no SLS, no file of the tree, and no file that %s is given", target, s.Host.ID).
			WithHelp(diag.DidYouMean(target, slices.Values(known)))
	}
	source, err := t.Read(ctx, name)
	if err == nil {
		text, err = render.Template(ctx, s.Scope, render.Text{Engine: "jinja", Tree: t, Name: name, Source: source})
	}
	return s.Mask(text), true, err
}

// pathsFrom lists the paths that a state writes from a file of the tree.
func pathsFrom(state offline.State, name string) (paths []string) {
	sources, isList := value.Sequence(state.Args.At("source"))
	if !isList {
		sources = []value.Value{state.Args.At("source")}
	}
	for _, source := range sources {
		from, _, ok := tree.ParseURL(value.Str(source))
		if below, within := strings.CutPrefix(name, strings.TrimSuffix(from, "/")+"/"); ok && within {
			paths = append(paths, path.Join(state.Name, below))
		} else if ok && from == name && name != "" {
			paths = append(paths, state.Name)
		}
	}
	return paths
}

func (s *Subject) run(compiled *offline.Compiled) string {
	var out strings.Builder
	var written []states.Written
	for i, state := range compiled.States {
		arguments := &value.List{}
		for _, e := range Arguments(state.Chunk).Entries() {
			one := value.NewMap(1)
			one.Put(e)
			arguments.Append(one)
		}
		body := YAML(s.Scope.Secrets, value.MapOf(state.ID, value.MapOf(state.TypeName(), arguments)))
		fmt.Fprintf(&out, "\n# state %d, from %s\n%s\n", i+1, state.Pos(), body)
		written = append(written, state.Files...)
	}
	return cmp.Or(out.String(), "\n# no states\n") + s.files(written)
}

func (s *Subject) files(written []states.Written) string {
	var out strings.Builder
	for _, file := range written {
		kind, content := "file", strings.TrimSuffix(strings.ReplaceAll(s.Mask(file.Content), "\r\n", "\n"), "\n")
		if file.Partial {
			kind = "text for"
		}
		if edit.IsBinary(content) || !utf8.ValidString(content) {
			content = fmt.Sprintf("<binary, %d bytes>", len(file.Content))
		}
		fmt.Fprintf(&out, "\n# %s %s\n%s\n", kind, s.Mask(file.Path), content)
	}
	return out.String()
}
