// Package output prints results in Salt's formats. No control character in a result gets through it.
package output

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Printer writes one document for each call.
type Printer struct {
	config.Output
	Out      io.Writer
	Terminal bool            // Whether a person is reading as it prints.
	Failed   map[string]bool // The minions that a table marks.
	// Notes, if set, is told once why an answer of sys.doc or the like is empty.
	Notes io.Writer
}

// ForPeople reports whether the format leaves room for lines that are not part of a result.
func (p *Printer) ForPeople() bool {
	return p.Format == "" || p.Format == "nested" || p.Format == "highstate" || p.Whole()
}

// Whole reports whether the format needs all answers at once.
func (p *Printer) Whole() bool { return p.Format == "table" || p.Format == "grouped" }

// Print writes a value, as nested unless a format was chosen.
func (p *Printer) Print(v value.Value) error { return p.print(v, "nested", false) }

// Returns writes a function's answers, keyed by minion.
func (p *Printer) Returns(function string, byMinion *value.Map, failed bool) error {
	for _, answer := range byMinion.All() {
		p.NoteIfUnknown(function, answer)
	}
	if p.Format == "grouped" {
		byMinion = grouped(byMinion)
	}
	if call.IsStateRun(function) {
		return p.print(byMinion, "highstate", failed)
	}
	return p.print(byMinion, "nested", failed)
}

// NoteIfUnknown explains the empty answer, which is Salt's, of a function that describes others.
func (p *Printer) NoteIfUnknown(function string, answer value.Value) {
	describes := slices.Contains([]string{
		"sys.doc", "sys.argspec", "sys.list_functions", "sys.list_modules",
		"sys.state_doc", "sys.state_argspec", "sys.list_state_functions", "sys.list_state_modules",
	}, function)
	if describes && p.Notes != nil && p.Format != "quiet" && !value.Truthy(answer) {
		_, _ = io.WriteString(p.Notes, "An empty answer means that nothing there has that name. "+
			"sys.doc describes functions, sys.state_doc state types, and 'natron run -d' runners.\n")
		p.Notes = nil
	}
}

// Text writes a line.
func (p *Printer) Text(color Color, text string) error {
	out := p.newPage()
	out.line(color, 0, text)
	_, err := p.Out.Write(out.text)
	return err
}

func (p *Printer) newPage() *page {
	return &page{colored: p.Color == nil && p.Terminal || p.Color != nil && *p.Color}
}

func (p *Printer) print(v value.Value, usual string, failed bool) (err error) {
	out := p.newPage()
	byMinion, isMap := v.(*value.Map)
	switch format := cmp.Or(p.Format, usual); {
	case format == "quiet":
		return nil
	case format == "json":
		out.text, err = p.json(v)
	case format == "yaml":
		out.text, err = p.yaml(v)
	case format == "txt":
		out.txt(v)
	case format == "table" && isMap:
		out.answers(byMinion, p.Failed)
	case isMap && (format == "highstate" || format == "grouped" && usual == "highstate"):
		for id, answer := range byMinion.All() {
			p.highstate(out, value.Str(id), answer, failed)
		}
	default:
		out.nested(v, 0, "", keyColor(failed))
	}
	if err == nil {
		_, err = p.Out.Write(out.text)
	}
	return err
}

func keyColor(failed bool) Color {
	if failed {
		return Red
	}
	return Cyan
}

func (p *Printer) json(v value.Value) ([]byte, error) {
	options := value.JSONOptions{Indent: new("    ")}
	if p.Indent != nil && *p.Indent < 0 {
		options.Indent = nil
	} else if p.Indent != nil {
		options.Indent = new(strings.Repeat(" ", min(*p.Indent, 64)))
	}
	text, err := value.AppendJSON(nil, v, options)
	if !isClean(text) {
		options.ASCII = true
		text, err = value.AppendJSON(text[:0], v, options)
	}
	return append(text, '\n'), err
}

func (p *Printer) yaml(v value.Value) ([]byte, error) {
	style := saltyaml.Style{Layout: saltyaml.Block, Unicode: true, KeepOrdered: true}
	if p.Indent != nil && *p.Indent < 0 {
		style.Layout, style.Width = saltyaml.Flow, -1
	} else if p.Indent != nil {
		style.Indent = *p.Indent
	}
	text, err := saltyaml.Dump(v, style)
	return []byte(Clean(text)), err
}
