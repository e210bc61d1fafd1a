package compile

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
)

// Salt numbers states from here, so that a smaller `order` comes first.
const firstAutoOrder = 10000

// Load renders the named SLS files and all that they include. It goes on after
// a problem, so that High.Problems has every one.
func Load(ctx context.Context, s *call.Scope, entries []top.Entry) *High {
	l := newLoader(s)
	for _, entry := range entries {
		l.loadAll(ctx, entry, nil)
	}
	return l.high
}

// LoadValue is Load for declarations that are already rendered, as if they were in file.
func LoadValue(ctx context.Context, s *call.Scope, file *File, rendered value.Value) *High {
	l := newLoader(s)
	l.high.Files = append(l.high.Files, file)
	l.absorb(ctx, file, rendered)
	return l.high
}

type slsKey struct{ saltenv, sls string }

type loader struct {
	scope     *call.Scope
	high      *High
	files     map[slsKey]*File
	ids       map[string]*Declaration
	available map[string][]string // SLS names by environment, listed only for a suggestion.
	nextOrder int
}

func newLoader(s *call.Scope) *loader {
	return &loader{
		scope: s, high: &High{}, nextOrder: firstAutoOrder,
		files: map[slsKey]*File{}, ids: map[string]*Declaration{}, available: map[string][]string{},
	}
}

func (l *loader) fail(pos diag.Pos, format string, operands ...any) *diag.Diagnostic {
	problem := diag.Errorf(pos, format, operands...)
	l.high.Problems = append(l.high.Problems, problem)
	return problem
}

// loadAll loads the files that one name or glob stands for.
func (l *loader) loadAll(ctx context.Context, entry top.Entry, parent *File) {
	entry.Environment = l.scope.Environment(entry.Environment)
	files, err := l.scope.Tree(ctx, entry.Environment)
	if err != nil {
		l.high.Problems.Add(entry.Pos, err)
		return
	}
	names, err := top.Expand(ctx, files, entry.SLS)
	if l.high.Problems.Add(entry.Pos, err); len(names) == 0 {
		names = []string{entry.SLS}
	}
	for _, entry.SLS = range names {
		if file := l.load(ctx, files, entry, parent); file != nil && parent != nil {
			parent.Includes = append(parent.Includes, file)
		}
	}
}

func (l *loader) names(ctx context.Context, files tree.Tree, entry top.Entry) []string {
	names, listed := l.available[entry.Environment]
	if !listed {
		var err error
		names, err = top.Names(ctx, files)
		l.high.Problems.Add(entry.Pos, err)
		l.available[entry.Environment] = names
	}
	return names
}

func (l *loader) load(ctx context.Context, files tree.Tree, entry top.Entry, parent *File) *File {
	key := slsKey{entry.Environment, strings.TrimSuffix(strings.ReplaceAll(entry.SLS, "/", "."), ".")}
	if file, loaded := l.files[key]; loaded {
		return file
	}
	name, found, err := top.Find(ctx, files, entry.SLS)
	if err != nil || !found {
		l.high.Problems.Add(entry.Pos, err)
		if err == nil && !entry.IgnoreMissing {
			help := "that environment has no SLS files: check file_roots"
			if known := l.names(ctx, files, entry); len(known) > 0 {
				help = top.Advice(entry.SLS, known)
			}
			l.fail(entry.Pos, "No matching sls found for '%s' in env '%s'", entry.SLS, entry.Environment).WithHelp(help)
		}
		return nil
	}
	file := &File{SLS: entry.SLS, Saltenv: entry.Environment, Name: name, Pos: entry.Pos, Parent: parent}
	l.files[key], l.high.Files = file, append(l.high.Files, file)
	rendered, err := render.SLS(ctx, l.scope.WithSaltenv(file.Saltenv), render.File{Tree: files, Saltenv: file.Saltenv, Name: name, SLS: file.SLS})
	for _, problem := range diag.From(err) {
		noted := *problem
		if entry.Pos.File != nil {
			noted.Notes = append(slices.Clip(noted.Notes), "included from "+entry.Pos.String())
		}
		l.high.Problems.Add(file.pos(), &noted)
	}
	if err == nil || rendered != nil {
		l.absorb(ctx, file, rendered)
	}
	return file
}

func (f *File) pos() diag.Pos { return diag.Pos{File: &diag.File{Name: f.Name}} }

// at is where something in the file was written, or else the file as a whole.
func (f *File) at(origin *value.Origin) diag.Pos {
	if pos := origin.Pos(); pos.File != nil || f.Name == "" {
		return pos
	}
	return f.pos()
}

// absorb takes in a rendered file. Its states are numbered after those that it includes.
func (l *loader) absorb(ctx context.Context, file *File, rendered value.Value) {
	if !value.Truthy(rendered) {
		return
	}
	body, ok := rendered.(*value.Map)
	if !ok {
		l.fail(file.at(nil), "SLS %s is a %s, not a mapping of ids to states", file.SLS, value.TypeName(rendered))
		return
	}
	start := len(l.high.Declarations)
	for _, e := range body.Entries() {
		switch e.Key {
		case "include":
		case "extend":
			l.readExtensions(file, e)
		case "exclude":
			exclusions, err := ParseExclusions(e.Value)
			l.high.Exclusions = append(l.high.Exclusions, exclusions...)
			l.high.Problems.Add(file.at(e.Origin), err)
		default:
			l.declare(file, e)
		}
	}
	own := l.high.Declarations[start:]
	if include := body.Entry("include"); include != nil {
		l.include(ctx, file, include)
	}
	for _, d := range own {
		if l.scope.Config.StateAutoOrder && d.arg("order") == nil {
			d.AutoOrder = l.nextOrder
			l.nextOrder++
		}
	}
}

func (l *loader) include(ctx context.Context, file *File, include *value.Entry) {
	list, ok := include.Value.(*value.List)
	if !ok {
		l.fail(file.at(include.Origin), "include must be a list of SLS names, not a %s", value.TypeName(include.Value))
		return
	}
	for i, item := range list.Items {
		entry := top.Entry{Environment: file.Saltenv, Pos: file.at(list.Origin(i))}
		if m, ok := item.(*value.Map); ok && m.Len() == 1 {
			entry.Environment, item = value.Str(m.Entries()[0].Key), m.Entries()[0].Value
		}
		name, ok := item.(string)
		if !ok {
			l.fail(entry.Pos, "an include must be an SLS name, or `environment: name`, not a %s", value.TypeName(item))
			continue
		}
		if entry.SLS, ok = file.absoluteSLS(name); !ok {
			l.fail(entry.Pos, "the relative include %q leads above the top of the tree", name)
			continue
		}
		l.loadAll(ctx, entry, file)
	}
}

// absoluteSLS resolves leading dots: one is the file's own folder, and each further one goes up.
func (f *File) absoluteSLS(name string) (string, bool) {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name, true
	}
	parts := strings.Split(f.Name, "/")
	kept := len(parts) - (len(name) - len(rest))
	if kept < 0 {
		return "", false
	}
	return strings.Join(append(parts[:kept], rest), "."), true
}

func (l *loader) warn(pos diag.Pos, format string, operands ...any) *diag.Diagnostic {
	problem := l.fail(pos, format, operands...)
	problem.Severity = diag.Warning
	return problem
}
