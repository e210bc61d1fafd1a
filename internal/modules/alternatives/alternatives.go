// Package alternatives holds the alternatives.* functions that templates use to see which program a link selects.
package alternatives

import (
	"context"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[ShowCurrent]("alternatives.show_current"), call.Observer[CheckInstalled]("alternatives.check_installed"),
	}
}

// ShowCurrent returns the path that an alternative now selects, or False if there is no such alternative.
type ShowCurrent struct {
	Name string `arg:"name,required"` // The alternative, such as editor.
}

// Call implements call.Query.
func (f ShowCurrent) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	target, err := files.Readlink(s.Host, filepath.Join("/etc/alternatives", f.Name))
	if files.IsMissing(err) {
		return false, nil
	}
	return target, err
}

// CheckInstalled says whether an alternative now selects a path.
type CheckInstalled struct {
	ShowCurrent
	Path string `arg:"path,required"` // The path to compare with.
}

// Call implements call.Query.
func (f CheckInstalled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	current, err := f.ShowCurrent.Call(ctx, s)
	return current == f.Path, err
}
