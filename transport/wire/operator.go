package wire

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Submission asks the master to run a job.
type Submission struct {
	Target    string        `cbor:"1,keyasint"`
	Kind      string        `cbor:"2,keyasint"` // Of target, under Salt's name.
	Call      Call          `cbor:"3,keyasint"`
	Timeout   time.Duration `cbor:"4,keyasint,omitempty"` // The silence after which the master checks on a minion.
	Progress  bool          `cbor:"5,keyasint,omitempty"` // Whether to report states, and a command's output, as they come.
	Delimiter string        `cbor:"6,keyasint,omitempty"` // Between the keys of a grain or pillar target.
	Async     bool          `cbor:"7,keyasint,omitempty"` // Whether the submitter will not watch.
	Queue     time.Duration `cbor:"8,keyasint,omitempty"` // How long the job waits for a minion that is offline.
	Subset    int           `cbor:"9,keyasint,omitempty"` // If set, only so many of the matching minions get it.
	Rollout   Rollout       `cbor:"10,keyasint,omitzero"`
}

// Rollout paces a job. With the zero Rollout, all minions get it at once.
type Rollout struct {
	Window   Share         `cbor:"1,keyasint,omitzero"`  // How many run at a time.
	Wait     time.Duration `cbor:"2,keyasint,omitempty"` // Before the place of one that has ended is given to the next.
	Canaries Share         `cbor:"3,keyasint,omitzero"`  // How many must all succeed before any other starts.
	Failures Share         `cbor:"4,keyasint,omitzero"`  // After how many failures no more start.
}

// Share is a number of minions, or a percentage of a job's.
type Share struct {
	Amount  float64 `cbor:"1,keyasint"`
	Percent bool    `cbor:"2,keyasint,omitempty"`
}

// ParseShare reads a whole number, or a percentage such as 12.5%.
func ParseShare(text string) (s Share, err error) {
	digits, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(amount > 0) || percent && amount > 100 || !percent && amount != float64(int32(amount)) {
		return s, fmt.Errorf("%q is not a number of minions, such as 10 or 25%%", text)
	}
	return Share{amount, percent}, nil
}

// Accepted says that a job is stored, and who must answer. With no minions there is no job.
type Accepted struct {
	Job      string   `cbor:"1,keyasint"`
	Minions  []string `cbor:"2,keyasint"`
	Feed     int      `cbor:"3,keyasint,omitempty"` // What to watch, unless the job is asynchronous.
	Function string   `cbor:"4,keyasint,omitempty"`
}

// Attachment asks for a feed of a job's events, from its first.
type Attachment struct {
	Job     string `cbor:"1,keyasint"`
	Patient bool   `cbor:"2,keyasint,omitempty"` // Whether to wait for queued minions.
}

// Watch asks for a feed's events from the given one on, and so acknowledges those before it.
type Watch struct {
	Job  string `cbor:"1,keyasint"`
	From int    `cbor:"2,keyasint"`
	Feed int    `cbor:"3,keyasint,omitempty"`
}

// WatchWait is the longest that the master keeps a Watch waiting before it answers with no events.
const WatchWait = 10 * time.Second

// Events is the next part of a job's story.
type Events struct {
	Events []Event `cbor:"1,keyasint"`
	Done   bool    `cbor:"2,keyasint,omitempty"` // Whether these are the last.
}

// EventKind says what happened to a job on one minion. The numbers are stored.
type EventKind int

// A watcher gets any number of Progressed for each minion, then one of the others.
// All but Progressed, Lost, Queued and Dispatched are final.
const (
	Progressed  EventKind = iota + 1
	Returned              // The function finished, well or not.
	Offline               // The minion never started the job, and never will.
	Lost                  // It was sent the job and has gone silent. Its true end is recorded when it is back.
	Interrupted           // Its daemon stopped in the middle of the job.
	Killed                // An operator ended the job there.
	Skipped               // The job was stopped or cancelled before its turn.
	Queued                // It is offline, and gets the job if it is back in time.
	Dispatched            // Only in the history, of a queued job or a rollout: its turn has come.
)

func (k EventKind) String() string {
	names := [...]string{
		Progressed: "running", Returned: "returned", Offline: "undelivered", Lost: "lost", Interrupted: "interrupted",
		Killed: "killed", Skipped: "skipped", Queued: "queued", Dispatched: "running",
	}
	if k < Progressed || int(k) >= len(names) {
		return fmt.Sprint("state ", int(k))
	}
	return names[k]
}

// Final reports whether nothing more can happen to the job on that minion.
func (k EventKind) Final() bool { return k > Progressed && k != Lost && k != Queued && k != Dispatched }

// Event is one thing that happened to a job on one minion.
type Event struct {
	Kind   EventKind `cbor:"1,keyasint"`
	Minion string    `cbor:"2,keyasint"`
	Steps  []Step    `cbor:"3,keyasint,omitempty"`
	Answer Answer    `cbor:"4,keyasint,omitzero"`
	Reason string    `cbor:"5,keyasint,omitempty"` // Why there is no answer.
	Output string    `cbor:"6,keyasint,omitempty"` // What a command has printed since the last event.
}

// Succeeded reports whether the event is a result that is no failure.
func (e Event) Succeeded() bool { return e.Kind == Returned && e.Answer.Retcode == 0 }

// Absence is what stands for an answer that there is not. It starts with Salt's words, which scripts look for.
func Absence(kind EventKind, reason string) string {
	label := map[EventKind]string{
		Offline: "Not connected", Lost: "No response", Interrupted: "Interrupted", Killed: "Killed", Skipped: "Skipped", Queued: "Queued", Dispatched: "Running",
	}[kind]
	text := "Minion did not return. [" + label + "]"
	if reason != "" && reason != NotConnected {
		text += "\n" + reason
	}
	return text
}

// NotConnected is the usual reason of Offline.
const NotConnected = "not connected"
