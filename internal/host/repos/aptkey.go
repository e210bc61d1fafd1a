package repos

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// trustedKey is the file for a key that no signed-by option places, which apt then trusts for every source.
func trustedKey(label string) string { return "/etc/apt/trusted.gpg.d/natron-" + label + ".gpg" }

func keyIDs(given []args.Text) (ids []string, err error) {
	for _, text := range given {
		id := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(string(text), " ", "")), "0X")
		if len(id) < 8 || strings.Trim(id, "0123456789ABCDEF") != "" {
			return nil, fmt.Errorf("keyid %q is not a key's id or fingerprint, in hexadecimal", text)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// setAptKeys adds the key's file to an edit. A key is downloaded only when its source changes or its
// signed-by file is missing, so a run with nothing to do needs no network.
func setAptKeys(ctx context.Context, s *call.Scope, e *Edit, r Repo, want aptSource) error {
	ids, err := keyIDs(r.KeyID)
	switch {
	case err != nil || r.KeyURL == "" && r.KeyText == "" && len(ids) == 0:
		return err
	case r.KeyURL != "" && r.KeyText != "", len(ids) > 0 && r.KeyURL+r.KeyText != "":
		return errors.New(`only one of "key_url", "key_text" and "keyid" may be given`)
	case len(ids) > 0 && r.KeyServer == "":
		return errors.New(`"keyid" needs "keyserver"`)
	case strings.HasPrefix(r.KeyURL, "http:") && !r.InsecureKey:
		return errors.New(`"key_url" is plain http, which "allow_insecure_key" forbids`)
	}
	name := want.option("signed-by")
	missing := path.IsAbs(name) && !files.Exists(s.Host, name)
	if !path.IsAbs(name) {
		name = trustedKey(cmp.Or(strings.Join(ids, "-"), fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimRight(want.uri, "/"))))))
	}
	due := e.Changes != nil || missing
	if len(ids) > 0 {
		if due {
			e.Files = append(e.Files, receiveKeys(name, r.KeyServer, ids))
			e.Changes = cmp.Or(e.Changes, value.MapOf("keyid", strings.Join(ids, ",")))
		}
		return nil
	}
	if remote := r.KeyURL != "" && !strings.HasPrefix(r.KeyURL, "salt:") && !path.IsAbs(r.KeyURL); !due && (remote || !files.Exists(s.Host, name)) {
		return nil
	}
	key, err := r.key(ctx, s)
	if err != nil {
		return err
	}
	if old, _ := files.Read(s.Host, name); string(old) == encodeKey(name, key) {
		return nil
	}
	e.Changes = cmp.Or(e.Changes, value.MapOf("key", name))
	return e.put(s.Host, name, encodeKey(name, key))
}

func (r Repo) key(ctx context.Context, s *call.Scope) ([]byte, error) {
	if r.KeyURL == "" {
		return decodeKey([]byte(r.KeyText))
	}
	content, err := source.Fetch(ctx, s, source.Spec{Source: r.KeyURL, SkipVerify: true, Discard: true})
	if err != nil {
		return nil, err
	}
	data, err := content.Read(ctx)
	if err != nil {
		return nil, err
	}
	return decodeKey(data)
}

const (
	armorBegin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	armorEnd   = "-----END PGP PUBLIC KEY BLOCK-----"
)

// decodeKey gives the packets of public keys, from those or from their armor (RFC 4880, 6.2).
func decodeKey(data []byte) ([]byte, error) {
	packets := data
	if blocks := strings.Split(string(data), armorBegin); len(blocks) > 1 {
		packets = nil
		for _, block := range blocks[1:] {
			block, _, _ = strings.Cut(block, armorEnd)
			var encoded strings.Builder
			for line := range strings.Lines(block) {
				if line = strings.TrimSpace(line); !strings.Contains(line, ":") && !strings.HasPrefix(line, "=") {
					encoded.WriteString(line)
				}
			}
			decoded, err := base64.StdEncoding.DecodeString(encoded.String())
			if err != nil {
				return nil, fmt.Errorf("the repository's key is damaged: %w", err)
			}
			packets = append(packets, decoded...)
		}
	}
	const oldPublicKey, newPublicKey = 0x98, 0xc6 // The old form's last two bits give a length.
	if len(packets) == 0 || packets[0]&^3 != oldPublicKey && packets[0] != newPublicKey {
		return nil, errors.New("the repository's key is not an OpenPGP public key")
	}
	return packets, nil
}

// encodeKey gives the form that apt expects of a file by that name: armor for .asc, and otherwise packets.
func encodeKey(name string, packets []byte) string {
	if path.Ext(name) != ".asc" {
		return string(packets)
	}
	const width = 48
	text := armorBegin + "\n\n"
	for chunk := range slices.Chunk(packets, width) {
		text += base64.StdEncoding.EncodeToString(chunk) + "\n"
	}
	return text + armorEnd + "\n"
}

// receiveKeys has gpg fetch keys, since it checks that they are the ones asked for.
func receiveKeys(name, server string, ids []string) files.Change {
	change := files.Put(name, files.Content{}, files.Attributes{})
	change.Apply = func(ctx context.Context, w host.Writer) error {
		home, err := os.MkdirTemp("", "natron-gpg-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(home) // Its helpers exit when this is gone.
		gpg := argv.Of("gpg", "--batch", "--homedir", home)
		if err := w.Do(ctx, gpg.Add("--keyserver", server, "--recv-keys").Add(ids...).Tool()); err != nil {
			return err
		}
		exported, err := w.Output(ctx, gpg.Add("--armor", "--export").Add(ids...).Tool())
		if err != nil {
			return err
		}
		key, err := decodeKey([]byte(exported))
		var e Edit
		if err = errors.Join(err, e.put(w.Reader, name, encodeKey(name, key))); err != nil {
			return err
		}
		return e.Apply(ctx, w)
	}
	return change
}

func deleteAptKeys(h host.Reader, e *Edit, r Repo) error {
	ids, err := keyIDs(r.KeyID)
	if len(ids) == 0 {
		return err
	}
	e.Changes.Set("keyid", strings.Join(ids, ","))
	e.Files = append(e.Files, files.Remove(trustedKey(strings.Join(ids, "-"))))
	if _, err := h.LookPath("apt-key"); err == nil && files.Exists(h, "/etc/apt/trusted.gpg") { // Where Salt put keys.
		for _, id := range ids {
			e.Commands = append(e.Commands, command.Tool("apt-key", "--keyring", "/etc/apt/trusted.gpg", "del", id))
		}
	}
	return nil
}
