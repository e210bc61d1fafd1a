package render

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/pongo"
)

func (r *rendering) pongo(ctx context.Context, file *diag.File) (jinja.Output, error) {
	if r.shield != nil {
		return jinja.Output{}, diag.Errorf(diag.Pos{File: file}, "pongo2 cannot keep event or mine data from being read as YAML; use jinja in this file")
	}
	return pongo.Render(ctx, r.scope, pongo.Template{File: file, Vars: r.variables(), Read: r.read})
}
