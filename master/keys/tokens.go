package keys

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

// Token is the master's record of a join token. The secret itself is not kept.
type Token struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`
	Uses    int       `json:"uses"`
	Match   string    `json:"match"` // A glob of the names that it admits.
	Facts   pki.Facts `json:"facts,omitempty"`
	Used    int       `json:"-"` // Counted from the records of its uses.
}

// ID names the token to operators. The letter keeps it from being read as a number.
func (t Token) ID() string { return "t" + t.Hash[:min(11, len(t.Hash))] }

func (t Token) live() bool { return time.Now().Before(t.Expires) && t.Used < t.Uses }

// use records that a token admitted a key. Each is a record of its own, so that a whole fleet
// can redeem one token in parallel.
type use struct {
	Token string `json:"token"`
	Key   string `json:"key"`
}

// Tokens holds the join tokens.
type Tokens struct {
	folder folder[Token]
	mu     sync.Mutex
	byHash map[string]Token
	used   map[use]bool
}

// OpenTokens loads the tokens, and removes those that are of no more use.
func OpenTokens(store records.Store) (*Tokens, error) {
	t := &Tokens{folder: folder[Token]{store, records.Tokens}, byHash: map[string]Token{}, used: map[use]bool{}}
	err := t.folder.load(func(token *Token) error {
		err := t.usesOf(token.Hash).load(func(u *use) error {
			t.used[*u] = true
			token.Used++
			return nil
		})
		t.byHash[token.Hash] = *token
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, t.removeIf(func(token Token) bool { return !token.live() })
}

func (t *Tokens) usesOf(hash string) folder[use] {
	return folder[use]{t.folder.store, records.Tokens + "/" + transport.EncodeID(hash) + ".uses"}
}

func (t *Tokens) removeIf(unwanted func(Token) bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for hash, token := range t.byHash {
		if !unwanted(token) {
			continue
		}
		// The token goes first: without the records of its uses it would be as good as new.
		if err := t.folder.put(hash, nil); err != nil {
			return err
		}
		delete(t.byHash, hash)
		maps.DeleteFunc(t.used, func(u use, _ bool) bool { return u.Token == hash })
		if err := t.folder.store.Remove(t.usesOf(hash).name); err != nil {
			return err
		}
	}
	return nil
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create stores a token and returns its secret. It also clears away those that have expired.
func (t *Tokens) Create(token Token) (string, error) {
	if err := t.removeIf(func(old Token) bool { return time.Since(old.Expires) > time.Minute }); err != nil {
		return "", err
	}
	secret := strings.ToLower(rand.Text())
	token.Hash = hashOf(secret)
	if err := t.folder.put(token.Hash, &token); err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[token.Hash] = token
	return secret, nil
}

// Redeem spends one use of a token on a key, or says why the token does not admit it.
// It admits a key only once, so that it never lets a deleted one back in.
func (t *Tokens) Redeem(secret, id string, key pki.Fingerprint) (Token, error) {
	u := use{hashOf(secret), hex.EncodeToString(key[:])}
	token, err := t.spend(u, id)
	if err != nil {
		return Token{}, err
	}
	return token, t.usesOf(u.Token).put(u.Key, &u)
}

func (t *Tokens) spend(u use, id string) (Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	token := t.byHash[u.Token]
	switch {
	case !token.live():
		return Token{}, errors.New("the join token has expired, is used up or was revoked")
	case !glob.Match(token.Match, id):
		return Token{}, fmt.Errorf("the join token is for names that match %s", token.Match)
	case t.used[u]:
		return Token{}, errors.New("the join token has admitted this key before")
	}
	token.Used++
	t.byHash[u.Token], t.used[u] = token, true
	return token, nil
}

// Live lists the tokens that can be used, soonest to expire first.
func (t *Tokens) Live() []Token {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := slices.SortedFunc(maps.Values(t.byHash), func(a, b Token) int { return a.Expires.Compare(b.Expires) })
	return slices.DeleteFunc(all, func(token Token) bool { return !token.live() })
}

// Revoke removes the token with an ID.
func (t *Tokens) Revoke(id string) error {
	named := func(token Token) bool { return token.ID() == id }
	if !slices.ContainsFunc(t.Live(), named) {
		return fmt.Errorf("there is no join token %q", id)
	}
	return t.removeIf(named)
}
