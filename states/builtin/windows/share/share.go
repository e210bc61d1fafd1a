// Package share owns the win_share.* state types.
package share

import (
	"context"

	"github.com/natron-cm/natron/internal/host/windows/shares"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/object"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Present]("win_share.present", win32.Kernel), states.Define[Absent]("win_share.absent", win32.Kernel)}
}

// Present makes sure that a folder is shared over SMB as described. What is not given is left as it is.
// A user can do only what both the share and the folder's own DACL allow.
type Present struct{ shares.Definition }

// Plan implements states.State.
func (s Present) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	update, err := s.Compare(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return object.Named{Kind: "Share", Name: s.Name}.Present(update), nil
}

// Absent makes sure that an SMB share does not exist. The folder stays.
type Absent struct {
	Name string `arg:"name,required"` // The share's name.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	named := object.Named{Kind: "Share", Name: s.Name}
	share, err := shares.Find(env.Host, s.Name)
	if share == nil {
		return named.Missing(), err
	}
	return named.Remove(value.MapOf(s.Name, "removed"), share.Delete()), nil
}
