// Package jinja is the Jinja template language, as Jinja2 3.1 runs it in a sandbox with strict
// undefined values and the do and loopcontrols extensions. It knows nothing of Salt.
//
// Package syntax lexes, parses and resolves a template; this package runs the tree.
package jinja

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Options are the settings that change how a template is read. The zero value has Jinja's defaults.
type Options = syntax.Options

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
	Cache          *Cache // May be nil.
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
// imported template only with context. The error is a *diag.Diagnostic.
func (env *Environment) Render(ctx context.Context, file *diag.File, vars *value.Map) (Output, error) {
	return Output{}, diag.Errorf(diag.Pos{File: file}, "the Jinja evaluator is not built yet")
}
