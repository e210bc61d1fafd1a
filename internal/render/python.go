package render

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// NeedsPython is the source of the stand-in in the error for a #!py file that may not be run.
const NeedsPython = "python"

// python returns what the file's function run does.
func (r *rendering) python(ctx context.Context, file *diag.File) (value.Value, error) {
	pos := file.Locate(1, 0)
	if r.scope.Plugins == nil {
		return nil, diag.Errorf(pos, "Python is not run here: %s", value.StandIn(NeedsPython))
	}
	vars := r.variables()
	for _, shared := range []string{"grains", "pillar", "opts"} { // The bridge asks for these if it needs them.
		if !r.Vars.Has(shared) {
			vars.Delete(shared)
		}
	}
	if !r.inPipeline {
		vars.Set("context", r.Vars.Clone())
	}
	r.scope.Observe()
	result, err := r.scope.Plugins.RunPython(ctx, r.scope, file, vars)
	var problems diag.List
	problems.Add(pos, err)
	return result, problems.Err()
}

// pythonText is the engine for a file whose run returns text.
func (r *rendering) pythonText(ctx context.Context, file *diag.File) (jinja.Output, error) {
	result, err := r.python(ctx, file)
	if err != nil {
		return jinja.Output{}, err
	}
	var text string
	switch result := result.(type) {
	case string:
		text = result
	case value.Bytes:
		text = string(result)
	default:
		return jinja.Output{}, fmt.Errorf("run() must return text here, not a %s", value.TypeName(result))
	}
	return jinja.Output{Text: text, Map: &diag.File{Name: file.Name + " (what run() returned)", Text: text}}, nil
}

// pythonData is the pipeline that ends with py. All that it gives counts as written on the first line.
func (r *rendering) pythonData(ctx context.Context, file *diag.File) (value.Value, error) {
	result, err := r.python(ctx, file)
	if err != nil || result == nil {
		return value.NewMap(0), err
	}
	place(result, &value.Origin{Source: file, Line: 1})
	return result, nil
}

func place(v value.Value, origin *value.Origin) {
	if m, ok := v.(*value.Map); ok {
		for i, e := range m.Entries() {
			m.Entries()[i].Origin = new(*origin)
			place(e.Value, origin)
		}
	}
	items, _ := value.Sequence(v)
	for _, item := range items {
		place(item, origin)
	}
}
