package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Replace replaces what a regular expression matches in a file.
type Replace struct {
	Name string `arg:"name,required"` // The file's absolute path.
	Substitution
}

// Substitution holds the arguments of file.replace.
type Substitution struct {
	Pattern string      `arg:"pattern,required"`          // A regular expression, in Python's syntax.
	Repl    string      `arg:"repl,required"`             // The replacement, in which \1 and \g<name> stand for groups.
	Count   int         `arg:"count"`                     // The most matches to replace; 0 for all.
	Flags   value.Value `arg:"flags" default:"MULTILINE"` // Python's flags: a list of names, or a number.
	edit.Fallback
	NotFoundContent  *string  `arg:"not_found_content"`           // What is added if nothing matches; repl if unset.
	Backup           Suffix   `arg:"backup" default:".bak"`       // The suffix of a copy of the old file, or False for none.
	ShowChanges      bool     `arg:"show_changes" default:"true"` // If False, no diff is shown.
	IgnoreIfMissing  bool     `arg:"ignore_if_missing"`           // A missing file is no error.
	BackslashLiteral bool     `arg:"backslash_literal"`           // A backslash in repl stands for itself.
	_                struct{} `inert:"bufsize" unsupported:"encoding"`
}

// Plan implements states.State.
func (s Replace) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	flags, err := pyre.ParseFlags(s.Flags)
	if err != nil {
		return states.Plan{}, err
	}
	r := edit.Replacement{Pattern: s.Pattern, With: s.Repl, Flags: flags, Count: s.Count, Literal: s.BackslashLiteral, Fallback: s.Fallback, NotFound: s.NotFoundContent}
	aboutLineEnds := strings.Contains(s.Pattern, `\r`) || strings.Contains(s.Pattern, "\r")
	return Editing{Name: s.Name, Missing: ignoredIf(s.IgnoreIfMissing), Backup: s.Backup, HideDiff: !s.ShowChanges, Raw: aboutLineEnds, Change: r.Apply}.Plan(ctx, env.Scope)
}

// Line adds, replaces or deletes one line of a file.
type Line struct {
	Name string `arg:"name,required"` // The file's absolute path.
	LineEdit
	Create bool `arg:"create"` // Create the file if it is missing.
	Owner
	FileMode *args.Mode `arg:"file_mode"` // The file's octal permissions.
}

// LineEdit holds the arguments that the state and the function file.line share.
type LineEdit struct {
	edit.Line
	ShowChanges bool `arg:"show_changes" default:"true"` // If False, no diff is shown.
	Backup      bool `arg:"backup"`                      // Keep a copy of the old file, with the time as its suffix.
	Quiet       bool `arg:"quiet"`                       // A missing file is no error.
}

// Plan implements states.State.
func (s Line) Plan(ctx context.Context, env states.Env) (_ states.Plan, err error) {
	e := Editing{Name: s.Name, Missing: ignoredIf(s.Quiet), HideDiff: !s.ShowChanges, Change: s.Apply, owner: s.Owner}
	if e.attributes, err = s.Attributes(ctx, env.Host, s.FileMode); err != nil {
		return states.Plan{}, err
	}
	if s.Create {
		e.Missing = Create
	}
	if s.Backup {
		e.Backup = Suffix(time.Now().Format(".2006-01-02-15-04-05"))
	}
	return e.Plan(ctx, env.Scope)
}

// Blockreplace sets the lines between two markers in a file.
type Blockreplace struct {
	Name string `arg:"name,required"` // The file's absolute path.
	BlockEdit
	Sources
}

// BlockEdit holds the arguments that the state and the function file.blockreplace share.
type BlockEdit struct {
	MarkerStart string `arg:"marker_start" default:"#-- start managed zone --"` // Text in the line before the block.
	MarkerEnd   string `arg:"marker_end" default:"#-- end managed zone --"`     // Text in the line after the block.
	Content     string `arg:"content"`                                          // The block. Accumulators and sources are added to it.
	edit.Fallback
	Backup            Suffix `arg:"backup" default:".bak"`       // The suffix of a copy of the old file, or False for none.
	ShowChanges       bool   `arg:"show_changes" default:"true"` // If False, no diff is shown.
	AppendNewline     *bool  `arg:"append_newline"`              // Whether a newline follows the content; if unset, only where it has none.
	InsertBeforeMatch string `arg:"insert_before_match"`         // If there is no block, add it before the first line that matches.
	InsertAfterMatch  string `arg:"insert_after_match"`          // If there is no block, add it after the first line that matches.
}

