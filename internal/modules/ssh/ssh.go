// Package ssh owns the ssh.* functions.
package ssh

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/sshkeys"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[AuthKeys]("ssh.auth_keys"),
		call.Observer[CheckKey]("ssh.check_key"),
		call.Observer[KnownHostEntries]("ssh.get_known_host_entries"),
		call.Observer[RecvKnownHostEntries]("ssh.recv_known_host_entries"),
		call.Observer[HostKeys]("ssh.host_keys"),
		call.Changer[SetAuthKey]("ssh.set_auth_key"),
		call.Changer[RmAuthKey]("ssh.rm_auth_key"),
		call.Changer[SetKnownHost]("ssh.set_known_host"),
		call.Changer[RmKnownHost]("ssh.rm_known_host"),
	}
}

func save(ctx context.Context, w host.Writer, file sshkeys.Savable) error {
	change, err := file.Save(w.Reader)
	if err != nil {
		return err
	}
	return change.Apply(ctx, w)
}

// Grant holds the arguments that describe a line of an authorized_keys file.
type Grant struct {
	User    string   `arg:"user,required"`                         // Whose key it is.
	Key     string   `arg:"key,required"`                          // The key in base64.
	Enc     string   `arg:"enc" default:"ssh-rsa"`                 // Its type, if it does not record its own.
	Comment string   `arg:"comment"`                               // The comment after it.
	Options []string `arg:"options"`                               // sshd's options for it.
	Config  string   `arg:"config" default:".ssh/authorized_keys"` // The file, absolute or from the home folder.
}

// set edits the user's file, without saving it.
func (g Grant) set(ctx context.Context, h host.Reader) (*sshkeys.Authorized, sshkeys.Edit, error) {
	grant, err := sshkeys.ParseGrant(g.Key, sshkeys.Grant{Options: g.Options, Key: sshkeys.Key{Type: g.Enc}, Comment: g.Comment})
	if err != nil {
		return nil, sshkeys.Unchanged, err
	}
	file, err := sshkeys.OpenAuthorized(ctx, h, g.User, g.Config)
	if err != nil {
		return nil, sshkeys.Unchanged, err
	}
	return file, file.Set(grant), nil
}

// Known holds the arguments that name a server in a known_hosts file.
type Known struct {
	User     string `arg:"user"`              // Whose file it is. Without one, it is the system's.
	Hostname string `arg:"hostname,required"` // The server's name or address.
	Config   string `arg:"config"`            // The file: by default .ssh/known_hosts, or /etc/ssh/ssh_known_hosts.
	Port     int    `arg:"port"`              // The server's port, if not 22.
}

func (k Known) server() sshkeys.Server { return sshkeys.Server{Name: k.Hostname, Port: k.Port} }

// AuthKeys maps each key that can log in as a user to its type, comment, options and fingerprint.
type AuthKeys struct {
	User     string `arg:"user,required"`                         // The user.
	Config   string `arg:"config" default:".ssh/authorized_keys"` // The file, absolute or from the home folder.
	HashType string `arg:"fingerprint_hash_type"`                 // The hash of fingerprints; sha256 by default.
}

// Call implements call.Query.
func (f AuthKeys) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all := value.NewMap(0)
	file, err := sshkeys.OpenAuthorized(ctx, s.Host, f.User, f.Config)
	if host.IsAbsent(err) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	for _, g := range file.Grants() {
		fingerprint, err := g.Fingerprint(f.HashType)
		if err != nil {
			return nil, err
		}
		all.Set(g.Data, value.MapOf("enc", g.Type, "comment", g.Comment, "options", value.ListOf(g.Options), "fingerprint", fingerprint))
	}
	return all, nil
}

// CheckKey says what ssh.set_auth_key would do: exists, add or update.
type CheckKey struct{ Grant }

// Call implements call.Query.
func (f CheckKey) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, edit, err := f.set(ctx, s.Host)
	return [...]string{"exists", "add", "update"}[edit], err
}

// SetAuthKey lets a key log in as a user. It gives no change, new or replace.
type SetAuthKey struct{ Grant }

// Run implements call.Action.
func (f SetAuthKey) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	file, edit, err := f.set(ctx, w.Reader)
	if edit != sshkeys.Unchanged {
		err = save(ctx, w, file)
	}
	return [...]string{"no change", "new", "replace"}[edit], err
}

