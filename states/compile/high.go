// Package compile turns SLS files into a program. Load renders them into declarations
// (Salt's high data), and Link resolves those into ordered chunks (Salt's low data).
package compile

import (
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// High is what a run's SLS files declare.
type High struct {
	Declarations []*Declaration // A file's own come before those that it includes.
	Extensions   []*Declaration
	Exclusions   []Exclusion
	Files        []*File // In the order that they were rendered.
	Problems     diag.List
}

// File is one SLS file of the run, and how it came to be in it.
type File struct {
	SLS, Saltenv string
	Name         string   // Such as web/init.sls.
	Pos          diag.Pos // The top file entry or the include that first named it.
	Parent       *File    // The file with that include.
	Includes     []*File
}

// Declaration is one state module's entry under an id.
type Declaration struct {
	ID, Module, Function string
	File                 *File
	Args                 []value.Entry // As written: a name may repeat.
	argsAfter            int           // How many of Args follow a function that is written among them.
	AutoOrder            int           // Its place in the order of definition; 0 if that is off.
	Origin               *value.Origin // Of the id.
	TypeOrigin           *value.Origin // Of the module and function.
}

// Exclusion takes an id, or the files that a glob matches, out of a run.
type Exclusion struct{ ID, SLS string }

func (d *Declaration) arg(name string) *value.Entry {
	for i := len(d.Args) - 1; i >= 0; i-- {
		if d.Args[i].Key == name {
			return &d.Args[i]
		}
	}
	return nil
}

// Value gives the declarations as state.show_sls prints them.
func (h *High) Value() *value.Map {
	high := declarationsValue(h.Declarations)
	if len(h.Extensions) > 0 {
		extensions := &value.List{}
		for _, d := range h.Extensions {
			extensions.Append(declarationsValue([]*Declaration{d}))
		}
		high.Set("__extend__", extensions)
	}
	if len(h.Exclusions) > 0 {
		exclusions := &value.List{}
		for _, e := range h.Exclusions {
			if e.ID != "" {
				exclusions.Append(value.MapOf("id", e.ID))
			} else {
				exclusions.Append(value.MapOf("sls", e.SLS))
			}
		}
		high.Set("__exclude__", exclusions)
	}
	return high
}

func declarationsValue(declarations []*Declaration) *value.Map {
	high := value.NewMap(len(declarations))
	for _, d := range declarations {
		body, ok := high.At(d.ID).(*value.Map)
		if !ok {
			body = value.MapOf("__sls__", d.File.SLS, "__env__", d.File.Saltenv)
			high.Set(d.ID, body)
		}
		items := &value.List{}
		for _, e := range d.Args {
			items.Append(value.MapOf(e.Key, e.Value))
		}
		if d.Function != "" {
			items.Items = slices.Insert(items.Items, len(d.Args)-d.argsAfter, value.Value(d.Function))
		}
		if d.AutoOrder > 0 {
			items.Append(value.MapOf("order", d.AutoOrder))
		}
		body.Set(d.Module, items)
	}
	return high
}
