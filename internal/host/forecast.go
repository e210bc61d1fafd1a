package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/natron-cm/natron/internal/memo"
)

// Forecast returns a subpackage's record of what the steps of a dry run would have done so far.
// Its reading functions consult that first, so later states plan against the host as it would be.
// In a real run the record stays empty.
func Forecast[T any](r Reader) *T { return memo.Of[T](r.forecast) }

// WithNewForecast returns a Writer whose forecast starts empty and is shared with no other.
func (w Writer) WithNewForecast() Writer {
	w.forecast = &memo.Store{}
	return w
}

type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

// Absentf reports that something is not there which an earlier state could provide:
// a user, a folder, a service, a database server.
func Absentf(format string, operands ...any) error {
	return absentError{fmt.Errorf(format, operands...)}
}

// IsAbsent reports whether err comes from Absentf, a missing file or a missing program.
func IsAbsent(err error) bool {
	return errors.As(err, &absentError{}) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound)
}
