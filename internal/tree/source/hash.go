package source

import (
	"context"
	"crypto/md5"  //nolint:gosec // Publishers still give these digests.
	"crypto/sha1" //nolint:gosec // As above.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/host/files"
)

// Hash is a digest in lower-case hexadecimal, and the algorithm that made it.
type Hash struct{ Type, Digest string }

type algorithm struct {
	name   string
	digits int
	start  func() hash.Hash
}

func algorithms() []algorithm {
	return []algorithm{
		{"md5", 32, md5.New}, {"sha1", 40, sha1.New}, {"sha224", 56, sha256.New224},
		{"sha256", 64, sha256.New}, {"sha384", 96, sha512.New384}, {"sha512", 128, sha512.New},
	}
}

// HashOf hashes content with the named algorithm.
func HashOf(ctx context.Context, name string, content files.Content) (Hash, error) {
	if name == "sha256" {
		sum, err := content.Sum(ctx)
		return Hash{name, hex.EncodeToString(sum[:])}, err
	}
	for _, a := range algorithms() {
		if a.name == name {
			digest := a.start()
			err := content.CopyTo(ctx, digest)
			return Hash{name, hex.EncodeToString(digest.Sum(nil))}, err
		}
	}
	return Hash{}, fmt.Errorf("there is no hash type %q: use md5, sha1, sha224, sha256, sha384 or sha512", name)
}

// ParseHash reads a digest, whose length tells its type, or type=digest.
func ParseHash(text string) (Hash, bool) {
	text = strings.ToLower(text)
	name, digest, named := strings.Cut(text, "=")
	if !named {
		digest = text
	}
	digest = strings.TrimSpace(digest)
	if strings.Trim(digest, "0123456789abcdef") != "" {
		return Hash{}, false
	}
	for _, a := range algorithms() {
		if len(digest) == a.digits && (!named || strings.TrimSpace(name) == a.name) {
			return Hash{a.name, digest}, true
		}
	}
	return Hash{}, false
}

// WantedHash returns the hash that the source must have, or nil if there is none to check.
func (f *File) WantedHash(ctx context.Context) (*Hash, error) {
	spec := f.spec
	if f.hash != nil || spec.Hash == "" || spec.SkipVerify || f.tree != nil && !spec.CheckTree {
		return f.hash, nil
	}
	if h, ok := ParseHash(spec.Hash); ok {
		f.hash = &h
		return f.hash, nil
	}
	if !strings.Contains(spec.Hash, "://") && !filepath.IsAbs(spec.Hash) {
		return nil, fmt.Errorf("source_hash %q is not a digest, type=digest, or the URL or path of a file of digests", spec.Hash)
	}
	content, err := Fetch(ctx, f.scope, Spec{Source: spec.Hash, SkipVerify: true, Insecure: spec.Insecure, Discard: true})
	if err != nil {
		return nil, fmt.Errorf("source_hash: %w", err)
	}
	listing, err := content.Read(ctx)
	if err != nil {
		return nil, fmt.Errorf("source_hash: %w", err)
	}
	// The source's name goes before the target's: a list of a release's files can hold both.
	h, ok := pickHash(string(listing), spec.HashName, path.Base(f.Name()), filepath.Base(spec.Target))
	if !ok {
		return nil, fmt.Errorf("the file that source_hash names has no digest for %s", f)
	}
	f.hash = &h
	return f.hash, nil
}

// pickHash finds, in a list as sha256sum or BSD's sha256 writes it, the digest for the first
// of names that is there, or else the first digest.
func pickHash(listing string, names ...string) (best Hash, found bool) {
	bestRank := len(names) + 1
	for line := range strings.Lines(listing) {
		h, ok := firstDigest(line)
		if !ok {
			continue
		}
		rank := slices.IndexFunc(names, func(name string) bool { return name != "" && name != "." && mentions(line, name) })
		if rank < 0 {
			rank = len(names)
		}
		if rank < bestRank {
			best, found, bestRank = h, true, rank
		}
	}
	return best, found
}

func firstDigest(line string) (Hash, bool) {
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if h, ok := ParseHash(word); ok {
			return h, true
		}
	}
	return Hash{}, false
}

func mentions(line, name string) bool {
	line = strings.TrimSpace(line)
	if before, ok := strings.CutSuffix(line, name); ok && strings.TrimRight(before, " \t*/\\") != before {
		return true
	}
	after, ok := strings.CutPrefix(line, name)
	return ok && strings.TrimLeft(after, " \t") != after || strings.Contains(line, "("+name+")")
}
