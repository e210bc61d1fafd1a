package jinja

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// files is a Loader of templates by name.
type files map[string]string

func (f files) Load(_ context.Context, name string, _ *diag.File) (Source, error) {
	text, ok := f[name]
	if !ok {
		return Source{}, fmt.Errorf("template %q: %w", name, fs.ErrNotExist)
	}
	return Source{File: &diag.File{Name: name, Text: text}, Globals: value.MapOf("own_name", name)}, nil
}

func render(tb testing.TB, env *Environment, text string, vars *value.Map) (Output, error) {
	return env.Render(tb.Context(), &diag.File{Name: "main", Text: text}, vars)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// setting gives what the recorded cases were rendered with.
func setting() (*Environment, *value.Map) {
	given := must(value.ParseJSON(string(must(os.ReadFile("testdata/setting.json"))))).(*value.Map)
	loader := files{}
	for name, text := range given.At("files").(*value.Map).All() {
		loader[name.(string)] = text.(string)
	}
	return &Environment{Loader: loader, Globals: given.At("globals").(*value.Map), Cache: &Cache{}}, given.At("vars").(*value.Map)
}

type recordedCase struct {
	place, template, want string
	options               *value.Map
}

// recordedCases reads what testdata/record.py has recorded from Python's Jinja.
func recordedCases() (cases []recordedCase) {
	for _, path := range must(filepath.Glob("testdata/*.cases")) {
		var options *value.Map
		for i, line := range strings.Split(strings.TrimSuffix(string(must(os.ReadFile(path))), "\n"), "\n") {
			if text, ok := strings.CutPrefix(line, "@"); ok {
				options = must(value.ParseJSON(text)).(*value.Map)
				continue
			}
			template, want, _ := strings.Cut(line, "\t")
			cases = append(cases, recordedCase{fmt.Sprintf("%s:%d", path, i+1), strings.ReplaceAll(template, "⏎", "\n"), want, options})
		}
	}
	return cases
}

func (c recordedCase) configure(env *Environment) {
	o := c.options
	env.AllowUndefined = o.Has("allow_undefined")
	env.Options = Options{
		BlockStart: o.Text("block_start_string"), BlockEnd: o.Text("block_end_string"),
		VariableStart: o.Text("variable_start_string"), VariableEnd: o.Text("variable_end_string"),
		CommentStart: o.Text("comment_start_string"), CommentEnd: o.Text("comment_end_string"),
		LineStatementPrefix: o.Text("line_statement_prefix"), LineCommentPrefix: o.Text("line_comment_prefix"),
		NewlineSequence: o.Text("newline_sequence"), KeepTrailingNewline: o.Has("keep_trailing_newline"),
		TrimBlocks: o.Has("trim_blocks"), LstripBlocks: o.Has("lstrip_blocks"),
	}
}

func (c recordedCase) check(t *testing.T, env *Environment, template string, vars *value.Map) {
	t.Helper()
	got, err := render(t, env, template, vars)
	var want string
	switch {
	case c.want == "error" && err == nil:
		t.Errorf("%s: %s\n got %q, want an error", c.place, template, got.Text)
	case c.want == "error":
		if diag.From(err)[0].Pos.Line == 0 {
			t.Errorf("%s: the error has no line: %v", c.place, err)
		}
	case json.Unmarshal([]byte(c.want), &want) != nil:
		t.Errorf("%s has not been recorded", c.place)
	case err != nil || got.Text != want:
		t.Errorf("%s: %s\n got %q, %v\nwant %q", c.place, template, got.Text, err, want)
	}
}

// The second render uses the cached tree, which the first must not have changed.
func TestAgreesWithPythonsJinja(t *testing.T) {
	env, vars := setting()
	for _, c := range recordedCases() {
		c.configure(env)
		c.check(t, env, c.template, vars.Copy())
		if !t.Failed() {
			c.check(t, env, c.template, vars.Copy())
			c.check(t, env, strings.ReplaceAll(c.template, "\n", "\r\n"), vars.Copy())
		}
	}
}
