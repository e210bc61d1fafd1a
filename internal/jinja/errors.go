package jinja

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
)

const maxNotes = 10

var errUndefined = errors.New("a value is undefined")

func (u *unit) pos(at syntax.Span) diag.Pos {
	line, column := u.Position(at.Start)
	text, _, _ := strings.Cut(u.Template.Source[at.Start:at.End], "\n")
	return diag.Pos{File: u.File, Line: line, Column: column, Length: utf8.RuneCountInString(text)}
}

// fail places an error at a node. It passes nil on.
func (f *frame) fail(at syntax.Node, err error) error {
	if err == nil {
		return nil
	}
	return f.failVia(at, "called", err)
}

// failVia places an error at a node, or, if it has a place already, notes how the node led there.
func (f *frame) failVia(at syntax.Node, how string, err error) error {
	here := f.unit.pos(at.Where())
	var d diag.Diagnostic
	if missing, ok := errors.AsType[undefinedError](err); ok {
		d, how = *missing.diagnostic(), "used"
		d.Cause = errUndefined
	} else if single, ok := soleDiagnostic(err); ok {
		d = *single
	} else {
		d = diag.Diagnostic{Message: err.Error(), Cause: err}
	}
	note := how + " from " + here.String()
	if how == "used" {
		note = "used at " + here.String()
	}
	switch {
	case d.Pos.File == nil:
		d.Pos = here
	case d.Pos.String() != here.String() && len(d.Notes) < maxNotes && !slices.Contains(d.Notes, note):
		d.Notes = append(slices.Clip(d.Notes), note)
	}
	return &d
}

// soleDiagnostic does not unwrap, as that would lose the wrapper's type and words.
func soleDiagnostic(err error) (*diag.Diagnostic, bool) {
	if list, ok := err.(diag.List); ok && len(list) == 1 { //nolint:errorlint // See above.
		return list[0], true
	}
	d, ok := err.(*diag.Diagnostic) //nolint:errorlint // See above.
	return d, ok
}

// errorf makes an error that fail has yet to place, and to which help can be added.
func errorf(format string, operands ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, format, operands...)
}
