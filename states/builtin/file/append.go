package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Addition holds the arguments of file.append and file.prepend.
type Addition struct {
	Text     value.Value `arg:"text"`     // The text, or a list of texts that are each added if missing.
	Makedirs bool        `arg:"makedirs"` // Create missing parent folders.
	Sources
	ShowChanges bool `arg:"show_changes" default:"true"` // If False, no diff is shown.
}

// plan adds the lines that missing picks, and creates the file if need be.
func (a *Addition) plan(ctx context.Context, env states.Env, name, done string, missing func(text string, chunks []string) []string, add func(string, ...string) string) (states.Plan, error) {
	chunks, err := a.texts(ctx, env)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !a.given() && a.Text == nil:
		return states.Plan{}, errors.New("No text found to add: give text, source or sources")
	case !a.given():
		chunks = texts(a.Text)
	}
	var added []string
	e := Editing{Name: name, Missing: Create, HideDiff: !a.ShowChanges, Change: func(text string) (string, error) {
		added = missing(text, chunks)
		return add(text, added...), nil
	}}
	if a.Makedirs {
		e.Missing = CreateWithParents
	}
	plan, err := e.Plan(ctx, env.Scope)
	plan.Comment, plan.Pending = fmt.Sprintf("%s %d lines", done, len(added)), "File "+name+" is set to be updated"
	if len(plan.Steps) == 0 {
		plan.Comment = "File " + name + " is in correct state"
	}
	return plan, err
}

const fewChunks = 8

// linesUnless picks the lines of the chunks that the text does not have.
func linesUnless(has func(text, chunk string) bool) func(string, []string) []string {
	return func(text string, chunks []string) (lines []string) {
		verbatim := map[string]bool{} // Spares each of many chunks a search.
		if len(chunks) > fewChunks {
			for _, chunk := range chunks {
				verbatim[chunk] = false
			}
			for _, line := range edit.SplitLines(text) {
				if _, wanted := verbatim[line]; wanted {
					verbatim[line] = true
				}
			}
		}
		for _, chunk := range chunks {
			if !verbatim[chunk] && !has(text, chunk) {
				lines = append(lines, edit.SplitLines(chunk)...)
			}
		}
		return lines
	}
}

// Append adds text at the end of a file, unless the file has it somewhere. A missing file is created.
type Append struct {
	Name string `arg:"name,required"` // The file's absolute path.
	Addition
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true"` // If False, the text counts as there only if its white space is the same.
}

// Plan implements states.State.
func (s Append) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	has := edit.HasWords
	if !s.IgnoreWhitespace {
		has = func(text, chunk string) bool {
			return strings.Contains(text, strings.Join(edit.SplitLines(chunk), "\n"))
		}
	}
	return s.plan(ctx, env, s.Name, "Appended", linesUnless(has), edit.Append)
}

// Prepend adds text at the start of a file, unless the file has it somewhere. A missing file is created.
type Prepend struct {
	Name string `arg:"name,required"` // The file's absolute path.
	Addition
	Header bool `arg:"header"` // Add all the text unless the file starts with it.
}

// Plan implements states.State.
func (s Prepend) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	missing := linesUnless(edit.HasWords)
	if s.Header {
		missing = missingHeader
	}
	return s.plan(ctx, env, s.Name, "Prepended", missing, edit.Prepend)
}

func missingHeader(text string, chunks []string) []string {
	var header []string
	for _, chunk := range chunks {
		header = append(header, edit.SplitLines(chunk)...)
	}
	if lines := edit.SplitLines(text); slices.Equal(lines[:min(len(header), len(lines))], header) {
		return nil
	}
	return header
}
