package wire

import "time"

// Submission asks the master to run a job.
type Submission struct {
	Target    string        `cbor:"1,keyasint"`
	Kind      string        `cbor:"2,keyasint"` // Of target, under Salt's name.
	Call      Call          `cbor:"3,keyasint"`
	Timeout   time.Duration `cbor:"4,keyasint,omitempty"` // The silence after which the master checks on a minion.
	Progress  bool          `cbor:"5,keyasint,omitempty"`
	Delimiter string        `cbor:"6,keyasint,omitempty"` // Between the keys of a grain or pillar target.
}

// Accepted says that a job has started, and who must answer. With no minions there is no job.
type Accepted struct {
	Job     string   `cbor:"1,keyasint"`
	Minions []string `cbor:"2,keyasint"`
}

// Watch asks for a job's events from the given one on, and so acknowledges those before it.
type Watch struct {
	Job  string `cbor:"1,keyasint"`
	From int    `cbor:"2,keyasint"`
}

// WatchWait is the longest that the master keeps a Watch waiting before it answers with no events.
const WatchWait = 10 * time.Second

// Events is the next part of a job's story.
type Events struct {
	Events []Event `cbor:"1,keyasint"`
	Done   bool    `cbor:"2,keyasint,omitempty"` // Whether these are the last.
}

// EventKind says what happened to a job on one minion.
type EventKind int

// Each minion's events are any number of Progressed, then one of the others.
const (
	Progressed EventKind = iota + 1
	Returned
	Offline
	Lost
)

// Event is one thing that happened to a job on one minion.
type Event struct {
	Kind   EventKind `cbor:"1,keyasint"`
	Minion string    `cbor:"2,keyasint"`
	Steps  []Step    `cbor:"3,keyasint,omitempty"`
	Answer Answer    `cbor:"4,keyasint,omitzero"`
	Reason string    `cbor:"5,keyasint,omitempty"` // Why there is no answer.
}
