package events

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	maxTag       = 1024
	burstSeconds = 10
	// unitBytes of an event's data count as one more event.
	unitBytes = 16 << 10
	// A minion that goes on sending loses its connection at each so many refusals.
	refusalsToCut = 5000
	// warnEvery spaces the warnings about one minion's flood.
	warnEvery = time.Minute
)

// Intake takes minions' events.
type Intake struct {
	Bus  *Bus
	Rate int // Events a second from one minion.
	Log  *slog.Logger
	Cut  func(minion string) // Closes a minion's connections.
	// Ran hears of each job that a minion started by itself.
	Ran func(job, minion, function string, succeeded bool, states wire.Tally)

	senders sync.Map // A minion's id to its *sender.
}

type sender struct {
	allowance *rate.Limiter

	mu      sync.Mutex
	recent  [32]uint64 // The nonces of its last events.
	taken   int
	refused int
	warned  time.Time
}

// Forget drops what is kept of a minion.
func (in *Intake) Forget(minion string) { in.senders.Delete(minion) }

// Take publishes an event. The minion's name comes from its certificate, and is the event's id whatever its data says.
func (in *Intake) Take(minion string, sent wire.Sent) error {
	if fresh, err := in.admit(minion, sent); !fresh {
		return err
	}
	if len(sent.Data) > in.Bus.maxSize {
		return fmt.Errorf("the event has %d bytes of data, and max_event_size is %d", len(sent.Data), in.Bus.maxSize)
	}
	data, err := sent.Data.Map()
	if err != nil {
		return err
	}
	if err := CheckText(sent.Tag); err != nil {
		return err
	}
	origin := originOf(minion, sent, "")
	wrapped := func(tag string) func() *value.Map {
		return func() *value.Map {
			return value.MapOf("id", minion, "tag", tag, "cmd", "_minion_event", "pretag", nil, "data", data)
		}
	}
	switch sent.Kind {
	case wire.Custom:
		if err := checkTag(minion, sent.Tag); err != nil {
			return err
		}
		in.Bus.Publish(sent.Tag, origin, wrapped(sent.Tag))
	case wire.Started:
		for _, tag := range []string{legacyStartTag, "salt/minion/" + minion + "/start"} {
			in.Bus.Publish(tag, originOf(minion, sent, tag), func() *value.Map {
				started := wrapped(tag)()
				started.Set("data", "Minion "+minion+" started at "+time.Now().Format(time.ANSIC))
				if data.Len() > 0 {
					started.Set("grains", data)
				}
				return started
			})
		}
	case wire.Beacon:
		data.Set("id", minion)
		in.Bus.Publish("salt/beacon/"+minion+"/"+sent.Tag, origin, func() *value.Map { return data })
	case wire.Scheduled:
		// The id is the master's choice, so this cannot pass for the result of an operator's job.
		id := newID()
		data.Update(value.MapOf("cmd", "_return", "id", minion, "jid", id, "schedule", sent.Tag))
		if origin.Function = data.Text("fun"); origin.Function == "" {
			return errors.New("the result names no function")
		}
		in.Ran(id, minion, origin.Function, data.At("success") == true, sent.States)
		in.Bus.Publish(returnTag(id, minion), origin, func() *value.Map { return data })
	default:
		return errors.New("the master does not know this kind of event")
	}
	return nil
}

// originOf takes a part, which tells apart the events that come of one message.
func originOf(minion string, sent wire.Sent, part string) Origin {
	if sent.Nonce == 0 {
		return Origin{Minion: minion}
	}
	return Origin{Minion: minion, Key: fmt.Sprintf("sent %q %d %s", minion, sent.Nonce, part)}
}

// admit reports whether an event is within the minion's allowance, and has not come before.
func (in *Intake) admit(minion string, sent wire.Sent) (fresh bool, err error) {
	kept, ok := in.senders.Load(minion)
	if !ok {
		kept, _ = in.senders.LoadOrStore(minion, &sender{allowance: rate.NewLimiter(rate.Limit(in.Rate), in.Rate*burstSeconds)})
	}
	s, now := kept.(*sender), time.Now()
	s.mu.Lock()
	if s.allowance.AllowN(now, min(1+len(sent.Data)/unitBytes, s.allowance.Burst())) {
		defer s.mu.Unlock()
		if sent.Nonce != 0 && slices.Contains(s.recent[:], sent.Nonce) {
			return false, nil
		}
		s.recent[s.taken%len(s.recent)] = sent.Nonce
		s.taken++
		return true, nil
	}
	s.refused++
	refused, warn := s.refused, now.Sub(s.warned) > warnEvery
	if warn {
		s.warned = now
	}
	s.mu.Unlock()
	if warn {
		in.Log.Warn("a minion is flooding events; those over minion_event_rate are refused", "minion", minion, "refused", refused)
	}
	if refused%refusalsToCut == 0 {
		in.Cut(minion)
	}
	return false, fmt.Errorf("the event is refused: a minion may send %d a second (minion_event_rate)", in.Rate)
}

// CheckText refuses what cannot be a tag, whoever sends it.
func CheckText(tag string) error {
	if len(tag) > maxTag || !utf8.ValidString(tag) || strings.ContainsFunc(tag, unicode.IsControl) {
		return fmt.Errorf("a tag is text of at most %d bytes, with no control characters", maxTag)
	}
	return nil
}

const legacyStartTag = "minion_start"

// checkTag refuses the tags that Salt's master sends, and those that name another minion.
func checkTag(minion, tag string) error {
	parts := append(strings.Split(tag, "/"), "", "")
	switch {
	case tag == "":
		return errors.New("the event has no tag")
	case tag == legacyStartTag:
	case parts[0] != "salt":
		return nil
	case parts[1] == "minion" || parts[1] == "beacon" || parts[1] == "state_result":
		if parts[2] != minion {
			return fmt.Errorf("the tag %q is refused: this minion's own start with salt/%s/%s/", tag, parts[1], minion)
		}
		// A glob's * takes in slashes too, so salt/minion/ME/OTHER/start could pass for another's start.
		if parts[1] != "minion" || !strings.HasSuffix(tag, "/start") {
			return nil
		}
	case !slices.Contains(strings.Fields(`auth key job run runner wheel presence cloud cluster
		fileserver netapi queue reactors ssh stats syndic`), parts[1]):
		return nil
	}
	return fmt.Errorf("the tag %q is refused: only the master sends it", tag)
}
