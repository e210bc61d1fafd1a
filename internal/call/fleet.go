package call

import (
	"context"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Uplink is what a host's job can ask of its master, besides pillar and files.
type Uplink interface {
	// SendEvent sends an event as this host. Its secrets must have been masked.
	SendEvent(ctx context.Context, tag string, data *value.Map) error
	// Publish changes this host's part of the mine.
	Publish(ctx context.Context, change MineChange) error
	// Mine returns, for each function, a map from minions to what they have published and this host may read.
	Mine(ctx context.Context, query MineQuery) (*value.Map, error)
	// Reload has a daemon read what it does by itself from pillar again.
	Reload(ctx context.Context) error
}

// MineChange is applied in the order of its fields.
type MineChange struct {
	Clear  bool
	Delete []string
	Set    []MineEntry
}

// MineEntry is one thing that a host publishes.
type MineEntry struct {
	Name        string
	Data        value.Value
	Readers     string // A target; "" for every minion.
	ReadersKind string
}

// MineQuery asks for what the minions that a target means have published.
type MineQuery struct {
	Target, Kind string
	Functions    []string
}

// Fleet is what an orchestration commands. All that it does is checked as its operator's own.
type Fleet interface {
	// Run returns how a job ended on each minion that its target means.
	Run(ctx context.Context, job FleetJob) ([]End, error)
	// Call calls a runner.
	Call(ctx context.Context, request Request) (Result, error)
	// Await shows done the data of each event whose tag fits a glob, until it returns true.
	Await(ctx context.Context, pattern string, done func(data *value.Map) bool) error
}

// FleetJob is a function to call on minions.
type FleetJob struct {
	Target, Kind string
	Request      Request
	Timeout      time.Duration // The silence after which the master checks on a minion; 0 for its setting.
	Batch        string        // How many run it at once, as N or N%; all if "".
	Subset       int           // If set, only this many run it.
	Failhard     bool          // Whether a batch stops at its first failure.
}

// Aim sets the target from a list of words. Several are names, unless the job has another Kind.
func (j *FleetJob) Aim(words []args.Text) {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = string(word)
	}
	if j.Target = strings.Join(names, ","); len(names) > 1 && j.Kind == "" {
		j.Kind = "list"
	}
}

// End is how a job ended on one minion.
type End struct {
	Minion string
	Result
	Missing string // Why there is no Result, if there is none.
}
