// Package builtin is the state type, the function and the grain that CONTRIBUTING.md shows. No program includes it.
package builtin

import (
	"context"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's states.
func Types() []states.Type { return []states.Type{states.Define[Closed]("logins.closed")} }

// Closed keeps all but root from logging in.
type Closed struct {
	Name   string `arg:"name,required"`               // What people are told.
	Marker string `arg:"file" default:"/etc/nologin"` // The file that PAM looks for.
}

// Plan implements states.State.
func (s Closed) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	told, err := files.Read(env.Host, s.Marker)
	if err != nil && !files.IsMissing(err) {
		return states.Plan{}, err
	} else if string(told) == s.Name+"\n" {
		return states.Plan{Comment: "Logins are already closed"}, nil
	}
	plan := states.Plan{Comment: "Logins were closed", Pending: "Logins would be closed"}
	put := files.Put(s.Marker, files.Text(s.Name+"\n"), files.Attributes{})
	plan.Add(states.Changed("message", string(told), s.Name+"\n"), put.Apply).Foresee = put.Foresee
	return plan, nil
}
