// Package secret holds the functions that open encrypted values.
package secret

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/secret/seal"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the secret functions. A sealed text has one plain text, so they count as pure.
func Functions() []call.Function {
	return []call.Function{call.Pure[Decrypt]("secret.decrypt"), call.Pure[DecryptGPG]("secret.decrypt_gpg")}
}

// Decrypt opens what `natron secret encrypt` printed, with the age key of the machine that runs it.
// The !encrypted tag calls it.
type Decrypt struct {
	Sealed string `arg:"sealed,required"` // Base64, or age's armour.
}

// Call implements call.Query.
func (f Decrypt) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	keys, err := seal.ReadKeys(s.Config.AgeKeyPath())
	if err != nil {
		return nil, err
	}
	plain, err := keys.Decrypt(f.Sealed)
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt the value with %s: %w", s.Config.AgeKeyPath(), err)
	}
	memo.Of[seal.Opened](s.Memo).Add(f.Sealed)
	return opened(s, string(plain)), nil
}

// DecryptGPG replaces each PGP message in a text with what it holds. The gpg renderer calls it.
type DecryptGPG struct {
	Text string `arg:"text,required"` // Text with armoured messages in it.
}

// Call implements call.Query.
func (f DecryptGPG) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	home := cmp.Or(s.Config.GPGKeyDir, filepath.Join(s.Config.Dir, "gpgkeys"))
	var out strings.Builder
	for rest := f.Text; ; {
		before, message, after, found := seal.CutGPG(rest)
		if !found {
			// Salt drops the line break that a block scalar leaves after the last message.
			if strings.TrimSpace(rest) != "" {
				out.WriteString(rest)
			}
			return opened(s, out.String()), nil
		}
		plain, err := seal.DecryptGPG(ctx, s.Host, home, message)
		if err != nil {
			return nil, fmt.Errorf("cannot decrypt the value with the keys in %s: %w", home, err)
		}
		memo.Of[seal.Opened](s.Memo).Add(message)
		s.Secrets.Add(plain, secret.Marked)
		out.WriteString(before + plain)
		rest = after
	}
}

func opened(s *call.Scope, plain string) value.Value {
	s.Secrets.Add(plain, secret.Marked)
	if utf8.ValidString(plain) {
		return plain
	}
	return value.Bytes(plain)
}
