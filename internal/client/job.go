package client

import (
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Job is a function to call on the minions that a target matches.
type Job struct {
	Target    string
	Kind      string // Salt's name for the kind of target: glob, list, pcre, grain, compound...
	Delimiter string // Between the keys of a grain or pillar target; "" for a colon.
	Request   call.Request
	Timeout   time.Duration // The silence after which the master checks on a minion; 0 for the master's setting.
	Progress  bool          // Whether to get a Progressed event for states as they finish.
}

// EventKind says what an Event reports.
type EventKind int

// Matched comes first and once. Each matched minion then has any number of
// Progressed events, and exactly one Returned, Offline or Lost.
const (
	Matched    EventKind = iota
	Progressed           // A state has finished. Those just before the result are only in the result.
	Returned
	Offline // The minion never got the job.
	Lost    // The minion was sent the job, and did not answer.
)

// Event is one thing that happened to a job.
type Event struct {
	Kind    EventKind
	Job     string      // The job's id; empty if nothing matched.
	Minions []string    // Matched: who must answer, sorted. It may be empty.
	Minion  string      // All other kinds.
	Key     string      // Progressed: the state's key.
	State   *value.Map  // Progressed: the state's result.
	Result  call.Result // Returned.
	Reason  string      // Offline and Lost: why, such as "not connected".
}
