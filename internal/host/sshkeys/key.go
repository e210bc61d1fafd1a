// Package sshkeys owns OpenSSH's authorized_keys and known_hosts files.
package sshkeys

import (
	"crypto/md5"  //nolint:gosec // Fingerprints are compared with ones that users already hold.
	"crypto/sha1" //nolint:gosec // Likewise.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"strings"
)

// Key is a public key.
type Key struct {
	Type string // Such as ssh-ed25519.
	Data string // In base64.
}

// ParseKey reads a key's base64. The type is the one that the key itself records; enc,
// which may be one of Salt's short names, serves for data that records none.
func ParseKey(data, enc string) (Key, error) {
	raw, err := base64.StdEncoding.DecodeString(data)
	if err != nil || len(raw) == 0 || strings.ContainsAny(data, "\r\n") {
		return Key{}, errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")
	}
	const prefix = 4
	if len(raw) > prefix {
		if size := uint64(binary.BigEndian.Uint32(raw)); size <= uint64(len(raw)-prefix) && isType(string(raw[prefix:prefix+size])) {
			return Key{Type: string(raw[prefix : prefix+size]), Data: data}, nil
		}
	}
	if enc = FullType(enc); !isType(enc) {
		return Key{}, fmt.Errorf("%q is not a type of ssh key", enc)
	}
	return Key{Type: enc, Data: data}, nil
}

// FullType spells out Salt's short names for key types.
func FullType(enc string) string {
	switch enc {
	case "r", "rsa":
		return "ssh-rsa"
	case "d", "dsa", "dss":
		return "ssh-dss"
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256"
	case "ed25519":
		return "ssh-ed25519"
	}
	return enc
}

// parseHostKey is ParseKey, but as Salt does it also takes a placeholder: one word that is no key, which ssh passes over.
func parseHostKey(data, enc string) (Key, error) {
	key, err := ParseKey(data, enc)
	if err != nil && isType(FullType(enc)) && data != "" && !strings.ContainsFunc(data, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return Key{Type: FullType(enc), Data: data}, nil
	}
	return key, err
}

func (k Key) isPlaceholder() bool {
	_, err := base64.StdEncoding.DecodeString(k.Data)
	return err != nil
}

func isType(word string) bool {
	family, _, found := strings.Cut(strings.TrimPrefix(word, "sk-"), "-")
	return found && (family == "ssh" || family == "ecdsa" || family == "rsa") &&
		strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789@.-") == ""
}

func (k Key) digest(hashType string) ([]byte, error) {
	newHash, ok := map[string]func() hash.Hash{
		"": sha256.New, "md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
		"sha384": sha512.New384, "sha512": sha512.New,
	}[strings.ToLower(hashType)]
	if !ok {
		return nil, fmt.Errorf("the fingerprint_hash_type %s is not supported", hashType)
	}
	raw, err := base64.StdEncoding.DecodeString(k.Data)
	sum := newHash()
	sum.Write(raw)
	return sum.Sum(nil), err
}

// Fingerprint gives the key's hash, SHA-256 by default, as Salt writes it: in hex, with colons.
func (k Key) Fingerprint(hashType string) (string, error) {
	digest, err := k.digest(hashType)
	return strings.ReplaceAll(fmt.Sprintf("% x", digest), " ", ":"), err
}

// HasFingerprint takes Salt's form of a fingerprint, and ssh-keygen's: SHA256:base64 or MD5:hex.
func (k Key) HasFingerprint(fingerprint, hashType string) (bool, error) {
	if encoded, ok := strings.CutPrefix(fingerprint, "SHA256:"); ok {
		digest, err := k.digest("sha256")
		return base64.RawStdEncoding.EncodeToString(digest) == strings.TrimRight(encoded, "="), err
	}
	if digits, ok := strings.CutPrefix(fingerprint, "MD5:"); ok {
		fingerprint, hashType = digits, "md5"
	}
	own, err := k.Fingerprint(hashType)
	return strings.EqualFold(own, fingerprint), err
}
