package states

import (
	"context"
	"io/fs"
)

// Previewer is a State that can say, from the trees alone, which files it would give what content.
// It reads the same sources and renders the same templates as its Plan, and never looks at the host.
type Previewer interface {
	Preview(ctx context.Context, env Env) ([]Written, error)
}

// Written is a file as a state would write it.
type Written struct {
	Path    string
	Content string
	Mode    *fs.FileMode // Nil if the state gives none.
	Partial bool         // The content is only a part of the file, or is run and not kept.
}
