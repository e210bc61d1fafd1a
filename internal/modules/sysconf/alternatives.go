package sysconf

import (
	"cmp"
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/value"
)

func alternativeFunctions() []call.Function {
	return []call.Function{
		call.Observer[ShowCurrent]("alternatives.show_current"),
		call.Observer[CheckInstalled]("alternatives.check_installed"),
		call.Observer[CheckExists]("alternatives.check_exists"),
		call.Observer[DisplayAlternative]("alternatives.display"),
		call.Changer[InstallAlternative]("alternatives.install"),
		call.Changer[RemoveAlternative]("alternatives.remove"),
		call.Changer[SetAlternative]("alternatives.set"),
		call.Changer[AutoAlternative]("alternatives.auto"),
	}
}

// Alternative is the argument that names an alternative.
type Alternative struct {
	Name string `arg:"name,required"` // The alternative, such as editor.
}

// change makes a change, and returns the path that is then selected.
func (f Alternative) change(ctx context.Context, h host.Writer, plan func(*settings.Alternative) (conf.Changes, error)) (value.Value, error) {
	a, err := settings.ReadAlternative(ctx, h.Reader, f.Name)
	changes, failure := plan(&a)
	return answering(ctx, h, a.Current)(changes, cmp.Or(err, failure))
}

// Candidate holds an alternative and one of its programs.
type Candidate struct {
	Alternative
	Path string `arg:"path,required"` // The program.
}

// ShowCurrent returns the path that an alternative now selects, or False if there is no such alternative.
type ShowCurrent struct{ Alternative }

func (f ShowCurrent) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	current, err := settings.CurrentAlternative(s.Host, f.Name)
	if current == "" {
		return false, err
	}
	return current, err
}

// CheckInstalled says whether an alternative now selects a program.
type CheckInstalled struct{ Candidate }

func (f CheckInstalled) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	current, err := settings.CurrentAlternative(s.Host, f.Name)
	return current == f.Path, err
}

// CheckExists says whether a program is registered for an alternative.
type CheckExists struct{ Candidate }

func (f CheckExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	a, err := settings.ReadAlternative(ctx, s.Host, f.Name)
	return a.Has(f.Path), err
}

// DisplayAlternative returns the system's own description of an alternative.
type DisplayAlternative struct{ Alternative }

func (f DisplayAlternative) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	a, err := settings.ReadAlternative(ctx, s.Host, f.Name)
	return a.Display, err
}

// InstallAlternative registers a program, and returns the path that is then selected.
type InstallAlternative struct {
	Alternative
	Link     string `arg:"link,required"`     // The link that users run.
	Path     string `arg:"path,required"`     // The program.
	Priority int    `arg:"priority,required"` // In auto mode, the highest is selected.
}

func (f InstallAlternative) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.change(ctx, h, func(a *settings.Alternative) (conf.Changes, error) { return a.Install(f.Link, f.Path, f.Priority) })
}

// RemoveAlternative unregisters a program, and returns the path that is then selected.
type RemoveAlternative struct{ Candidate }

func (f RemoveAlternative) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.change(ctx, h, func(a *settings.Alternative) (conf.Changes, error) { return a.Remove(f.Path), nil })
}

// SetAlternative selects a registered program, and returns its path.
type SetAlternative struct{ Candidate }

func (f SetAlternative) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.change(ctx, h, func(a *settings.Alternative) (conf.Changes, error) { return a.Select(f.Path) })
}

// AutoAlternative selects the program with the highest priority from now on, and returns its path.
type AutoAlternative struct{ Alternative }

func (f AutoAlternative) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.change(ctx, h, (*settings.Alternative).Automate)
}
