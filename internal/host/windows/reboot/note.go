package reboot

import "github.com/natron-cm/natron/internal/host"

// Note is Witness for a job, whose host may be a test's stand-in.
func Note(w host.Writer) error {
	if standIn, ok := host.StandIn[interface{ Witness() error }](w.Reader); ok {
		return standIn.Witness()
	}
	return Witness()
}
