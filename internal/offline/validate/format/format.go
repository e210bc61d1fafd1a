// Package format writes a report of package validate, for people and for CI systems.
package format

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline/validate"
)

// Document is a report and how to show it.
type Document struct {
	*validate.Report
	Base   string // The folder that paths are given from.
	Strict bool   // Whether warnings fail.
}

// Writers holds each format by name.
func Writers() map[string]func(Document, io.Writer) error {
	return map[string]func(Document, io.Writer) error{
		"text": Document.text, "json": Document.json, "junit": Document.junit, "sarif": Document.sarif, "github": Document.github,
	}
}

// Fails reports whether a finding fails the validation.
func (d Document) Fails(f *validate.Finding) bool {
	return f.Level == validate.Error || d.Strict && f.Level == validate.Warning
}

// Failed reports whether any does.
func (d Document) Failed() bool { return slices.ContainsFunc(d.Findings, d.Fails) }

func (d Document) relative(path string) string {
	if rest, err := filepath.Rel(d.Base, path); err == nil && filepath.IsLocal(rest) {
		path = rest
	}
	return filepath.ToSlash(path)
}

func (d Document) file(f *validate.Finding) string {
	if f.Pos.File == nil {
		return ""
	}
	return d.relative(cmp.Or(f.Pos.File.Path, f.Pos.File.Name))
}

// notes gives the hosts in short, and then the finding's own notes.
func notes(f *validate.Finding) []string {
	var groups []string
	for _, host := range f.Hosts {
		target, platform, isStandIn := strings.Cut(host, " on ")
		if last := len(groups) - 1; isStandIn && last >= 0 && strings.HasPrefix(groups[last], "'"+target+"' on ") {
			groups[last] += "/" + platform
		} else if isStandIn {
			groups = append(groups, "'"+target+"' on "+platform)
		} else {
			groups = append(groups, host)
		}
	}
	const shown = 3
	hosts := strings.Join(groups[:min(len(groups), shown)], ", ")
	switch {
	case groups == nil:
		return f.Notes
	case len(groups) > shown:
		hosts += fmt.Sprintf(" and %d more", len(groups)-shown)
	}
	return append([]string{"hosts: " + hosts}, f.Notes...)
}

// explanation is all that a finding says but for its place.
func explanation(f *validate.Finding) string {
	lines := append([]string{f.Message}, notes(f)...)
	if f.Help != "" {
		lines = append(lines, "help: "+f.Help)
	}
	return strings.Join(lines, "\n")
}

func (d Document) detail(f *validate.Finding) string {
	shown := diag.Diagnostic{Pos: f.Pos, Message: f.Message, Notes: notes(f), Help: f.Help}
	if f.Pos.File != nil {
		shown.Pos.File = &diag.File{Name: d.file(f), Text: f.Pos.File.Text}
	}
	return output.Clean(f.Level.String() + strings.TrimPrefix(shown.Detail(), shown.Severity.String()))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (d Document) summary() string {
	kind := "host"
	if d.StandIns {
		kind = "stand-in host"
	}
	return fmt.Sprintf("%s, %s, %d not checked (%s, %s)\n", count(d.Count(validate.Error), "error"), count(d.Count(validate.Warning), "warning"),
		d.Count(validate.Unchecked), count(len(d.Files), "SLS file"), count(d.Hosts, kind))
}

// text gives what is not checked one line each, and first, so that the errors are what is left on the screen.
func (d Document) text(w io.Writer) error {
	var unchecked, rest strings.Builder
	for _, f := range d.Findings {
		if f.Level == validate.Unchecked {
			unchecked.WriteString(output.Clean(fmt.Sprintf("not checked: %s:%d: %s\n", d.file(f), f.Pos.Line, f.Message)))
		} else {
			rest.WriteString(d.detail(f) + "\n\n")
		}
	}
	if unchecked.Len() > 0 {
		unchecked.WriteByte('\n')
	}
	_, err := io.WriteString(w, unchecked.String()+rest.String()+d.summary())
	return err
}

// github writes workflow commands, which GitHub Actions shows on the lines of a pull request.
func (d Document) github(w io.Writer) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, f := range d.Findings {
		fmt.Fprintf(&out, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", [...]string{"error", "warning", "notice"}[f.Level],
			property.Replace(output.Clean(d.file(f))), max(f.Pos.Line, 1), max(f.Pos.Column, 1), property.Replace(f.Level.String()+": "+string(f.Rule)), data.Replace(output.Clean(explanation(f))))
	}
	_, err := io.WriteString(w, out.String()+d.summary())
	return err
}
