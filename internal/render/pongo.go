package render

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/pongo"
)

func (r *rendering) pongo(ctx context.Context, file *diag.File) (jinja.Output, error) {
	return pongo.Render(ctx, r.scope, pongo.Template{File: file, Vars: r.variables(), Read: r.read})
}
