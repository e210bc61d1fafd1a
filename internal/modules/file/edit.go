package file

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

func planOf(ctx context.Context, s *call.Scope, state states.State) (states.Plan, error) {
	return state.Plan(ctx, states.Env{Scope: s, Self: &states.Ref{}, Run: &memo.Store{}})
}

func carryOut(ctx context.Context, w host.Writer, plan states.Plan) error {
	for _, step := range plan.Steps {
		if _, err := step.Apply(ctx, w); err != nil {
			return err
		}
	}
	return plan.Failure
}

// converge does what a state would, and reports whether there was anything to do.
func converge(ctx context.Context, s *call.Scope, w host.Writer, state states.State) (bool, error) {
	plan, err := planOf(ctx, s, state)
	if err != nil {
		return false, err
	}
	return len(plan.Steps) > 0, carryOut(ctx, w, plan)
}

// edited does what a state would, and returns the diff, or if that is not shown whether there is one.
func edited(ctx context.Context, s *call.Scope, w host.Writer, state states.State, show, dryRun bool) (value.Value, error) {
	plan, err := planOf(ctx, s, state)
	if err == nil && !dryRun {
		err = carryOut(ctx, w, plan)
	}
	switch {
	case !show:
		return len(plan.Steps) > 0, err
	case len(plan.Steps) == 0:
		return "", err
	}
	return plan.Steps[0].Changes.At("diff"), err
}

// Replace replaces what a regular expression matches in a file, and returns the diff.
type Replace struct {
	Subject
	file.Substitution
	DryRun bool     `arg:"dry_run"` // Change nothing.
	_      struct{} `unsupported:"search_only,preserve_inode"`
}

// Run implements call.Action.
func (f Replace) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return edited(ctx, s, w, file.Replace{Name: f.Path, Substitution: f.Substitution}, f.ShowChanges, f.DryRun)
}

// Line adds, replaces or deletes one line of a file, and returns the diff, or False if there is none.
type Line struct {
	Subject
	file.LineEdit
}

// Run implements call.Action.
func (f Line) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return falseIfEmpty(edited(ctx, s, w, file.Line{Name: f.Path, LineEdit: f.LineEdit}, f.ShowChanges, false))
}

func falseIfEmpty(diff value.Value, err error) (value.Value, error) {
	if diff == "" && err == nil || errors.Is(err, edit.ErrNotFound) {
		return false, nil
	}
	return diff, err
}

// Blockreplace sets the lines between two markers in a file, and returns the diff.
type Blockreplace struct {
	Subject
	file.BlockEdit
	DryRun bool `arg:"dry_run"` // Change nothing.
}

// Run implements call.Action.
func (f Blockreplace) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return edited(ctx, s, w, file.Blockreplace{Name: f.Path, BlockEdit: f.BlockEdit}, f.ShowChanges, f.DryRun)
}

// Comment puts a comment mark before the lines that match, and returns the diff, or False if there is none.
type Comment struct {
	Subject
	file.Remark
}

// Run implements call.Action.
func (f Comment) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return falseIfEmpty(edited(ctx, s, w, file.Comment{Name: f.Path, Remark: f.Remark}, true, false))
}

// Uncomment takes the comment mark from the lines that match, and returns the diff, or False if there is none.
type Uncomment struct {
	Subject
	file.Remark
}

// Run implements call.Action.
func (f Uncomment) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return falseIfEmpty(edited(ctx, s, w, file.Uncomment{Name: f.Path, Remark: f.Remark}, true, false))
}

// Lines is the arguments of a function that writes lines.
type Lines struct {
	Subject
	Lines []string `arg:"*"`    // The lines.
	Args  []string `arg:"args"` // The lines, for those that look like named arguments.
}

func (f Lines) write(ctx context.Context, s *call.Scope, w host.Writer, done string, missing file.WhenMissing, add func(string, ...string) string) (value.Value, error) {
	lines := slices.Concat(f.Lines, f.Args)
	editing := file.Editing{Name: f.Path, Missing: missing, HideDiff: true, Change: func(text string) (string, error) { return add(text, lines...), nil }}
	plan, err := editing.Plan(ctx, s)
	if err != nil {
		return nil, err
	}
	return f.report(done), carryOut(ctx, w, plan)
}

func (f Lines) report(done string) string {
	return fmt.Sprintf(`%s %d lines to "%s"`, done, len(f.Lines)+len(f.Args), f.Path)
}

// Write replaces a file's content with lines.
type Write struct{ Lines }

// Run implements call.Action.
func (f Write) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	path, err := f.resolved(ctx, w.Reader)
	if err != nil {
		return nil, err
	}
	return f.report("Wrote"), files.Write(ctx, w, path, files.Text(edit.JoinLines(slices.Concat(f.Lines.Lines, f.Args), edit.Newline())), files.Attributes{})
}

// Append adds lines at the end of a file.
type Append struct{ Lines }

// Run implements call.Action.
func (f Append) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.write(ctx, s, w, "Wrote", file.Fail, edit.Append)
}

// Prepend adds lines at the start of a file.
type Prepend struct{ Lines }

// Run implements call.Action.
func (f Prepend) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.write(ctx, s, w, "Prepended", file.Create, edit.Prepend)
}
