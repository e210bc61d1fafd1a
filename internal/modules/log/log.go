// Package log holds the log.* functions, with which a template writes to the log.
package log

import (
	"context"
	"log/slog"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Debug]("log.debug"), call.Pure[Info]("log.info"), call.Pure[Warning]("log.warning"),
		call.Pure[Error]("log.error"), call.Pure[Error]("log.critical"), call.Pure[Error]("log.exception"),
	}
}

// Entry is the argument of every function here.
type Entry struct {
	Message value.Value `arg:"message,required"` // What to log.
}

func (e Entry) write(ctx context.Context, s *call.Scope, level slog.Level) (value.Value, error) {
	if s.Log.Enabled(ctx, level) {
		s.Log.Log(ctx, level, value.Str(e.Message))
	}
	return true, nil
}

// Debug logs a message at the debug level, and returns True.
type Debug struct{ Entry }

// Call implements call.Query.
func (f Debug) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.write(ctx, s, slog.LevelDebug)
}

// Info logs a message at the info level, and returns True.
type Info struct{ Entry }

// Call implements call.Query.
func (f Info) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.write(ctx, s, slog.LevelInfo)
}

// Warning logs a message at the warning level, and returns True.
type Warning struct{ Entry }

// Call implements call.Query.
func (f Warning) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.write(ctx, s, slog.LevelWarn)
}

// Error logs a message at the error level, and returns True.
type Error struct{ Entry }

// Call implements call.Query.
func (f Error) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.write(ctx, s, slog.LevelError)
}
