// Package jinja is the Jinja template language, as Jinja2 3.1 runs it in a sandbox with strict
// undefined values and the do and loopcontrols extensions. It knows nothing of Salt.
//
// Package syntax lexes, parses and resolves a template; this package runs the tree.
package jinja

import (
	"cmp"
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Options are the settings that change how a template is read. The zero value has Jinja's defaults.
type Options = syntax.Options

// The limits of a render. Package python has those of one value, of which MaxText bounds the output too.
const (
	DefaultMaxSteps = 50_000_000 // A step is a statement, a turn of a loop, or 128 bytes of a value made or searched.
	MaxDepth        = 400        // Of macros, includes, imports, blocks and recursive loops together.
	MaxRange        = 100_000    // As in Jinja's sandbox.
)

// Environment is what templates are rendered in. A render changes nothing in it.
type Environment struct {
	Options
	AllowUndefined bool                // An undefined value is empty and false, not an error.
	Loader         Loader              // Without one, nothing can be imported.
	Globals        *value.Map          // Seen by every template, imported ones too. They hide built-in globals.
	Filters        map[string]Function // They hide built-in filters. Args[0] is the value filtered.
	TakeUndefined  []string            // Those of Filters that are given an Undefined; for the others it is an error.
	Tests          map[string]Function // They hide built-in tests, and may be given an Undefined.
	Tags           []syntax.Tag
	Guide          Guide  // Set if some values may be stand-ins.
	Shield         Shield // Set if values must not be printed as they are.
	OnRandom       func() // If set, it is told when a template draws a random number, so that the output is not reused.
	// PrintBytes, if set, may give the text to print for bytes, in place of Python's b'...'.
	PrintBytes func(value.Bytes) (string, bool)
	Unmapped   bool   // Output.Map names only the file, which saves memory. What Rendered gives is still mapped.
	Cache      *Cache // May be nil.
	MaxSteps   int    // If 0, DefaultMaxSteps.
}

// Loader finds the templates that import, include and extends name.
type Loader interface {
	// Load returns an error that wraps fs.ErrNotExist if there is no such template.
	Load(ctx context.Context, name string, from *diag.File) (Source, error)
}

// Source is a template that a Loader found.
type Source struct {
	File    *diag.File // Its Name identifies it: a render runs a file imported without context once.
	Globals *value.Map // They hide the environment's when the template is imported or included without context.
}

// Output is a rendered template.
type Output struct {
	Text string
	Map  diag.Locator // From places in Text to the templates that wrote them.
}

// Render runs a template. Unlike the environment's globals, vars (which may be nil) reach an
// imported template only with context. The error is a *diag.Diagnostic, or with a Guide perhaps a diag.List.
func (env *Environment) Render(ctx context.Context, file *diag.File, vars *value.Map) (Output, error) {
	r := &renderer{
		ctx: ctx, env: env, builtins: builtins(), maxSteps: cmp.Or(env.MaxSteps, DefaultMaxSteps),
		out: make([]byte, 0, 2*len(file.Text)), unmapped: env.Unmapped,
	}
	u, err := r.prepare(Source{File: file})
	if err == nil {
		err = r.runTemplate(u, &instance{given: vars})
	}
	if err = r.outcome(err); err != nil {
		return Output{}, err
	}
	output := &sourceMap{text: string(r.out), segments: r.segments, file: file}
	return Output{Text: output.text, Map: output}, nil
}
