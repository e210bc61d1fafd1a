package history

import (
	"context"
	"maps"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/transport/wire"
)

// State is what the entries add up to. A checkpoint stores it, so that a start reads only the entries
// since, and so that a job that has not ended outlives the limits of the history.
type State struct {
	Version  int                  `cbor:"1,keyasint"`
	Position uint64               `cbor:"2,keyasint"` // Every entry up to here is in it.
	LastID   string               `cbor:"3,keyasint"`
	Open     map[string]*Progress `cbor:"4,keyasint"` // The jobs that lack a final event on some minion.
	LastRuns map[string]Run       `cbor:"5,keyasint"` // By minion.
}

// Progress is how far a job has come.
type Progress struct {
	Job       *Job                `cbor:"1,keyasint"`
	Standings map[string]Standing `cbor:"2,keyasint"` // Of the minions that have had an event.
	Ended     int                 `cbor:"3,keyasint"` // How many of those are final.
	Cancelled bool                `cbor:"4,keyasint,omitempty"`
}

// Standing is a minion's latest event, without its text.
type Standing struct {
	Kind      wire.EventKind `cbor:"1,keyasint"`
	Succeeded bool           `cbor:"2,keyasint,omitempty"`
	Spool     string         `cbor:"3,keyasint,omitempty"`
}

// Run is the end of a state run on one minion.
type Run struct {
	Job       string         `cbor:"1,keyasint"`
	At        int64          `cbor:"2,keyasint"` // Unix milliseconds.
	Kind      wire.EventKind `cbor:"3,keyasint"`
	Succeeded bool           `cbor:"4,keyasint,omitempty"`
	States    wire.Tally     `cbor:"5,keyasint"`
	Function  string         `cbor:"6,keyasint"`
}

// Apply takes in an entry. To do so twice changes nothing.
func (s *State) Apply(entry Entry) {
	if entry.Start != nil && s.Open[entry.ID] == nil {
		s.Open[entry.ID], s.LastID = &Progress{Job: entry.Start, Standings: make(map[string]Standing, len(entry.Start.Minions))}, max(s.LastID, entry.ID)
	}
	p, event := s.Open[entry.ID], entry.Event
	if p == nil {
		return
	}
	if p.Cancelled = p.Cancelled || entry.Cancelled; event.Kind == 0 || p.Standings[event.Minion].Kind.Final() {
		return
	}
	p.Standings[event.Minion] = Standing{event.Kind, event.Succeeded(), entry.Spool}
	if !event.Kind.Final() {
		return
	}
	if p.Ended++; p.Ended == len(p.Job.Minions) {
		delete(s.Open, entry.ID)
	}
	ran := event.Kind != wire.Offline && event.Kind != wire.Skipped
	if ran && call.IsStateRun(p.Job.Asked.Call.Function) && entry.At >= s.LastRuns[event.Minion].At {
		s.LastRuns[event.Minion] = Run{entry.ID, entry.At, event.Kind, event.Succeeded(), event.Answer.States, p.Job.Asked.Call.Function}
	}
}

// Clone returns a copy that later entries leave alone.
func (p *Progress) Clone() *Progress {
	copied := *p
	copied.Standings = maps.Clone(p.Standings)
	return &copied
}

// Recover returns the state as of the last entry that was stored.
func (s *Store) Recover(ctx context.Context) (*State, error) {
	state := State{Version: formatVersion, Open: map[string]*Progress{}, LastRuns: map[string]Run{}}
	for data, err := range s.checkpoints.Read(ctx, "*", 0) {
		if err == nil {
			state, err = decode[State](data)
		}
		if err != nil {
			return nil, err
		}
	}
	for entry, err := range s.read(ctx, ">", state.Position) {
		if err != nil {
			return nil, err
		}
		state.Apply(entry)
	}
	return &state, nil
}

// Since calls visit for each start and each result after a position, if its job is still kept.
func (s *Store) Since(ctx context.Context, position uint64, visit func(*Job, Entry)) error {
	jobs := map[string]*Job{}
	for entry, err := range s.read(ctx, ">", position) {
		if err != nil {
			return err
		} else if entry.Start == nil && entry.Event.Kind != wire.Returned {
			continue
		}
		job, sought := jobs[entry.ID]
		if !sought {
			if job = entry.Start; job == nil {
				job, err = s.find(ctx, entry.ID)
			}
			if jobs[entry.ID] = job; err != nil {
				return err
			}
		}
		if job != nil {
			visit(job, entry)
		}
	}
	return nil
}

// Position is that of the last entry whose done has returned.
func (s *Store) Position() uint64 { return s.entries.Settled() }

// Pressed reports whether the size limit could soon reach entries that no checkpoint has.
func (s *Store) Pressed() bool { return s.limits.Bytes > 0 && s.unsaved.Load() > s.limits.Bytes/4 }

// Checkpoint stores an encoded State.
func (s *Store) Checkpoint(state []byte) error {
	s.unsaved.Store(0)
	return s.checkpoints.Replace("state", state)
}
