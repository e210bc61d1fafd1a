// Package plugin is for writing a Natron plugin in Go: declare what it has in a Plugin, and call Main.
// It needs only the standard library. The protocol is described in docs/plugins.md.
//
// Arguments are the fields of a struct, decoded by encoding/json:
//
//	Path string `json:"path" required:"true" doc:"The file."`
//	Mode int    `json:"mode" default:"420"` // The default is JSON.
package plugin

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Version is the version of the protocol that this package speaks.
const Version = 1

// Plugin is what a program gives. The name of its file is the name of its module.
type Plugin struct {
	Functions map[string]Function
	States    map[string]State
	// Grains is called if the program is in _plugins/grains.
	Grains func(*Host) (map[string]any, error)
	// Pillar is called for each host if ext_pillar names the program.
	Pillar func(*Host, PillarRequest) (map[string]any, error)
}

// PillarRequest asks for a host's pillar.
type PillarRequest struct {
	ID     string         `json:"id"`
	Pillar map[string]any `json:"pillar"` // What earlier sources gave.
	Args   []any          `json:"args"`   // The source's settings, if they are a list or one value.
	Kwargs map[string]any `json:"kwargs"` // The source's settings, if they are a mapping.
}

type declaration struct {
	Doc      string     `json:"doc"`
	Args     []argument `json:"args"`
	ReadOnly bool       `json:"read_only,omitempty"`
	Reacts   bool       `json:"reacts,omitempty"`
}

type argument struct {
	Name     string          `json:"name"`
	Doc      string          `json:"doc,omitempty"`
	Required bool            `json:"required,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
}

func declare[A any](doc string) declaration {
	d := declaration{Doc: doc}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[A]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			d.Args = append(d.Args, argument{name, field.Tag.Get("doc"), field.Tag.Get("required") == "true", json.RawMessage(field.Tag.Get("default"))})
		}
	}
	return d
}

func decode[A any](arguments json.RawMessage) (decoded A, err error) {
	if err = json.Unmarshal(arguments, &decoded); err != nil {
		err = fmt.Errorf("wrong arguments: %w", err)
	}
	return decoded, err
}

// Function is an execution function.
type Function struct {
	declaration
	call func(*Host, json.RawMessage) (any, error)
}

// Action defines a function that may change the host. A is the struct of its arguments.
func Action[A, R any](doc string, call func(*Host, A) (R, error)) Function {
	return Function{declare[A](doc), func(h *Host, arguments json.RawMessage) (any, error) {
		decoded, err := decode[A](arguments)
		if err != nil {
			return nil, err
		}
		return call(h, decoded)
	}}
}

// Query defines a function that changes nothing, and which plans may therefore call.
func Query[A, R any](doc string, call func(*Host, A) (R, error)) Function {
	f := Action(doc, call)
	f.ReadOnly = true
	return f
}

// Plan is what a state would do. With no steps, the host is already right.
type Plan struct {
	Steps   []Step `json:"steps"`
	Comment string `json:"comment"`
}

// Step is one change.
type Step struct {
	Changes map[string]any `json:"changes"`        // What the state's result shows, of a dry run too.
	Data    any            `json:"data,omitempty"` // For Apply, which gets it back as encoding/json decodes it.
}

// Planner is a state type: the struct of its arguments.
type Planner interface {
	// Plan only reads, and never learns whether this is a dry run.
	Plan(h *Host) (Plan, error)
	// Apply carries out one step of the plan. A dry run never calls it.
	Apply(h *Host, step Step) error
}

// Reactor is a Planner with a second plan, for when Plan has nothing to do and a watched state has changed.
type Reactor interface {
	React(h *Host) (Plan, error)
}

// State is a state type.
type State struct {
	declaration
	decode func(json.RawMessage) (Planner, error)
}

// Define makes the state type of a struct.
func Define[A Planner](doc string) State {
	d := declare[A](doc)
	d.Reacts = reflect.TypeFor[A]().Implements(reflect.TypeFor[Reactor]())
	return State{d, func(arguments json.RawMessage) (Planner, error) { return decode[A](arguments) }}
}
