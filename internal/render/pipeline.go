package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// maxNesting bounds templates that render templates through functions such as slsutil.renderer.
const maxNesting = 32

type (
	// An engine is a renderer from text to text.
	engine func(r *rendering, ctx context.Context, file *diag.File) (jinja.Output, error)
	// A parser is a renderer from text to data, which ends a pipeline.
	parser func(text string, at diag.Locator) (value.Value, error)
)

func engineNamed(name string) engine {
	switch name {
	case "jinja":
		return (*rendering).jinja
	case "pongo2":
		return (*rendering).pongo
	case "py":
		return (*rendering).pythonText
	}
	return nil
}

func parserNamed(name string) parser {
	switch name {
	case "yaml":
		return parseYAML
	case "json":
		return parseJSON
	case "text":
		return parseText
	}
	return nil
}

func (r *rendering) pipeline(ctx context.Context, data []byte, fallback string) (value.Value, error) {
	file, err := r.source(r.Name, data)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(file.Text) == "" {
		return value.NewMap(0), nil
	}
	description, pos := fallback, diag.Pos{File: file}
	if line, _, ok := cutShebang(file.Text); ok {
		description, pos.Line = line, 1
	}
	steps, err := r.renderers(description)
	if err != nil {
		return nil, diag.Errorf(pos, "%w", err)
	}
	if steps.python {
		steps.engines = steps.engines[:len(steps.engines)-1]
	}
	exposed := memo.Of[exposure](r.scope.Memo)
	before := exposed.reads
	out, err := r.expandAll(ctx, steps.engines, file, exposed.always)
	if exposed.reads != before && !exposed.always {
		out, err = r.expandAll(ctx, steps.engines, file, true)
	}
	if err != nil {
		return nil, err
	}
	var result value.Value = out.Text
	if steps.python {
		if result, err = r.pythonData(ctx, &diag.File{Name: r.Name, Path: file.Path, Text: out.Text}); err != nil {
			return nil, err
		}
		out.Text = value.Repr(result)
	} else if steps.parse != nil {
		if result, err = steps.parse(out.Text, out.Map); err != nil {
			if r.scope.Offline == nil || !r.scope.Offline.Lenient() {
				result = nil
			}
			return result, err
		}
	}
	// Secrets are opened first, so that data cannot have itself decrypted.
	if result, err = OpenSecrets(ctx, r.scope, out.Text, result, steps.gpg); err != nil || r.shield == nil {
		return result, err
	}
	return r.shield.restore(result)
}

func (r *rendering) expandAll(ctx context.Context, engines []engine, file *diag.File, shielded bool) (out jinja.Output, err error) {
	if shielded {
		r.shield = newShield()
	}
	out = jinja.Output{Text: file.Text, Map: file}
	for i := 0; i < len(engines) && err == nil; i++ {
		if i > 0 {
			file = &diag.File{Name: r.Name + " (partly rendered)", Text: out.Text}
		}
		out, err = r.expand(ctx, engines[i], file)
	}
	return out, err
}

// cutShebang splits off a first line that names renderers. A script's #!/bin/sh does not.
func cutShebang(text string) (pipeline, rest string, found bool) {
	if !strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "#!/") {
		return "", text, false
	}
	pipeline, rest, _ = strings.Cut(text[len("#!"):], "\n")
	return pipeline, rest, true
}

// renderers is a pipeline: any number of engines, then perhaps a parser, then perhaps gpg.
type renderers struct {
	engines []engine
	parse   parser
	gpg     bool
	python  bool // The last engine is py, and no parser follows: it gives data.
}

// renderers reads a pipeline such as jinja|yaml.
func (r *rendering) renderers(description string) (steps renderers, err error) {
	if format, ok := strings.CutSuffix(strings.TrimSpace(description), "_jinja"); ok {
		description = "jinja|" + format // The old spelling, yaml_jinja.
	}
	for part := range strings.SplitSeq(description, "|") {
		name, argument, _ := strings.Cut(strings.TrimSpace(part), " ")
		switch engine, parse := engineNamed(name), parserNamed(name); {
		case name == "gpg":
			steps.gpg = true
		case engine == nil && parse == nil:
			return steps, fmt.Errorf("the renderer %q is not available: Natron has jinja, pongo2, py, yaml, json, text and gpg", name)
		case steps.parse != nil || steps.gpg:
			return steps, fmt.Errorf("the renderer %q needs text, but comes after one that ends the pipeline", name)
		case engine != nil:
			steps.engines, steps.python = append(steps.engines, engine), name == "py"
		default:
			steps.parse, steps.python = parse, false
		}
		if err := r.permit(name, strings.TrimSpace(argument)); err != nil {
			return steps, err
		}
	}
	if steps.gpg && steps.parse == nil {
		steps.parse = parseText
	}
	return steps, nil
}

func (r *rendering) permit(name, argument string) error {
	denied, allowed := r.scope.Config.RendererBlacklist, r.scope.Config.RendererWhitelist
	if slices.Contains(denied, name) || len(allowed) > 0 && !slices.Contains(allowed, name) {
		return fmt.Errorf("the renderer %q is ruled out by renderer_blacklist or renderer_whitelist", name)
	}
	// -s tells jinja that its input is text, and -o once told yaml to keep order. Both always hold here.
	if argument != "" && argument != map[string]string{"jinja": "-s", "yaml": "-o"}[name] {
		return fmt.Errorf("the renderer %q has no option %s", name, argument)
	}
	return nil
}

type nestingKey struct{}

func (r *rendering) expand(ctx context.Context, run engine, file *diag.File) (jinja.Output, error) {
	depth, _ := ctx.Value(nestingKey{}).(int)
	if depth >= maxNesting {
		return jinja.Output{}, diag.Errorf(diag.Pos{File: file}, "templates render one another more than %d levels deep", maxNesting)
	}
	out, err := value.Catch(func() (jinja.Output, error) { return run(r, context.WithValue(ctx, nestingKey{}, depth+1), file) })
	var problems diag.List
	problems.Add(diag.Pos{File: file}, err)
	return out, problems.Err()
}

func parseYAML(text string, at diag.Locator) (value.Value, error) {
	v, err := saltyaml.LoadOrdered(text, at)
	if err == nil && !value.Truthy(v) {
		return value.NewMap(0), nil
	}
	return v, err
}

func parseJSON(text string, at diag.Locator) (value.Value, error) {
	if _, rest, found := cutShebang(text); found {
		text = "\n" + rest
	}
	if strings.TrimSpace(text) == "" {
		return value.NewMap(0), nil
	}
	return serialize.LoadJSON(text, at)
}

func parseText(text string, _ diag.Locator) (value.Value, error) {
	_, rest, _ := cutShebang(text)
	return rest, nil
}
