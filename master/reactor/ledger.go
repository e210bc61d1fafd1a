package reactor

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	ledgerVersion = 1
	// Memory is how long an event is kept. A minion sends one again for 3 minutes at most, and a reaction much later would do harm.
	Memory = 10 * time.Minute
)

// Ledger keeps the events that set something off, so that whichever master leads next neither drops
// nor repeats a reaction. A nil Ledger keeps nothing.
type Ledger struct {
	store records.Store
	left  []note         // By the last master, oldest first.
	past  map[string]int // The Begun of each of those.
	// Started has the causes of the jobs that earlier masters started for the events that they left.
	Started map[string]bool

	mu    sync.Mutex
	known map[string]time.Time // By key.
	swept time.Time
}

type note struct {
	Version int          `cbor:"1,keyasint"`
	At      int64        `cbor:"2,keyasint"` // Unix nanoseconds.
	Event   events.Event `cbor:"3,keyasint"`
	Begun   int          `cbor:"4,keyasint,omitempty"` // How many of its reactions are not to be begun again.
	Done    bool         `cbor:"5,keyasint,omitempty"` // It is kept only in case its minion sends it again.
}

// OpenLedger reads what the last master left.
func OpenLedger(store records.Store, log *slog.Logger) (*Ledger, error) {
	l := &Ledger{store: store, past: map[string]int{}, known: map[string]time.Time{}}
	names, err := store.List(records.Reactions)
	for _, name := range names {
		data, err := store.Read(name)
		if err != nil {
			return nil, err
		}
		n, err := records.Decode[note](data, ledgerVersion)
		if errors.Is(err, records.ErrNewer) {
			return nil, fmt.Errorf("%s: %w", store.Where(name), err)
		} else if err != nil || n.Version != ledgerVersion {
			log.Error("an event of the last master's cannot be read, and sets nothing off", "record", store.Where(name))
		}
		l.known[path.Base(name)] = time.Unix(0, n.At)
		if err == nil && n.Version == ledgerVersion && !n.Done && time.Since(time.Unix(0, n.At)) < Memory {
			l.left, l.past[n.Event.Key] = append(l.left, n), n.Begun
		}
	}
	slices.SortFunc(l.left, func(a, b note) int { return time.Unix(0, a.At).Compare(time.Unix(0, b.At)) })
	return l, err
}

// Unfinished gives the time of the oldest event that the last master left, if it left any.
func (l *Ledger) Unfinished() (oldest time.Time, found bool) {
	if len(l.left) == 0 {
		return oldest, false
	}
	return time.Unix(0, l.left[0].At), true
}

// admit makes an event's key the name of its record, and reports whether it is new.
func (l *Ledger) admit(e *events.Event) bool {
	if e.Key == "" {
		e.Key = rand.Text()
	}
	sum := sha256.Sum256([]byte(e.Key))
	e.Key = hex.EncodeToString(sum[:16])
	l.mu.Lock()
	defer l.mu.Unlock()
	_, had := l.known[e.Key]
	if !had {
		l.known[e.Key] = time.Now()
	}
	return !had
}

func (l *Ledger) write(n note) error {
	l.mu.Lock()
	at, kept := l.known[n.Event.Key]
	l.mu.Unlock()
	if !kept {
		return nil
	}
	n.Version, n.At = ledgerVersion, at.UnixNano()
	data, err := wire.Marshal(n)
	if err != nil {
		return err
	}
	return l.store.Write(records.Reactions+"/"+n.Event.Key, data)
}

// begun is how many of an event's reactions an earlier master began.
func (l *Ledger) begun(e events.Event) int {
	if l == nil {
		return 0
	}
	return l.past[e.Key]
}

// begin is called before a runner, which leaves no other trace: one that is cut short is not called again.
func (l *Ledger) begin(e events.Event, index int) error {
	if l == nil {
		return nil
	}
	return l.write(note{Event: e, Begun: index + 1})
}

func (l *Ledger) finish(e events.Event) error {
	if l == nil {
		return nil
	}
	l.sweep()
	return l.write(note{Event: events.Event{Origin: events.Origin{Key: e.Key}}, Done: true})
}

// sweep now and then removes what is too old to matter.
func (l *Ledger) sweep() {
	var removals sync.WaitGroup
	defer removals.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.swept) < Memory/10 {
		return
	}
	l.swept = time.Now()
	for key, at := range l.known {
		if time.Since(at) > Memory {
			delete(l.known, key)
			removals.Go(func() { _ = l.store.Remove(records.Reactions + "/" + key) }) // Or the next master does.
		}
	}
}
