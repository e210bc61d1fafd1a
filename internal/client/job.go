package client

import (
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

// Job is a function to call on the minions that a target matches.
type Job struct {
	Target    string
	Kind      string // Salt's name for the kind of target: glob, list, pcre, grain, compound...
	Delimiter string // Between the keys of a grain or pillar target; "" for a colon.
	Request   call.Request
	Timeout   time.Duration // The silence after which the master checks on a minion; 0 for the master's setting.
	Progress  bool          // Whether to get a Progressed event for states as they finish, and for a command's output.
	Queue     time.Duration // How long it waits for minions that are offline.
	Subset    int           // If set, only so many of the matching minions get it.
	Rollout   wire.Rollout
}

// EventKind says what an Event reports.
type EventKind = wire.EventKind

// Matched comes first and once. Each matched minion then has any number of
// Progressed events, and exactly one of the kinds from Returned on.
const (
	Reconnecting EventKind = -1 // The master is gone, and is being waited for.
	Matched      EventKind = 0
	Progressed             = wire.Progressed // What comes just before the result is only in the result.
	Returned               = wire.Returned
	Offline                = wire.Offline
	Lost                   = wire.Lost
	Interrupted            = wire.Interrupted
	Killed                 = wire.Killed
	Skipped                = wire.Skipped
	Queued                 = wire.Queued
)

// Event is one thing that happened to a job.
type Event struct {
	Kind     EventKind
	Job      string      // The job's id; empty if nothing matched.
	Minions  []string    // Matched: who must answer, sorted. It may be empty.
	Function string      // Matched.
	Minion   string      // All other kinds.
	Key      string      // Progressed: the state's key.
	State    *value.Map  // Progressed: the state's result.
	Output   string      // Progressed, in place of a state: lines that a command has printed.
	Result   call.Result // Returned.
	Reason   string      // Any other end: why, such as "not connected".
}
