package trust

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport"
)

// parallelWrites is how many keys are synced to disk at once.
const parallelWrites = 16

// Selection picks the keys that a decision is about.
type Selection struct {
	Match string   `arg:"match,required"` // Names or globs, separated by commas.
	Tags  []string `arg:"tags"`           // If given, only keys that still have one of these tags from key.show.
}

// Accept accepts pending keys, with the trusted facts that they ask for.
type Accept struct {
	Selection
	IncludeRejected bool `arg:"include_rejected"` // Rejected keys too.
	IncludeDenied   bool `arg:"include_denied"`   // Denied keys too, in place of the keys that have their names.
}

// Run answers with a Listing of the keys that it accepted, as they were before.
func (r Accept) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	states := map[keys.State]bool{keys.Pending: true, keys.Rejected: r.IncludeRejected, keys.Denied: r.IncludeDenied}
	return r.decide(ctx, states, func(a *Authority, entry *keys.Entry, chosen []*keys.Key) (err error) {
		if len(chosen) > 1 {
			return errors.New("two keys ask for this name: choose one with --only")
		}
		if chosen[0] == entry.Denied {
			entry.Denied = nil
		}
		entry.Holder, err = a.service.Certify(chosen[0], chosen[0].Requested, keys.ByOperator)
		return err
	})
}

// Reject rejects pending keys. No rule accepts a rejected name until its key is deleted.
type Reject struct {
	Selection
	IncludeAccepted bool `arg:"include_accepted"` // Accepted keys too, whose connections are cut.
	IncludeDenied   bool `arg:"include_denied"`   // Denied keys too.
}

// Run answers with a Listing of the keys that it rejected, as they were before.
func (r Reject) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	states := map[keys.State]bool{keys.Pending: true, keys.Accepted: r.IncludeAccepted, keys.Denied: r.IncludeDenied}
	return r.decide(ctx, states, func(_ *Authority, entry *keys.Entry, chosen []*keys.Key) error {
		rejected := *chosen[0]
		rejected.State, rejected.By, rejected.Certificate = keys.Rejected, keys.ByOperator, nil
		if slices.Contains(chosen, entry.Denied) {
			entry.Denied = nil
		}
		// Rejecting a rival must not unseat the key that has the name.
		if entry.Holder == nil || entry.Holder == chosen[0] {
			entry.Holder = &rejected
		}
		return nil
	})
}

// Delete forgets keys in any state, and cuts their connections.
type Delete struct{ Selection }

// Run answers with a Listing of the keys that it deleted.
func (r Delete) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	states := map[keys.State]bool{keys.Pending: true, keys.Accepted: true, keys.Rejected: true, keys.Denied: true}
	return r.decide(ctx, states, func(_ *Authority, entry *keys.Entry, chosen []*keys.Key) error {
		if slices.Contains(chosen, entry.Holder) {
			entry.Holder = nil
		}
		if slices.Contains(chosen, entry.Denied) {
			entry.Denied = nil
		}
		return nil
	})
}

func setOf(tags []string) map[string]bool {
	set := make(map[string]bool, len(tags))
	for _, tag := range tags {
		set[tag] = true
	}
	return set
}

// decision changes a name's entry, given those of its keys that were selected: one or both.
type decision func(a *Authority, entry *keys.Entry, chosen []*keys.Key) error

func (s Selection) decide(ctx context.Context, states map[keys.State]bool, apply decision) (value.Value, error) {
	tags := setOf(s.Tags)
	passedOver := func(key *keys.Key) bool { return !states[key.State] || s.Tags != nil && !tags[tagOf(key)] }
	return withAuthority(ctx, func(a *Authority) (Listing, error) {
		named := slices.CompactFunc(a.matching(s.Match), func(a, b *keys.Key) bool { return a.ID == b.ID })
		chosen, failures := make([][]*keys.Key, len(named)), make([]error, len(named))
		var writers errgroup.Group
		writers.SetLimit(parallelWrites)
		for i, key := range named {
			writers.Go(func() error {
				failures[i] = a.Keys.Update(key.ID, func(entry *keys.Entry) error {
					if chosen[i] = slices.DeleteFunc(entry.Keys(), passedOver); len(chosen[i]) == 0 {
						return nil
					}
					return apply(a, entry, chosen[i])
				})
				return nil
			})
		}
		_ = writers.Wait()
		var problems []string
		for i, err := range failures {
			if err != nil {
				chosen[i], problems = nil, append(problems, fmt.Sprintf("%s: %v", named[i].ID, err))
			}
		}
		l := a.listing(slices.Concat(chosen...))
		l.Problems, l.Success = problems, problems == nil
		return l, nil
	})
}

// RotateCA gives the CA a new key, which the old one endorses. Minions reconnect and renew
// their certificates by themselves, whenever they are next online.
type RotateCA struct{}

// Run answers with a Listing of the new CA.
func (RotateCA) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (Listing, error) {
		if err := a.service.CA.Rotate(); err != nil {
			return Listing{}, err
		}
		if a.term == nil {
			return a.listing(nil), nil
		}
		err := a.term.Publish()
		for _, id := range a.Keys.Accepted() {
			a.Kick(transport.Minion(id))
		}
		return a.listing(nil), err
	})
}
