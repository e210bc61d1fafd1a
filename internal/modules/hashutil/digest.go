// Package hashutil holds the hashutil.* functions: digests, signatures and base64.
package hashutil

import (
	"context"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // GitHub's older signatures use it.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Digest]("hashutil.digest"),
		call.Observer[DigestFile]("hashutil.digest_file"),
		call.Pure[MD5]("hashutil.md5_digest"),
		call.Pure[SHA256]("hashutil.sha256_digest"),
		call.Pure[SHA512]("hashutil.sha512_digest"),
		call.Pure[HMACCompute]("hashutil.hmac_compute"),
		call.Pure[HMACSignature]("hashutil.hmac_signature"),
		call.Pure[GitHubSignature]("hashutil.github_signature"),
		call.Pure[Encode]("hashutil.base64_b64encode"),
		call.Pure[Decode]("hashutil.base64_b64decode"),
		call.Pure[EncodeLines]("hashutil.base64_encodestring"),
		call.Pure[Decode]("hashutil.base64_decodestring"),
		call.Observer[EncodeFile]("hashutil.base64_encodefile"),
		call.Changer[DecodeFile]("hashutil.base64_decodefile"),
	}
}

// Input is what a function here works on.
type Input struct {
	Text string `arg:"instr,required,secret"` // Text or bytes.
}

func digest(ctx context.Context, algorithm string, content files.Content) (value.Value, error) {
	sum, err := source.HashOf(ctx, algorithm, content)
	return sum.Digest, err
}

// Digest returns the digest of some text, in hexadecimal.
type Digest struct {
	Input
	Checksum string `arg:"checksum" default:"md5"` // md5, sha1, sha224, sha256, sha384 or sha512.
}

// Call implements call.Query.
func (f Digest) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return digest(ctx, f.Checksum, files.Text(f.Text))
}

// DigestFile returns the digest of a file, in hexadecimal.
type DigestFile struct {
	Path     string `arg:"infile,required"`        // The file.
	Checksum string `arg:"checksum" default:"md5"` // md5, sha1, sha224, sha256, sha384 or sha512.
}

// Call implements call.Query.
func (f DigestFile) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	content, _, err := files.Open(s.Host, f.Path)
	if err != nil {
		return nil, err
	}
	return digest(ctx, f.Checksum, content)
}

// MD5 returns the MD5 digest of some text, in hexadecimal.
type MD5 struct{ Input }

// Call implements call.Query.
func (f MD5) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return digest(ctx, "md5", files.Text(f.Text))
}

// SHA256 returns the SHA-256 digest of some text, in hexadecimal.
type SHA256 struct{ Input }

// Call implements call.Query.
func (f SHA256) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return digest(ctx, "sha256", files.Text(f.Text))
}

// SHA512 returns the SHA-512 digest of some text, in hexadecimal.
type SHA512 struct{ Input }

// Call implements call.Query.
func (f SHA512) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return digest(ctx, "sha512", files.Text(f.Text))
}

// Message is text and the key that signs it.
type Message struct {
	Text   string `arg:"string,required"`               // The text that is signed.
	Secret string `arg:"shared_secret,required,secret"` // The key.
}

func (m Message) sign(algorithm func() hash.Hash) []byte {
	mac := hmac.New(algorithm, []byte(m.Secret))
	mac.Write([]byte(m.Text))
	return mac.Sum(nil)
}

// HMACCompute returns the HMAC-SHA256 of some text, in hexadecimal.
type HMACCompute struct{ Message }

// Call implements call.Query.
func (f HMACCompute) Call(context.Context, *call.Scope) (value.Value, error) {
	return hex.EncodeToString(f.sign(sha256.New)), nil
}

// HMACSignature says whether an HMAC-SHA256 signature is right.
type HMACSignature struct {
	Message
	Challenge string `arg:"challenge_hmac,required"` // The signature, in base64.
}

// Call implements call.Query.
func (f HMACSignature) Call(context.Context, *call.Scope) (value.Value, error) {
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, f.sign(sha256.New)), []byte(f.Challenge)), nil
}

// GitHubSignature says whether the signature of a GitHub webhook is right.
type GitHubSignature struct {
	Message
	Challenge string `arg:"challenge_hmac,required"` // The header's value: sha256=... or sha1=...
}

// Call implements call.Query.
func (f GitHubSignature) Call(context.Context, *call.Scope) (value.Value, error) {
	name, signature, _ := strings.Cut(f.Challenge, "=")
	algorithm, ok := map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New}[name]
	if !ok {
		return nil, fmt.Errorf("a signature starts with sha256= or sha1=, not %q", name)
	}
	return hmac.Equal(hex.AppendEncode(nil, f.sign(algorithm)), []byte(signature)), nil
}
