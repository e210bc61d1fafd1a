package trust

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport/pki"
	"github.com/natron-cm/natron/transport/wire"
)

// Listing is the answer of the runners that show or change keys.
type Listing struct {
	CA   KeyInfo   `json:"ca"`
	Keys []KeyInfo `json:"keys"`
	// Problems says why some keys were not changed.
	Problems []string `json:"problems,omitempty"`
	Success  bool     `json:"success"`
}

// KeyInfo is a key as operators see it.
type KeyInfo struct {
	ID          string            `json:"id,omitempty"`
	State       keys.State        `json:"state,omitempty"`
	By          string            `json:"by,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	PublicKey   []byte            `json:"public_key,omitempty"`
	Submitted   time.Time         `json:"submitted,omitzero"`
	Expires     time.Time         `json:"expires,omitzero"`
	Requested   map[string]string `json:"requested,omitempty"`
	Trusted     map[string]string `json:"trusted,omitempty"`
	Grains      json.RawMessage   `json:"grains,omitempty"`
	Changes     []GrainChange     `json:"changes,omitempty"`
	// Tag stands for this request in this state, so that a decision covers only what was shown.
	Tag string `json:"tag,omitempty"`
}

func tagOf(key *keys.Key) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s %x %d", key.ID, key.State, key.Fingerprint[:], key.Submitted.UnixNano()))
	return hex.EncodeToString(sum[:16])
}

func (a *Authority) describe(key *keys.Key) KeyInfo {
	return KeyInfo{
		ID: key.ID, State: key.State, By: key.By, Fingerprint: key.Fingerprint.String(), PublicKey: key.PublicKey,
		Submitted: key.Submitted, Expires: key.Expires, Requested: a.named(key.Requested), Trusted: a.named(key.Facts), Tag: tagOf(key),
	}
}

func (a *Authority) named(facts pki.Facts) map[string]string {
	named := make(map[string]string, len(facts))
	for oid, text := range facts {
		named[a.service.Names.Name(oid)] = text
	}
	return named
}

func (a *Authority) listing(listed []*keys.Key) Listing {
	ca := a.service.CA.Certificate()
	l := Listing{Keys: make([]KeyInfo, len(listed)), Success: true, CA: KeyInfo{
		Fingerprint: a.service.CA.Fingerprint().String(), PublicKey: ca.RawSubjectPublicKeyInfo, Expires: ca.NotAfter,
	}}
	for i, key := range listed {
		l.Keys[i] = a.describe(key)
	}
	return l
}

// Matches reports whether a name is among some names and globs, which commas separate.
func Matches(match, id string) bool {
	for pattern := range strings.SplitSeq(match, ",") {
		if pattern = strings.TrimSpace(pattern); pattern == id || glob.Match(pattern, id) {
			return true
		}
	}
	return false
}

func (a *Authority) matching(match string) []*keys.Key {
	return slices.DeleteFunc(a.Keys.All(), func(key *keys.Key) bool { return !Matches(match, key.ID) })
}

// Show lists keys with their state, fingerprint, and requested and trusted facts.
type Show struct {
	Match  string `arg:"match" default:"*"` // Names or globs, separated by commas.
	Grains bool   `arg:"grains"`            // Add the grains that came with each key.
	Brief  bool   `arg:"brief"`             // Give only the name of each key that is accepted.
}

// Call answers with a Listing.
func (r Show) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	if r.Brief && r.Grains {
		return nil, errors.New("a brief listing has no grains")
	}
	return withAuthority(ctx, func(a *Authority) (Listing, error) {
		matched := a.matching(r.Match)
		if r.Brief {
			l := a.listing(nil)
			for _, key := range matched {
				info := KeyInfo{ID: key.ID, State: key.State}
				if key.State != keys.Accepted {
					info = a.describe(key)
				}
				l.Keys = append(l.Keys, info)
			}
			return l, nil
		}
		l := a.listing(matched)
		for i, key := range matched {
			if r.Grains {
				l.Keys[i].Grains = grainsJSON(key.Grains)
			}
		}
		return l, nil
	})
}

// grainsJSON does not fail, or one stranger's request could keep every key from being listed.
func grainsJSON(packed wire.Data) json.RawMessage {
	if grains, err := packed.Map(); err == nil {
		if text, err := value.AppendJSON(nil, grains, value.JSONOptions{ASCII: true}); err == nil && json.Valid(text) {
			return text
		}
	}
	return json.RawMessage(`"unreadable"`)
}
