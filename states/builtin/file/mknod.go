package file

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Mknod makes sure that a device or named pipe exists. It replaces nothing.
type Mknod struct {
	Name  string `arg:"name,required"`                  // The absolute path.
	Ntype string `arg:"ntype,required" choices:"c,b,p"` // A character device, a block device or a pipe.
	Major int    `arg:"major"`                          // A device's major number.
	Minor int    `arg:"minor"`                          // A device's minor number.
	Owner
	Mode *args.Mode `arg:"mode" default:"0600"` // Octal permissions.
}

// Plan implements states.State.
func (s Mknod) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	t, err := targetNamed(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	a, err := s.Attributes(ctx, env.Host, s.Mode)
	if err != nil {
		return states.Plan{}, err
	}
	special := files.NewSpecial(s.Ntype, s.Major, s.Minor)
	if !t.found {
		parents, err := parentsOf(env.Host, t.path, false, a)
		return Doing(value.MapOf("new", t.path+" created."), t.path+" created", t.path+" is set to be created", parents, files.Mknod(t.path, special, a)).WithoutPreview(), err
	}
	if t.info.Special() != special {
		return states.Plan{}, fmt.Errorf("%s exists, and is of another type or has other numbers. Refusing to continue", t.path)
	}
	return (&placement{target: t, owner: s.Owner, attributes: a}).keepContent().plan(s.Name), nil
}
