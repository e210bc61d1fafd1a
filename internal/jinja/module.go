package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Loading a file and copying variables for it count as this many steps.
const stepsPerLoad = 100

// A module is an imported template: what it exports, and what it wrote.
type module struct {
	exports value.Map
	output  *sourceMap
}

func (*module) TypeName() string          { return "TemplateModule" }
func (m *module) Repr() string            { return "<TemplateModule " + value.Repr(m.output.file.Name) + ">" }
func (m *module) String() string          { return m.output.text }
func (m *module) Names() iter.Seq[string] { return m.exports.Names() }

func (m *module) Attr(name string) (value.Value, bool) { return m.exports.Get(name) }

// Rendered returns the output of an imported template, or of the body of a syntax.CaptureTag.
func Rendered(v value.Value) (Output, bool) {
	m, ok := v.(*module)
	if !ok {
		return Output{}, false
	}
	return Output{Text: m.output.text, Map: m.output}, true
}

// prepare parses a file and checks that the filters and tests that it is sure to need exist.
func (r *renderer) prepare(source Source) (*unit, error) {
	template, problem := r.env.Cache.parse(source.File.Text, r.env.Options, r.env.Tags)
	u := &unit{Source: source, Template: template}
	if problem != nil {
		return nil, &diag.Diagnostic{Pos: u.pos(problem.Span), Message: problem.Message, Help: problem.Help}
	}
	for _, use := range template.Uses {
		if _, err := r.findFilter(use.Name, use.IsTest); err != nil {
			if err = (&frame{unit: u}).fail(use, err); r.env.Guide == nil || len(r.mistakes) >= maxMistakes {
				return nil, err
			}
			r.mistakes = append(r.mistakes, diag.From(err)...)
		}
	}
	return u, nil
}

// load finds the template that a value names. Of a list, it takes the first that exists.
func (f *frame) load(named value.Value) (*unit, error) {
	names, isList := value.Sequence(named)
	if !isList {
		names = []value.Value{named}
	}
	err := error(notFoundError{})
	for _, v := range names {
		name, ok := bare(v).(string)
		switch {
		case isList && isUndefined(v):
			continue
		case !ok:
			return nil, cmp.Or(defined(v), fmt.Errorf("a template's name must be a string, not a %s", value.TypeName(v)))
		case f.env.Loader == nil:
			return nil, errors.New("this template has no tree from which to load another")
		}
		var source Source
		if source, err = f.env.Loader.Load(f.ctx, name, f.unit.File); err == nil {
			return f.unitOf(source)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, err
}

type notFoundError struct{}

func (notFoundError) Error() string { return "the list of templates is empty" }
func (notFoundError) Unwrap() error { return fs.ErrNotExist }

func (r *renderer) unitOf(source Source) (*unit, error) {
	r.steps += stepsPerLoad
	if u := r.units[source.File.Name]; u != nil {
		return u, nil
	}
	u, err := r.prepare(source)
	if r.units == nil {
		r.units = map[string]*unit{}
	}
	r.units[source.File.Name] = u
	return u, err
}

// runTemplate runs u, and then each template that is extended in turn.
func (r *renderer) runTemplate(u *unit, in *instance) error {
	if err := r.descend(); err != nil {
		return err
	}
	defer r.ascend()
	in.addBlocks(u)
	f := r.newFrame(u, in, u.Root)
	if v := u.Root.Scope.Implicit[syntax.SelfName]; v != nil {
		f.provide(v, &templateReference{f})
	}
	if err := f.run(u.Root.Scope.Body); err != nil || in.parent == nil {
		return err
	}
	parent, at := in.parent, in.extends
	in.parent = nil
	if err := r.runTemplate(parent, in); err != nil {
		return f.failVia(at, "extended", err)
	}
	return nil
}

func (f *frame) withContext(visible []*syntax.Variable) *instance {
	given := f.snapshot(visible)
	f.steps += given.Len()
	return &instance{given: given, globals: f.instance.globals}
}

// moduleOf runs a template for its exports. Without context, it does so once in a render.
func (f *frame) moduleOf(u *unit, n *syntax.Import) (*module, error) {
	if !n.WithContext && u.module != nil {
		return u.module, nil
	}
	in := &instance{globals: u.Globals}
	if n.WithContext {
		in = f.withContext(n.Visible)
	}
	output, err := f.mapped(u.File, func() error { return f.runTemplate(u, in) })
	if err != nil {
		return nil, err
	}
	m := &module{output: output}
	for _, e := range in.assigned.Entries() {
		if name := value.Str(e.Key); !in.private[name] && !strings.HasPrefix(name, "_") {
			m.exports.Put(e)
		}
	}
	if !n.WithContext {
		u.module = m
	}
	return m, nil
}

func (f *frame) importModule(n *syntax.Import) (*module, error) {
	name, err := f.eval(n.Template)
	if err != nil {
		return nil, err
	}
	var m *module
	u, err := f.load(name)
	if err == nil {
		m, err = f.moduleOf(u, n)
	}
	if err != nil {
		return nil, f.failVia(n, "imported", err)
	}
	f.origin = m.output
	return m, nil
}

func (f *frame) runFromImport(n *syntax.FromImport) error {
	m, err := f.importModule(n.Module)
	if err != nil {
		return err
	}
	for i, name := range n.Names {
		v, found := m.Attr(name.Name)
		if !found {
			missing := f.missing(name, m, name.Name)
			missing.reason = fmt.Sprintf("%s does not export %q", m.output.file.Name, name.Name)
			v = missing
		}
		f.store(n.Targets[i].Variable, slot{value: v, set: true}, true)
	}
	return nil
}

func (f *frame) runInclude(n *syntax.Include) error {
	name, err := f.eval(n.Template)
	if err != nil {
		return err
	}
	u, err := f.load(name)
	switch {
	case n.IgnoreMissing && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
	case n.WithContext:
		err = f.runTemplate(u, f.withContext(n.Visible))
	default:
		var m *module
		if m, err = f.moduleOf(u, &n.Import); err == nil {
			return f.write(m.output.text, segment{from: n.Span, inner: m.output})
		}
	}
	if err != nil {
		return f.failVia(n, "included", err)
	}
	return nil
}
