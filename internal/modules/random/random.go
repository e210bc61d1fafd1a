// Package random holds the functions that make passwords and pick numbers.
package random

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"unicode"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

const maxLength = 1 << 20

// Functions lists random.*.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Text]("random.get_str"), call.Observer[Integer]("random.rand_int"), call.Pure[Seed]("random.seed"),
		call.Observer[ShadowHash]("random.shadow_hash"), call.Pure[Hash]("random.hash"), call.Pure[Encode]("random.str_encode"),
	}
}

func below(limit int) (int, error) {
	n, err := rand.Int(rand.Reader, big.NewInt(int64(limit)))
	if err != nil {
		return 0, err
	}
	return int(n.Int64()), nil
}

// Text returns a random text that is fit for a password.
type Text struct {
	Length      int    `arg:"length" default:"20"`        // How many characters.
	Chars       string `arg:"chars"`                      // The characters to pick from, in place of those below.
	Lowercase   bool   `arg:"lowercase" default:"true"`   // Use a to z.
	Uppercase   bool   `arg:"uppercase" default:"true"`   // Use A to Z.
	Digits      bool   `arg:"digits" default:"true"`      // Use 0 to 9.
	Punctuation bool   `arg:"punctuation" default:"true"` // Use ASCII's punctuation.
	Whitespace  bool   `arg:"whitespace"`                 // Use spaces, tabs and line breaks.
	Printable   bool   `arg:"printable"`                  // Use all of these.
}

func (f Text) Call(context.Context, *call.Scope) (value.Value, error) {
	alphabet := []rune(f.Chars)
	for c := rune(0); c < 0x7f && f.Chars == ""; c++ {
		if f.allows(c) {
			alphabet = append(alphabet, c)
		}
	}
	if len(alphabet) == 0 || f.Length < 0 || f.Length > maxLength {
		return nil, fmt.Errorf("want some characters to pick from, and a length from 0 to %d", maxLength)
	}
	text := make([]rune, f.Length)
	for i := range text {
		pick, err := below(len(alphabet))
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[pick]
	}
	return string(text), nil
}

func (f Text) allows(c rune) bool {
	wanted := f.Punctuation
	switch {
	case unicode.IsLower(c):
		wanted = f.Lowercase
	case unicode.IsUpper(c):
		wanted = f.Uppercase
	case unicode.IsDigit(c):
		wanted = f.Digits
	case unicode.IsSpace(c):
		wanted = f.Whitespace
	case unicode.IsControl(c):
		return false
	}
	return wanted || f.Printable
}

// Integer returns a whole number from start to end. A seed gives the number that it gives in Salt.
type Integer struct {
	Start int         `arg:"start" default:"1"` // The least.
	End   int         `arg:"end" default:"10"`  // The greatest.
	Seed  value.Value `arg:"seed"`              // A text or number that makes the answer the same every time.
}

func (f Integer) Call(context.Context, *call.Scope) (value.Value, error) {
	count := f.End - f.Start + 1
	if f.End < f.Start || count <= 0 {
		return nil, errors.New("the range is empty, or too wide")
	}
	if f.Seed != nil {
		return f.Start + python.NewTwister(f.Seed).Below(count), nil
	}
	n, err := below(count)
	return f.Start + n, err
}

// Seed returns a number that is always the same for a host, and the one that Salt gives it: for spreading cron jobs.
type Seed struct {
	Range int         `arg:"range" default:"10"` // The answer is from 0 to one less than this.
	Hash  value.Value `arg:"hash"`               // What to derive it from; the id grain if not given.
}

func (f Seed) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if f.Hash == nil {
		f.Hash = s.Grains.Text("id")
	}
	return Integer{End: f.Range - 1, Seed: f.Hash}.Call(ctx, s)
}

// ShadowHash returns a password's hash for the shadow file.
type ShadowHash struct {
	Salt      string `arg:"crypt_salt"`                 // A random one if not given.
	Password  string `arg:"password,secret"`            // A random one if not given.
	Algorithm string `arg:"algorithm" default:"sha512"` // sha512, sha256, md5 or blowfish.
}

func (f ShadowHash) Call(context.Context, *call.Scope) (value.Value, error) {
	return accounts.HashPassword(cmp.Or(f.Password, rand.Text()), f.Algorithm, f.Salt)
}

// Hash returns a text's digest, in hexadecimal.
type Hash struct {
	Value     value.Value `arg:"value,required"`             // The text.
	Algorithm string      `arg:"algorithm" default:"sha512"` // Such as md5 or sha256.
}

func (f Hash) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	result, err := s.Invoke(ctx, call.Request{Function: "hashutil.digest", Args: []value.Value{f.Value, f.Algorithm}})
	return result.Value, err
}

// Encode returns a text in base64.
type Encode struct {
	Value   string `arg:"value,required"`                            // The text.
	Encoder string `arg:"encoder" default:"base64" choices:"base64"` // The encoding.
}

func (f Encode) Call(context.Context, *call.Scope) (value.Value, error) {
	return base64.StdEncoding.EncodeToString([]byte(f.Value)), nil
}