// RmAuthKey keeps a key from logging in as a user.
type RmAuthKey struct {
	User   string `arg:"user,required"`                         // The user.
	Key    string `arg:"key,required"`                          // The key in base64.
	Config string `arg:"config" default:".ssh/authorized_keys"` // The file, absolute or from the home folder.
}

// Run implements call.Action.
func (f RmAuthKey) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	file, err := sshkeys.OpenAuthorized(ctx, w.Reader, f.User, f.Config)
	if err != nil || !file.Remove(f.Key) {
		return "Key not present", err
	}
	return "Key removed", save(ctx, w, file)
}

// KnownHostEntries lists the known keys of a server, or gives None.
type KnownHostEntries struct {
	Known
	HashType string `arg:"fingerprint_hash_type"` // The hash of fingerprints; sha256 by default.
}

// Call implements call.Query.
func (f KnownHostEntries) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	file, err := sshkeys.OpenKnown(ctx, s.Host, f.User, f.Config)
	if err != nil {
		return nil, err
	}
	return sshkeys.Describe(file.Find(f.server()), f.HashType)
}

// RecvKnownHostEntries asks a server for its keys.
type RecvKnownHostEntries struct {
	Hostname string `arg:"hostname,required"`               // The server's name or address.
	Enc      string `arg:"enc"`                             // The type of key to ask for.
	Port     int    `arg:"port"`                            // The server's port, if not 22.
	Hashed   bool   `arg:"hash_known_hosts" default:"true"` // Give the server's name as a hash.
	Timeout  int    `arg:"timeout" default:"5"`             // Seconds to wait.
	HashType string `arg:"fingerprint_hash_type"`           // The hash of fingerprints; sha256 by default.
}

// Call implements call.Query.
func (f RecvKnownHostEntries) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	keys, err := sshkeys.Scan(ctx, s.Host, sshkeys.Server{Name: f.Hostname, Port: f.Port}, f.Enc, f.Timeout)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(keys) && f.Hashed; i++ {
		keys[i] = keys[i].Hashed()
	}
	return sshkeys.Describe(keys, f.HashType)
}

// SetKnownHost puts a server's key in a known_hosts file.
type SetKnownHost struct {
	Known
	sshkeys.Pin
}

// Run implements call.Action.
func (f SetKnownHost) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	file, err := sshkeys.OpenKnown(ctx, w.Reader, f.User, f.Config)
	if err != nil {
		return nil, err
	}
	changes, err := file.Set(ctx, w.Reader, f.server(), f.Pin)
	if err != nil || changes.Len() == 0 {
		return value.MapOf("status", "exists"), err
	}
	changes.Set("status", "updated")
	return changes, save(ctx, w, file)
}

// RmKnownHost takes a server's keys out of a known_hosts file.
type RmKnownHost struct{ Known }

// Run implements call.Action.
func (f RmKnownHost) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	file, err := sshkeys.OpenKnown(ctx, w.Reader, f.User, f.Config)
	if err == nil && len(file.Find(f.server())) > 0 {
		file.Remove(f.server(), "")
		err = save(ctx, w, file)
	}
	return value.MapOf("status", "removed"), err
}

// HostKeys maps names such as ed25519.pub to this host's public keys. Unlike Salt's, it never gives the private ones.
type HostKeys struct {
	Folder  string `arg:"keydir" default:"/etc/ssh"` // Where the keys are.
	Private bool   `arg:"private"`                   // Must be False.
	Certs   bool   `arg:"certs" default:"true"`      // Include certificates.
}

// Call implements call.Query.
func (f HostKeys) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	if f.Private {
		return nil, errors.New("private host keys are not handed out")
	}
	entries, err := files.ReadDir(s.Host, f.Folder)
	all := value.NewMap(0)
	for _, e := range entries {
		name, isKey := strings.CutPrefix(e.Name, "ssh_host_")
		if !isKey || !strings.HasSuffix(name, ".pub") || !f.Certs && strings.HasSuffix(name, "-cert.pub") {
			continue
		}
		text, err := files.Read(s.Host, filepath.Join(f.Folder, e.Name))
		if err != nil {
			return nil, err
		}
		all.Set(strings.Replace(name, "_key", "", 1), strings.TrimSpace(string(text)))
	}
	return all, err
}
