// Package approval owns the difference between the grains that a minion claims and those
// that were approved with its key.
package approval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport/wire"
)

// Change is a top-level grain that a minion has added, changed or removed.
type Change struct {
	Grain             value.Value
	Approved, Claimed *value.Value // Nil where there is no such grain.
}

// Changes is a list of them.
type Changes []Change

// settled reports whether a grain keeps its approved value whatever is claimed.
// The master sets id itself, and the others differ in every process.
func settled(grain value.Value) bool { return grain == "id" || grain == "pid" || grain == "cwd" }

// Approved decodes a key's grains. If they cannot be read, none is approved.
func Approved(key *keys.Key) *value.Map {
	grains, err := wire.Data(key.Grains).Map()
	if err != nil {
		return value.NewMap(0)
	}
	return grains
}

// Diff lists what must change to make the approved grains into the claimed ones.
func Diff(approved, claimed *value.Map) (changes Changes) {
	for grain, now := range claimed.All() {
		if was, had := approved.Get(grain); !had {
			changes = append(changes, Change{grain, nil, &now})
		} else if !value.Equal(was, now) {
			changes = append(changes, Change{grain, &was, &now})
		}
	}
	for grain, was := range approved.All() {
		if !claimed.Has(grain) {
			changes = append(changes, Change{grain, &was, nil})
		}
	}
	return changes.Where(func(c Change) bool { return !settled(c.Grain) })
}

// Where returns the changes that pass a test.
func (changes Changes) Where(keep func(Change) bool) Changes {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !keep(c) })
}

// Apply returns grains with the changes made. It shares its values with both.
func (changes Changes) Apply(grains *value.Map) *value.Map {
	if len(changes) == 0 {
		return grains
	}
	grains = grains.Clone()
	for _, c := range changes {
		if c.Claimed == nil {
			grains.Delete(c.Grain)
		} else {
			grains.Set(c.Grain, *c.Claimed)
		}
	}
	return grains
}

// Show gives a grain's name or value as one line that no text of a minion's can break out of.
func Show(v *value.Value) string {
	if v == nil {
		return "unset"
	}
	return value.Repr(*v)
}

// Amend makes the changes that choose picks to the approved grains of a key, if it is still accepted.
func Amend(store *keys.Store, key *keys.Key, choose func(approved *value.Map) (Changes, error)) error {
	return store.Update(key.ID, func(entry *keys.Entry) error {
		held := entry.Find(key.Fingerprint)
		if held == nil || held.State != keys.Accepted {
			return nil
		}
		approved := Approved(held)
		changes, err := choose(approved)
		if err != nil || len(changes) == 0 {
			return err
		}
		amended := *held
		amended.Grains, err = wire.Pack(changes.Apply(approved))
		entry.Holder = &amended
		return err
	})
}

// Refusal is the error for changes that an operator must approve.
type Refusal struct {
	Minion  string
	Effect  string // What they would do, such as "change its pillar".
	Changes Changes
}

// These bound an error's text: a minion chooses how many grains it has, and how long they are.
const (
	maxNamed = 10
	maxQuote = 200
)

func (r *Refusal) Error() string {
	quote := func(v *value.Value) string {
		text := Show(v)
		if len(text) > maxQuote {
			return strings.ToValidUTF8(text[:maxQuote], "") + "..."
		}
		return text
	}
	var named []string
	for _, c := range r.Changes[:min(len(r.Changes), maxNamed)] {
		named = append(named, fmt.Sprintf("grain %s was %s and is now %s", quote(&c.Grain), quote(c.Approved), quote(c.Claimed)))
	}
	if more := len(r.Changes) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s claims grains that are not approved, and that would %s: %s. If that is right, run `natron key approve %s` on the master",
		r.Minion, r.Effect, strings.Join(named, "; "), shellWord(r.Minion))
}

// shellWord quotes a name for a command that an operator will paste.
func shellWord(name string) string {
	if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789._-") == "" {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
