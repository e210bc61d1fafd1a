// Package syspath owns the win_path.* state types.
package syspath

import (
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/host/windows/syspath"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Exists]("win_path.exists", win32.Kernel), states.Define[Absent]("win_path.absent", win32.Kernel)}
}

// Exists makes sure that a folder is in the machine's PATH. The other entries stay as they are written.
type Exists struct {
	Name  string `arg:"name,required"` // The folder. It may hold variables, such as %ProgramFiles%.
	Index *int   `arg:"index"`         // Its place: 0 is first and -1 last. If unset, a new folder goes last.
}

// Plan implements states.State.
func (s Exists) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	before, err := syspath.Read(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	name, where := syspath.Clean(s.Name), ""
	if s.Index != nil {
		where = fmt.Sprintf(" at index %d", *s.Index)
	}
	after, err := before.With(s.Name, s.Index)
	if err != nil || slices.Equal(before.Folders, after.Folders) {
		return states.Plan{Comment: name + " already exists in the PATH" + where + "."}, err
	}
	from, to := s.place(before), s.place(after)
	plan := states.Plan{Comment: "Added " + name + " to the PATH" + where + ".", Pending: name + " would be added to the PATH" + where + "."}
	if from != nil {
		move := fmt.Sprintf("from index %d to %d.", from, to)
		plan.Comment, plan.Pending = "Moved "+name+" "+move, name+" would be moved "+move
	}
	change, err := after.Store(s.Name)
	plan.Add(states.Changed("index", from, to), change.Apply).Foresee = change.Foresee
	return plan, err
}

// place counts from the end that the index argument counts from.
func (s Exists) place(p syspath.Path) value.Value {
	at := p.Index(s.Name)
	switch {
	case at < 0:
		return nil
	case s.Index != nil && *s.Index < 0:
		return at - len(p.Folders)
	}
	return at
}

// Absent makes sure that a folder is not in the machine's PATH, under any spelling.
type Absent struct {
	Name string `arg:"name,required"` // The folder.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	path, err := syspath.Read(env.Host)
	if err != nil || path.Index(s.Name) < 0 {
		return states.Plan{Comment: s.Name + " is not in the PATH"}, err
	}
	plan := states.Plan{Comment: "Removed " + s.Name + " from the PATH", Pending: s.Name + " would be removed from the PATH"}
	change, err := path.Without(s.Name).Store(s.Name)
	plan.Add(value.MapOf("removed", s.Name), change.Apply).Foresee = change.Foresee
	return plan, err
}
