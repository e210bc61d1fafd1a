package user

import (
	"context"
	"errors"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Absent makes sure that a user does not exist.
type Absent struct {
	Name  string   `arg:"name,required"` // The user's name.
	Purge bool     `arg:"purge"`         // Delete the user's home folder and mail too; on Windows, the profile.
	Force bool     `arg:"force"`         // Remove the user even while logged in.
	_     struct{} `unsupported:"local"`
}

// Plan implements states.State.
func (s Absent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if win32.Is(env.Host) {
		return s.planOnWindows(env.Host)
	}
	u, found, err := accounts.LookupUser(ctx, env.Host, s.Name)
	if err != nil || !found {
		return states.Plan{Comment: "User " + s.Name + " is not present"}, err
	}
	plan := states.Plan{Comment: "Removed user " + s.Name, Pending: "User " + s.Name + " set for removal"}
	groups, err := accounts.GroupNames(ctx, env.Host, u)
	if err != nil {
		return plan, err
	}
	change := accounts.DeleteUser{Name: s.Name, Purge: s.Purge, Force: s.Force}
	effect, err := accounts.Predict(ctx, env.Host, change)
	if err != nil {
		return plan, err
	}
	expected, err := s.removed(ctx, effect.Reader, groups)
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		failure := accounts.Apply(ctx, w, change)
		changes, err := s.removed(ctx, w.Reader, groups)
		return states.Outcome{Changes: changes}, errors.Join(failure, err)
	}).Foresee = func(h host.Reader) {
		effect.Foresee(h)
		if home, err := files.Lstat(h, u.Home); s.Purge && err == nil && home.UID == u.UID {
			files.Remove(u.Home).Foresee(h)
		}
	}
	return plan, err
}

// removed reports which of the user and its groups are gone.
func (s Absent) removed(ctx context.Context, h host.Reader, groups []string) (*value.Map, error) {
	changes := value.NewMap(0)
	for _, name := range groups {
		if _, found, err := accounts.LookupGroup(ctx, h, name); err != nil {
			return changes, err
		} else if !found {
			changes.Set(name+" group", "removed")
		}
	}
	_, found, err := accounts.LookupUser(ctx, h, s.Name)
	if err == nil && !found {
		changes.Set(s.Name, "removed")
	}
	return changes, err
}