// Plan implements states.State.
func (s Blockreplace) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	parts := accumulatorsOf(env).lines(s.Name, env.Self.ID)
	if s.Content != "" {
		parts = append([]string{s.Content}, parts...)
	}
	sourced, err := s.texts(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	block := edit.Block{
		Start: s.MarkerStart, End: s.MarkerEnd, Content: strings.Join(parts, "\n") + strings.Join(sourced, ""),
		Newline: s.AppendNewline, Fallback: s.Fallback, Before: s.InsertBeforeMatch, After: s.InsertAfterMatch,
	}
	return Editing{Name: s.Name, Backup: s.Backup, HideDiff: !s.ShowChanges, Change: block.Apply, backupKeepsOwner: true}.Plan(ctx, env.Scope)
}

// Keyvalue sets values in a file whose lines are a key, a separator and a value.
type Keyvalue struct {
	Name  string     `arg:"name,required"` // The file's absolute path.
	Key   *string    `arg:"key"`           // One key.
	Value *string    `arg:"value"`         // Its value.
	Pairs *value.Map `arg:"key_values"`    // Several keys and their values.
	edit.KeyValues
	SearchOnly      bool     `arg:"search_only"`                 // Change nothing, and say in the comment whether the file is right.
	ShowChanges     bool     `arg:"show_changes" default:"true"` // If False, no diff is shown.
	IgnoreIfMissing bool     `arg:"ignore_if_missing"`           // A missing file is no error.
	CreateIfMissing bool     `arg:"create_if_missing"`           // A missing file is created, and the keys are added to it.
	_               struct{} `unsupported:"prune"`
}

// Plan implements states.State.
func (s Keyvalue) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	var pairs []edit.Pair
	for key, v := range s.Pairs.All() {
		pairs = append(pairs, edit.Pair{Key: value.Str(key), Value: textOf(v)})
	}
	switch single := s.Key != nil && s.Value != nil; {
	case (s.Key != nil || s.Value != nil) && len(pairs) > 0:
		return states.Plan{}, errors.New("file.keyvalue can not combine key_values with key and value")
	case single:
		pairs = []edit.Pair{{Key: *s.Key, Value: *s.Value}}
	case len(pairs) == 0:
		return states.Plan{}, errors.New("file.keyvalue needs key and value, or key_values")
	}
	change := func(text string) (string, error) { return s.Apply(text, pairs) }
	e := Editing{Name: s.Name, Missing: ignoredIf(s.IgnoreIfMissing), HideDiff: !s.ShowChanges, Change: change}
	if s.CreateIfMissing {
		t, err := targetNamed(ctx, env.Host, s.Name)
		if err != nil {
			return states.Plan{}, err
		}
		if !t.found {
			e.Missing, s.Append = Create, !s.Prepend
		}
	}
	plan, err := e.Plan(ctx, env.Scope)
	if s.SearchOnly && len(plan.Steps) > 0 {
		return unchanged("File " + s.Name + " does not have the values, and search_only leaves it so")
	}
	return plan, err
}

// Remark holds the arguments of file.comment and file.uncomment.
type Remark struct {
	Regex  string `arg:"regex,required"`        // A regular expression that matches the lines from their start, without the mark.
	Char   string `arg:"char" default:"#"`      // The comment mark.
	Backup Suffix `arg:"backup" default:".bak"` // The suffix of a copy of the old file, or False for none.
}

func (r Remark) plan(ctx context.Context, env states.Env, name, done string, change func(text, pattern, mark string) (string, error)) (states.Plan, error) {
	plan, err := Editing{Name: name, Backup: r.Backup, Change: func(text string) (string, error) { return change(text, r.Regex, r.Char) }}.Plan(ctx, env.Scope)
	switch {
	case errors.Is(err, edit.ErrNotFound):
		return plan, fmt.Errorf("%w: %s", err, r.Regex)
	case len(plan.Steps) == 0:
		plan.Comment = "Pattern already " + strings.ToLower(done)
	default:
		plan.Comment = done + " lines successfully"
		// Salt's dry run has this in place of a diff, which therefore goes in the comment.
		plan.Steps[0].Preview = value.MapOf(name, "updated")
		plan.Pending = "File " + name + " is set to be updated\n" + plan.Steps[0].Changes.Text("diff")
	}
	return plan, err
}

// Comment puts a comment mark before the lines of a file that match.
type Comment struct {
	Name string `arg:"name,required"` // The file's absolute path.
	Remark
	IgnoreMissing bool `arg:"ignore_missing"` // It is no error if no line matches.
}

// Plan implements states.State.
func (s Comment) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	plan, err := s.plan(ctx, env, s.Name, "Commented", edit.Comment)
	if s.IgnoreMissing && errors.Is(err, edit.ErrNotFound) {
		return unchanged("Pattern not found and ignore_missing set to True")
	}
	return plan, err
}

// Uncomment takes the comment mark from the lines of a file that match.
type Uncomment struct {
	Name string `arg:"name,required"` // The file's absolute path.
	Remark
}

// Plan implements states.State.
func (s Uncomment) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, s.Name, "Uncommented", edit.Uncomment)
}
