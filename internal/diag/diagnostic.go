package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Severity says whether a diagnostic stops the work.
type Severity int

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// Diagnostic is one problem in what a user wrote.
type Diagnostic struct {
	Severity Severity
	Pos      Pos
	Message  string
	Notes    []string // Context, such as "included from top.sls:4".
	Help     string   // What to do about it.
	Cause    error
}

// Errorf makes an error at pos. A %w verb sets its cause.
func Errorf(pos Pos, format string, operands ...any) *Diagnostic {
	err := fmt.Errorf(format, operands...)
	return &Diagnostic{Pos: pos, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// Warningf makes a warning at pos.
func Warningf(pos Pos, format string, operands ...any) *Diagnostic {
	d := Errorf(pos, format, operands...)
	d.Severity = Warning
	return d
}

// WithHelp sets the advice.
func (d *Diagnostic) WithHelp(help string) *Diagnostic {
	d.Help = help
	return d
}

// WithNote adds a line of context.
func (d *Diagnostic) WithNote(note string) *Diagnostic {
	d.Notes = append(d.Notes, note)
	return d
}

// Error gives the diagnostic on one line. It quotes no source text, which in a
// pillar file could be another host's secret.
func (d *Diagnostic) Error() string {
	text := d.Message
	if d.Pos.File != nil {
		text = d.Pos.String() + ": " + text
	}
	if len(d.Notes) > 0 {
		text += " (" + strings.Join(d.Notes, "; ") + ")"
	}
	if d.Help != "" {
		text += "; " + d.Help
	}
	return text
}

func (d *Diagnostic) Unwrap() error { return d.Cause }

// List collects diagnostics, so that all are found before any is shown.
type List []*Diagnostic

// Add appends the diagnostics in err. Those without a place get pos.
func (l *List) Add(pos Pos, err error) {
	for _, d := range From(err) {
		if d.Pos.File == nil {
			placed := *d
			placed.Pos = pos
			d = &placed
		}
		*l = append(*l, d)
	}
}

// Err returns the list's errors, or nil if it has only warnings.
func (l List) Err() error {
	var failures List
	for _, d := range l {
		if d.Severity == Error {
			failures = append(failures, d)
		}
	}
	if failures == nil {
		return nil
	}
	return failures
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

func (l List) Unwrap() []error {
	causes := make([]error, len(l))
	for i, d := range l {
		causes[i] = d
	}
	return causes
}

// From returns the diagnostics that err is or wraps; any other error becomes one with no place.
func From(err error) List {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		switch found := cause.(type) { //nolint:errorlint // The outermost of either type wins.
		case List:
			return found
		case *Diagnostic:
			return List{found}
		}
	}
	if err == nil {
		return nil
	}
	return List{{Message: err.Error(), Cause: err}}
}
