// Package share owns the win_share.* state types.
package share

import (
	"context"

	"github.com/natron-cm/natron/internal/host/windows/shares"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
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
	if err != nil || update.Changes.Len() == 0 {
		return states.Plan{Comment: "Share " + s.Name + " is present and up to date"}, err
	}
	plan := states.Plan{Comment: "Updated share " + s.Name, Pending: "Share " + s.Name + " is set to be updated"}
	if update.IsNew {
		plan.Comment, plan.Pending = "Created share "+s.Name, "Share "+s.Name+" is set to be created"
	}
	plan.Add(update.Changes, update.Apply).Foresee = update.Foresee
	return plan, nil
}

// Absent makes sure that an SMB share does not exist. The folder stays.
type Absent struct {
	Name string `arg:"name,required"` // The share's name.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	share, err := shares.Find(env.Host, s.Name)
	if share == nil {
		return states.Plan{Comment: "Share " + s.Name + " is not present"}, err
	}
	plan, change := states.Plan{Comment: "Removed share " + s.Name, Pending: "Share " + s.Name + " is set for removal"}, share.Delete()
	plan.Add(value.MapOf(s.Name, "removed"), change.Apply).Foresee = change.Foresee
	return plan, nil
}
