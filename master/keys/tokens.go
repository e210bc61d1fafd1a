package keys

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/glob"
	"github.com/natron-cm/natron/transport/pki"
)

// Token is the master's record of a join token. The secret itself is not kept.
type Token struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`
	Uses    int       `json:"uses"`
	Match   string    `json:"match"` // A glob of the names that it admits.
	Facts   pki.Facts `json:"facts,omitempty"`
	// Redeemed lists the keys that it has admitted, so that it never lets a deleted one back in.
	Redeemed []string `json:"redeemed,omitempty"`
}

// ID names the token to operators. The letter keeps it from being read as a number.
func (t Token) ID() string { return "t" + t.Hash[:min(11, len(t.Hash))] }

func (t Token) live() bool { return time.Now().Before(t.Expires) && len(t.Redeemed) < t.Uses }

// Tokens holds the join tokens that can still be used.
type Tokens struct {
	folder folder[Token]
	mu     sync.Mutex
	byHash map[string]Token
}

// OpenTokens loads the tokens under dir, and removes those that have expired.
func OpenTokens(dir string) (*Tokens, error) {
	t := &Tokens{folder: folder[Token](filepath.Join(dir, "tokens")), byHash: map[string]Token{}}
	return t, t.folder.load(func(token *Token) error {
		if !token.live() {
			return t.folder.remove(token.Hash)
		}
		t.byHash[token.Hash] = *token
		return nil
	})
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create stores a token and returns its secret.
func (t *Tokens) Create(token Token) (string, error) {
	secret := strings.ToLower(rand.Text())
	token.Hash = hashOf(secret)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, old := range t.byHash {
		if !old.live() {
			if err := t.store(old); err != nil {
				return "", err
			}
		}
	}
	return secret, t.store(token)
}

// store saves a token, or removes one that is of no more use.
func (t *Tokens) store(token Token) error {
	if !token.live() {
		delete(t.byHash, token.Hash)
		return t.folder.remove(token.Hash)
	}
	if err := t.folder.put(token.Hash, &token); err != nil {
		return err
	}
	t.byHash[token.Hash] = token
	return nil
}

// Redeem spends one use of a token on a key, or says why the token does not admit it.
func (t *Tokens) Redeem(secret, id string, key pki.Fingerprint) (Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	token, mark := t.byHash[hashOf(secret)], hex.EncodeToString(key[:8])
	switch {
	case !token.live():
		return Token{}, errors.New("the join token has expired, is used up or was revoked")
	case !glob.Match(token.Match, id):
		return Token{}, fmt.Errorf("the join token is for names that match %s", token.Match)
	case slices.Contains(token.Redeemed, mark):
		return Token{}, errors.New("the join token has admitted this key before")
	}
	token.Redeemed = append(token.Redeemed, mark)
	return token, t.store(token)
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
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range t.byHash {
		if token.ID() == id {
			token.Uses = 0
			return t.store(token)
		}
	}
	return fmt.Errorf("there is no join token %q", id)
}
