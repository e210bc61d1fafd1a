package peers

import (
	"slices"
	"sync"
	"time"
)

// sighting is when a master learnt of a claim. Its maker's lease is counted from before that.
type sighting struct {
	claim claim
	at    time.Time
}

// keptSightings is more claims than a leader can make in the life of its last stored one.
const keptSightings = 4 * int(leaseLife/renewInterval)

// sightings are the claims that were overheard last. While JetStream has no leader, the newest are not stored.
type sightings struct {
	mu     sync.Mutex
	recent []sighting
}

func (s *sightings) add(c claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append(s.recent[max(0, len(s.recent)+1-keptSightings):], sighting{c, time.Now()})
}

// newest is zero if there is none.
func (s *sightings) newest() sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.recent) == 0 {
		return sighting{}
	}
	return s.recent[len(s.recent)-1]
}

func (s *sightings) find(c claim) (sighting, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.recent, func(heard sighting) bool { return heard.claim == c })
	if at < 0 {
		return sighting{}, false
	}
	return s.recent[at], true
}
