// Package pongo runs pongo2 templates, contained: no HTML escaping, no file outside the tree,
// no panic, no endless recursion, no endless output, and loops in a fixed order.
package pongo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/flosch/pongo2/v6"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

// The limits of one render.
const (
	maxSource = 256 << 10 // Bytes in a file, as pongo2's parser recurses without a limit.
	maxSteps  = 1_000_000 // Turns of loops, calls of macros, and blocks.
	maxLoads  = 10_000
	maxFrames = 4_000 // Of the Go stack.
)

// pongo2 has only a global switch for escaping.
var stopEscaping = sync.OnceFunc(func() { pongo2.SetAutoescape(false) })

// Template is what to render.
type Template struct {
	File *diag.File
	Vars *value.Map // May hold jinja.Lazy values.
	// Read loads a file of the tree, for include, import and extends.
	Read func(ctx context.Context, name string) (*diag.File, error)
}

// run is one render.
type run struct {
	Template
	ctx          context.Context //nolint:containedctx // pongo2's callbacks take none.
	scope        *call.Scope
	files        []*diag.File
	originals    map[unsafe.Pointer]*value.Map // By the address of the dict that stands for each.
	steps, loads int
	made         int   // Bytes of text, printed or assigned.
	failure      error // Why a file could not be loaded, which pongo2 does not pass on.
}

// Render runs a template. The error is a *diag.Diagnostic.
func Render(ctx context.Context, s *call.Scope, t Template) (out jinja.Output, err error) {
	stopEscaping()
	r := &run{Template: t, ctx: ctx, scope: s, originals: map[unsafe.Pointer]*value.Map{}}
	defer func() {
		if fault := recover(); fault != nil {
			err = diag.Errorf(diag.Pos{File: t.File}, "pongo2 failed: %v", fault)
		}
	}()
	set := pongo2.NewSet(t.File.Name, r)
	set.Globals = pongo2.Context{stepName: r.step, textName: r.text, valueName: r.measure, keysName: r.keys, pairsName: r.pairs}
	// ssi reads files past the loader, and lorem makes output of any size.
	if err := errors.Join(set.BanTag("ssi"), set.BanTag("lorem")); err != nil {
		return out, err
	}
	template, err := set.FromFile(t.File.Name)
	if err == nil {
		out.Text, err = value.Catch(func() (string, error) { return template.Execute(r.variables()) })
	}
	if err != nil {
		return out, r.diagnose(err)
	}
	out.Map = &locator{output: &diag.File{Text: out.Text}, files: r.files}
	return out, nil
}

// Abs implements pongo2.TemplateLoader. As in Jinja here, only ./ and ../ make a name relative.
func (r *run) Abs(base, name string) string {
	if base != "" && (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")) {
		return path.Join(path.Dir(base), name)
	}
	return name
}

// Get implements pongo2.TemplateLoader.
func (r *run) Get(name string) (io.Reader, error) {
	text, err := r.load(name)
	r.failure = err
	return strings.NewReader(text), err
}

func (r *run) load(name string) (_ string, err error) {
	if r.loads++; r.loads > maxLoads {
		return "", fmt.Errorf("the template loads more than %d files", maxLoads)
	}
	if _, err := r.step(); err != nil {
		return "", err
	}
	file := r.File
	if name != file.Name {
		if file, err = r.Read(r.ctx, name); err != nil {
			return "", err
		}
	}
	if r.file(file.Name) == nil {
		r.files = append(r.files, file)
	}
	if len(file.Text) > maxSource {
		return "", diag.Errorf(diag.Pos{File: file}, "a pongo2 template can have at most %d bytes", maxSource)
	}
	if strings.Contains(file.Text, "now") || strings.Contains(file.Text, "random") {
		r.scope.Observe()
	}
	return instrument(file)
}

func (r *run) file(name string) *diag.File {
	for _, file := range r.files {
		if file.Name == name {
			return file
		}
	}
	return nil
}

// step is called wherever a template can repeat or recurse.
func (r *run) step() (string, error) {
	var frame [1]uintptr
	switch r.steps++; {
	case r.steps > maxSteps:
		return "", fmt.Errorf("the template takes more than %d steps", maxSteps)
	case runtime.Callers(maxFrames, frame[:]) > 0:
		return "", errors.New("macros or includes are nested too deeply: is the recursion endless?")
	}
	return "", r.ctx.Err()
}

// text counts bytes towards the limit on output. A limit on the writer would miss
// what macros, includes and filter blocks gather in buffers of their own.
func (r *run) text(size int) (string, error) {
	if r.made += size; r.made > python.MaxText {
		return "", python.ErrTextTooLong
	}
	return "", nil
}

// measure counts a value that is printed or assigned, and passes it on.
func (r *run) measure(v *pongo2.Value) (*pongo2.Value, error) {
	_, err := r.text(len(v.String()))
	return v, err
}

func (r *run) diagnose(err error) error {
	pos := diag.Pos{File: r.File}
	if failed, ok := errors.AsType[*pongo2.Error](err); ok {
		name := failed.Filename
		if failed.Token != nil {
			name = failed.Token.Filename
		}
		if file := r.file(name); file != nil {
			pos = diag.Pos{File: file, Line: failed.Line}
		}
		if err = failed.OrigError; failed.Sender == "fromfile" && r.failure != nil {
			err = r.failure
		}
	}
	if placed, ok := errors.AsType[*diag.Diagnostic](err); ok && placed.Pos.File != nil {
		return placed
	}
	// pongo2 repeats its prefix for every macro that an error passes through.
	message := err.Error()
	for strings.HasPrefix(message, "[Error") {
		_, message, _ = strings.Cut(message, "] ")
	}
	return diag.Errorf(pos, "%s", message)
}
