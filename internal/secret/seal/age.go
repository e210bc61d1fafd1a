// Package seal encrypts values for a repository, and opens them again: with age, and with GnuPG for Salt's gpg renderer.
package seal

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/natron-cm/natron/internal/text/textfile"
)

// Encrypt seals a value to age public keys, as one line of base64.
func Encrypt(plain []byte, publicKeys []string) (string, error) {
	recipients, err := age.ParsePostQuantumRecipients(strings.NewReader(strings.Join(publicKeys, "\n")))
	if err != nil {
		return "", err
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, recipients...)
	if err != nil {
		return "", err
	}
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return base64.StdEncoding.EncodeToString(sealed.Bytes()), err
}

// Keys are the private keys of a key file.
type Keys []age.Identity

// ReadKeys reads a file as age-keygen writes it. It may hold several keys.
func ReadKeys(file string) (Keys, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("no age key: %w", err)
	}
	text, err := textfile.Clean(file, data)
	if err != nil {
		return nil, err
	}
	keys, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return keys, nil
}

// EnsureKeys is ReadKeys, but makes a key if there is no file. It never replaces one.
func EnsureKeys(file string) (Keys, error) {
	if keys, err := ReadKeys(file); !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(out, "# public key: %s\n%s\n", key.Recipient(), key)
	return Keys{key}, errors.Join(err, out.Sync(), out.Close())
}

// Public returns the first key's public half.
func (k Keys) Public() (string, error) {
	key, ok := k[0].(*age.HybridIdentity)
	if !ok {
		return "", errors.New("the first age key is not post-quantum; put one from `age-keygen -pq` above it")
	}
	return key.Recipient().String(), nil
}

// Decrypt opens what Encrypt gave, or what `age --armor` did.
func (k Keys) Decrypt(sealed string) ([]byte, error) {
	in := base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Join(strings.Fields(sealed), "")))
	if strings.HasPrefix(strings.TrimSpace(sealed), armor.Header) {
		in = armor.NewReader(strings.NewReader(sealed))
	}
	plain, err := age.Decrypt(in, k...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
