package builtin

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function { return []call.Function{call.Observer[Open]("logins.open")} }

// Open tells whether users other than root may log in.
type Open struct {
	Marker string `arg:"file" default:"/etc/nologin"` // The file that PAM looks for.
}

// Call implements call.Query.
func (f Open) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return !files.Exists(s.Host, f.Marker), nil
}
