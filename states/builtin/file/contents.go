package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Inline holds the arguments that give a file's content without a source.
type Inline struct {
	Contents          value.Value `arg:"contents"`                        // The text, or a list of lines.
	ContentsPillar    []string    `arg:"contents_pillar"`                 // The pillar key that holds the text, or a list of keys.
	ContentsGrains    []string    `arg:"contents_grains"`                 // The grain that holds the text, or a list of grains.
	ContentsDelimiter string      `arg:"contents_delimiter" default:":"`  // What separates the levels of those keys.
	ContentsNewline   bool        `arg:"contents_newline" default:"true"` // If False, the text gets no final newline.
	AllowEmpty        bool        `arg:"allow_empty" default:"true"`      // If False, empty contents are an error.
}

func (c *Inline) count() int {
	return countTrue(c.Contents != nil, c.ContentsPillar != nil, c.ContentsGrains != nil)
}

func countTrue(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

func (c *Inline) text(ctx context.Context, env states.Env) (text string, binary bool, err error) {
	contents := c.Contents
	if c.ContentsPillar != nil {
		contents, err = fromPillar(ctx, env, c.ContentsDelimiter, c.ContentsPillar...)
	} else if c.ContentsGrains != nil {
		contents, err = lookUp("Grain", env.Grains, c.ContentsDelimiter, c.ContentsGrains)
	}
	if err != nil {
		return "", false, err
	}
	if data, ok := contents.(value.Bytes); ok {
		return string(data), true, nil
	}
	var lines []string
	for _, part := range texts(contents) {
		lines = append(lines, edit.SplitLines(part)...)
	}
	if len(lines) == 0 && !c.AllowEmpty {
		return "", false, errors.New("the contents are empty, and allow_empty is False")
	}
	if text = edit.JoinLines(lines, edit.Newline()); !c.ContentsNewline {
		text = strings.TrimRight(text, "\r\n")
	}
	return text, false, nil
}

func fromPillar(ctx context.Context, env states.Env, delimiter string, keys ...string) (value.Value, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	v, err := lookUp("Pillar", pillar, delimiter, keys)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%w", err).WithHelp(env.WhyNoPillar(ctx))
	}
	return v, nil
}

// lookUp returns one key's value, or several keys' values as lines. A key that holds
// None is an error: it would otherwise empty the file, or write the word.
func lookUp(kind string, data *value.Map, delimiter string, keys []string) (value.Value, error) {
	found := make([]string, len(keys))
	for i, key := range keys {
		v, ok := value.Traverse(data, key, delimiter)
		switch {
		case !ok:
			return nil, fmt.Errorf("%s %s does not exist", kind, key)
		case v == nil:
			return nil, fmt.Errorf("%s %s has no value", kind, key)
		case len(keys) == 1:
			return v, nil
		}
		found[i] = textOf(v)
	}
	return strings.Join(found, "\n"), nil
}

// texts reads an argument that is a text or a list of them.
func texts(v value.Value) []string {
	items, isList := value.Sequence(v)
	if !isList {
		return []string{textOf(v)}
	}
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = textOf(item)
	}
	return all
}

func textOf(v value.Value) string {
	if data, ok := value.Forced(v).(value.Bytes); ok {
		return string(data)
	}
	return value.Str(v)
}

// Variables holds the arguments that give a template its own variables.
type Variables struct {
	Defaults *value.Map `arg:"defaults"` // Variables for the template.
	Context  *value.Map `arg:"context"`  // Variables for the template, which override defaults.
}

// addTo adds copies, since a template may change them and a state may be planned twice.
func (v Variables) addTo(vars *value.Map) *value.Map {
	for _, given := range []*value.Map{v.Defaults, v.Context} {
		for name, item := range given.All() {
			vars.Set(name, value.Copy(item))
		}
	}
	return vars
}

// Templating holds the arguments that make content a template.
type Templating struct {
	Template value.Value `arg:"template"` // The engine that renders the content: jinja or pongo2.
	Variables
}

func (t Templating) engine() string { return engineOf(t.Template) }

func engineOf(template value.Value) string {
	if !value.Truthy(template) || template == "None" {
		return ""
	}
	return value.Str(template)
}

func (t Templating) render(ctx context.Context, env states.Env, label, text string, vars *value.Map) (string, error) {
	return render.Template(ctx, env.Scope, render.Text{Engine: t.engine(), Name: label, Source: []byte(text), Vars: vars})
}

// fileVariables are what Salt tells the template of a managed file about that file.
func fileVariables(name string, owner Owner, mode *args.Mode, extra *value.Map) *value.Map {
	vars := value.MapOf("name", name, "user", value.OrNone(owner.User), "group", value.OrNone(owner.Group), "mode", nil, "attrs", nil)
	if mode != nil {
		vars.Set("mode", files.Octal(*fileMode(mode)))
	}
	return Variables{Defaults: extra}.addTo(vars)
}

// Sources holds the arguments of the states that add the text of other files to a file.
type Sources struct {
	Source       value.Value `arg:"source"`                   // A file that holds the text.
	SourceHash   args.Text   `arg:"source_hash"`              // Its digest, or the URL of a file of digests.
	Sources      []string    `arg:"sources"`                  // Several such files.
	SourceHashes []args.Text `arg:"source_hashes"`            // Their digests, in the same order.
	Template     value.Value `arg:"template" default:"jinja"` // The engine that renders them, or False.
	Variables
}

func (s *Sources) given() bool { return value.Truthy(s.Source) || len(s.Sources) > 0 }

func (s *Sources) texts(ctx context.Context, env states.Env) ([]string, error) {
	var specs []source.Spec
	if value.Truthy(s.Source) {
		if len(s.Sources) > 0 {
			return nil, errors.New("source and sources are mutually exclusive")
		}
		specs = append(specs, source.Spec{Source: s.Source, Hash: string(s.SourceHash)})
	}
	for i, url := range s.Sources {
		specs = append(specs, source.Spec{Source: url})
		if i < len(s.SourceHashes) {
			specs[i].Hash = string(s.SourceHashes[i])
		}
	}
	all := make([]string, len(specs))
	for i, spec := range specs {
		spec.SkipVerify, spec.Template, spec.Vars = spec.Hash == "", engineOf(s.Template), s.addTo(value.NewMap(0))
		content, err := source.Fetch(ctx, env.Scope, spec)
		if err != nil {
			return nil, err
		}
		data, err := content.Read(ctx)
		if err != nil {
			return nil, err
		}
		all[i] = string(data)
	}
	return all, nil
}

// Encoding holds the arguments that say how text is stored.
type Encoding struct {
	Encoding       string `arg:"encoding"`                                                                                            // The character encoding, by Python's name; UTF-8 if unset.
	EncodingErrors string `arg:"encoding_errors" default:"strict" choices:"strict,ignore,replace,xmlcharrefreplace,backslashreplace"` // What becomes of a character that it lacks.
}

func (e Encoding) encode(text string) (files.Content, error) {
	data, err := edit.Encode(text, e.Encoding, e.EncodingErrors)
	return files.Bytes(data), err
}
