package trust

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/approval"
	"github.com/natron-cm/natron/master/keys"
)

// GrainChange is an approval.Change as operators see it. Each part is quoted, and a missing grain is `unset`.
type GrainChange struct {
	Grain    string `json:"grain"`
	Approved string `json:"approved"`
	Claimed  string `json:"claimed"`
}

// claim compares what a host last reported with some approved grains. The tag in its KeyInfo stands for just these changes.
func (a *Authority) claim(key *keys.Key, approved *value.Map) (KeyInfo, approval.Changes, error) {
	_, report, err := a.Registry.Lookup(key.ID)
	if err != nil {
		return KeyInfo{}, nil, err
	}
	claimed, err := report.Grains()
	if err != nil {
		return KeyInfo{}, nil, err
	}
	info, changes := a.describe(key), approval.Diff(approved, claimed)
	for _, c := range changes {
		info.Changes = append(info.Changes, GrainChange{approval.Show(&c.Grain), approval.Show(c.Approved), approval.Show(c.Claimed)})
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", info.Tag, info.Changes))
	info.Tag = hex.EncodeToString(sum[:16])
	return info, changes, nil
}

// eachAccepted lists the accepted keys for which visit gives changes.
func (a *Authority) eachAccepted(match string, visit func(*keys.Key) (KeyInfo, error)) Listing {
	matched := a.matching(match)
	infos, failures := make([]KeyInfo, len(matched)), make([]error, len(matched))
	var workers errgroup.Group
	workers.SetLimit(parallelWrites)
	for i, key := range matched {
		if key.State == keys.Accepted {
			workers.Go(func() error {
				infos[i], failures[i] = visit(key)
				return nil
			})
		}
	}
	_ = workers.Wait()
	l := a.listing(nil)
	for i, info := range infos {
		if failures[i] != nil {
			l.Problems, l.Success = append(l.Problems, fmt.Sprintf("%s: %v", matched[i].ID, failures[i])), false
		} else if len(info.Changes) > 0 {
			l.Keys = append(l.Keys, info)
		}
	}
	return l
}

// Changes lists the hosts whose grains differ from those that are approved, and how.
type Changes struct {
	Match string `arg:"match" default:"*"` // Names or globs, separated by commas.
}

// Call answers with a Listing.
func (r Changes) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (Listing, error) {
		return a.eachAccepted(r.Match, func(key *keys.Key) (KeyInfo, error) {
			info, _, err := a.claim(key, approval.Approved(key))
			return info, err
		}), nil
	})
}

// Approve approves the grains that hosts now claim, so that their pillar is compiled from them.
type Approve struct {
	Match string   `arg:"match,required"` // Names or globs, separated by commas.
	Tags  []string `arg:"tags"`           // If given, only hosts whose changes still have one of these tags from key.changes.
}

// Run answers with a Listing of what it approved.
func (r Approve) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	tags := setOf(r.Tags)
	return withAuthority(ctx, func(a *Authority) (Listing, error) {
		return a.eachAccepted(r.Match, func(key *keys.Key) (done KeyInfo, err error) {
			err = approval.Amend(a.Keys, key, func(approved *value.Map) (approval.Changes, error) {
				info, changes, err := a.claim(key, approved)
				if err != nil || len(changes) == 0 || r.Tags != nil && !tags[info.Tag] {
					return nil, err
				}
				done = info
				return changes, nil
			})
			if err == nil && done.ID != "" {
				a.service.Log.Info("grains approved", "minion", key.ID, "grains", len(done.Changes))
			}
			return done, err
		}), nil
	})
}
