package sshkeys

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // The file format fixes the hash.
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
)

const (
	defaultPort = 22
	hashedMark  = "|1|" // It starts a hashed name.
)

// Server is a host whose keys are to be known.
type Server struct {
	Name string
	Port int // 0 for the usual one.
}

// String gives the name under which ssh looks the server up.
func (s Server) String() string {
	if name := strings.ToLower(s.Name); s.Port == 0 || s.Port == defaultPort {
		return name
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(s.Name), s.Port)
}

// check refuses a name that would be read as an option or as several names.
func (s Server) check() error {
	if conf.CheckWords("host name", s.Name) != nil || strings.ContainsAny(s.Name[:1], "@|") || strings.Contains(s.Name, ",") {
		return fmt.Errorf("%q is not a host name", s.Name)
	}
	return nil
}

// HostKey is a line of a known_hosts file.
type HostKey struct {
	Hosts string // Names between commas, or one hashed name.
	Key
}

// Describe lists keys as Salt does; no keys are None.
func Describe(keys []HostKey, hashType string) (value.Value, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	list := value.NewList()
	for _, k := range keys {
		described := value.MapOf("hostname", k.Hosts, "key", k.Data, "enc", k.Type)
		if !k.isPlaceholder() {
			fingerprint, err := k.Fingerprint(hashType)
			if err != nil {
				return nil, err
			}
			described.Set("fingerprint", fingerprint)
		}
		list.Append(described)
	}
	return list, nil
}

// hostKeyOn passes over the lines that revoke a key or name an authority.
func hostKeyOn(line string) (HostKey, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || strings.ContainsAny(fields[0][:1], "#@") {
		return HostKey{}, false
	}
	key, err := parseHostKey(fields[2], fields[1])
	return HostKey{fields[0], key}, err == nil
}

func hashedName(name string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return hashedMark + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// names reports whether one item of a line's first field is the server's own name.
func (s Server) names(item string) bool {
	if rest, hashed := strings.CutPrefix(item, hashedMark); hashed {
		encoded, _, _ := strings.Cut(rest, "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && hashedName(s.String(), salt) == item
	}
	return strings.EqualFold(item, s.String())
}

// keyOn is hostKeyOn for a line that names the server. It decodes no other's key.
func (s Server) keyOn(line string) (HostKey, bool) {
	hosts := strings.TrimSpace(line)
	if end := strings.IndexFunc(hosts, unicode.IsSpace); end >= 0 {
		hosts = hosts[:end]
	}
	for item := range strings.SplitSeq(hosts, ",") {
		if s.names(item) {
			return hostKeyOn(line)
		}
	}
	return HostKey{}, false
}

// Hashed returns the key under a hash of the server's name, which does not give the name away.
func (k HostKey) Hashed() HostKey {
	salt := make([]byte, sha1.Size)
	_, _ = rand.Read(salt) // It never fails.
	return HostKey{hashedName(k.Hosts, salt), k.Key}
}

// Known is a known_hosts file, to be edited and then saved.
type Known struct {
	file
	Name     string   // As it was asked for.
	unhashed []string // The lines before a given key's name was hashed.
}

// Save returns the change that writes the file. Salt hashes a given key's name with
// ssh-keygen -H, and so leaves the text from before that in a file that ends in .old.
func (k *Known) Save(h host.Reader) (files.Change, error) {
	change, err := k.file.Save(h)
	if err != nil || k.unhashed == nil {
		return change, err
	}
	return files.Sequence(change, files.Put(k.path+".old", textOf(k.unhashed), k.attributes)), nil
}

// OpenKnown reads a user's file, or with no user the system's. config, if set, names another.
func OpenKnown(ctx context.Context, h host.Reader, user, config string) (*Known, error) {
	if user == "" {
		config = cmp.Or(config, "/etc/ssh/ssh_known_hosts")
	}
	config = cmp.Or(config, ".ssh/known_hosts")
	f, err := open(ctx, h, user, config)
	return &Known{file: f, Name: config}, err
}

// Find lists the keys that are under the server's own name, in clear or hashed.
func (k *Known) Find(server Server) []HostKey { return k.find(server, server.String(), hashedMark) }

// find looks at least at the lines that have one of the terms.
func (k *Known) find(server Server, terms ...string) (keys []HostKey) {
	lines := k.edited
	if lines == nil {
		lines = k.having(terms...)
	}
	for _, line := range lines {
		if key, ok := server.keyOn(line); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// hashedLines are the lines of a text that may have a hashed name.
type hashedLines struct {
	split sync.Once
	lines []string
	last  atomic.Int64 // Where a search last ended well. It decides only where the next one starts.
}

// hasPinned reports whether the file as it was read has a key of the server's that the pin allows.
// Each hash has its own salt, so no index can find a name. But states mostly come in the order
// in which they added their lines, so the search goes round the file from the last line found.
func (k *Known) hasPinned(server Server, p Pin) bool {
	allowed := func(line string) bool {
		key, ok := server.keyOn(line)
		if !ok {
			return false
		}
		matching, _ := p.matching([]HostKey{key})
		return len(matching) > 0
	}
	hashed := memo.Of[hashedLines](&k.found.Derived)
	hashed.split.Do(func() {
		hashed.lines = slices.DeleteFunc(linesOf(k.found.Text), func(line string) bool { return !strings.Contains(line, hashedMark) })
	})
	if slices.ContainsFunc(k.having(server.String()), func(line string) bool { return !strings.Contains(line, hashedMark) && allowed(line) }) {
		return true
	}
	start := int(hashed.last.Load())
	for i := range hashed.lines {
		if at := (start + i) % len(hashed.lines); allowed(hashed.lines[at]) {
			hashed.last.Store(int64(at))
			return true
		}
	}
	return false
}

// Remove forgets the server's keys of a type, or with none given all of them.
// Other hosts that share a line keep the key.
func (k *Known) Remove(server Server, keyType string) {
	kept := []string{}
	for _, line := range k.lines() {
		if key, ok := server.keyOn(line); ok && (keyType == "" || key.Type == keyType) {
			others := slices.DeleteFunc(strings.Split(key.Hosts, ","), server.names)
			if len(others) == 0 {
				continue
			}
			line = strings.Replace(line, key.Hosts, strings.Join(others, ","), 1)
		}
		kept = append(kept, line)
	}
	k.edited = kept
}

func (k HostKey) line() string { return k.Hosts + " " + k.Type + " " + k.Data }

// Scan asks a server for its keys, or for the one of a type. timeout is in seconds.
func Scan(ctx context.Context, h host.Reader, server Server, keyType string, timeout int) (keys []HostKey, err error) {
	if err := server.check(); err != nil {
		return nil, err
	}
	result, err := h.Query(ctx, argv.Of("ssh-keyscan", "-T", strconv.Itoa(timeout), "-p", strconv.Itoa(cmp.Or(server.Port, defaultPort))).
		Option("-t", keyType).Add(server.Name).Tool())
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(result.Stdout) {
		if key, ok := hostKeyOn(line); ok {
			keys = append(keys, HostKey{server.String(), key.Key})
		}
	}
	if len(keys) == 0 {
		return nil, errors.Join(host.Absentf("Unable to receive remote host keys from %s", server), result.Err())
	}
	slices.SortFunc(keys, func(a, b HostKey) int { return strings.Compare(a.Type, b.Type) })
	return keys, nil
}

// Pin says which of a server's keys must be known. With no field set, any will do.
type Pin struct {
	Fingerprint string `arg:"fingerprint"`                     // Trust only this key: hex with colons, or SHA256:base64.
	HashType    string `arg:"fingerprint_hash_type"`           // The hash of a hex fingerprint; sha256 by default.
	Key         string `arg:"key"`                             // The key itself, in base64.
	Type        string `arg:"enc"`                             // The type of key to know.
	Hashed      bool   `arg:"hash_known_hosts" default:"true"` // Store the server's name as a hash.
	Timeout     int    `arg:"timeout" default:"5"`             // Seconds to wait for the server.
}

// given reads the pin's own key, which may come with its type and a comment.
func (p Pin) given() (Key, error) {
	if g, err := ParseGrant(p.Key, Grant{Key: Key{Type: p.Type}}); err == nil {
		return g.Key, nil
	}
	return parseHostKey(p.Key, p.Type)
}

// matching returns those of keys that the pin allows.
func (p Pin) matching(keys []HostKey) (matching []HostKey, err error) {
	for _, k := range keys {
		matches := p.Key == "" || k.Data == p.Key
		switch {
		case k.isPlaceholder(): // It has no fingerprint, and makes ssh trust nothing.
			matches = k.Data == p.Key
		case p.Fingerprint != "":
			if matches, err = k.HasFingerprint(p.Fingerprint, p.HashType); err != nil {
				return nil, err
			}
		case p.Key == "" && p.Type != "":
			matches = k.Type == FullType(p.Type) || FullType(p.Type) != p.Type && strings.HasPrefix(k.Type, p.Type)
		}
		if matches {
			matching = append(matching, k)
		}
	}
	return matching, nil
}

// Set makes the file satisfy a pin, asking the server unless the pin holds the key. It describes the change, if
// there is one. With a fingerprint, only that key is trusted, and none that the server offers beside it.
func (k *Known) Set(ctx context.Context, h host.Reader, server Server, p Pin) (*value.Map, error) {
	var added []HostKey
	if err := server.check(); err != nil {
		return nil, err
	}
	if p.Key != "" {
		key, err := p.given()
		if err != nil {
			return nil, err
		}
		p.Key, added = key.Data, []HostKey{{server.String(), key}}
		if agreeing, err := p.matching(added); len(agreeing) == 0 {
			return nil, cmp.Or(err, errors.New(`"fingerprint" is not that of "key"`))
		}
		// By its key a line is found without trying the name against every hash.
		if known, err := p.matching(k.find(server, key.Data)); err != nil || len(known) > 0 {
			return nil, err
		}
	} else if k.edited == nil && k.hasPinned(server, p) {
		return nil, nil
	}
	before := k.Find(server)
	if known, err := p.matching(before); err != nil || len(known) > 0 {
		return nil, err
	}
	if p.Key == "" {
		offered, err := Scan(ctx, h, server, p.Type, p.Timeout)
		if err != nil {
			return nil, err
		}
		if added, err = p.matching(offered); len(added) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("%s offered no key that matches the given fingerprint and enc", server))
		}
	}
	for i, key := range added {
		if k.Remove(server, key.Type); p.Hashed {
			added[i] = key.Hashed()
		}
		if p.Hashed && p.Key != "" {
			k.unhashed = append(slices.Clone(k.lines()), key.line())
		}
		k.edited = append(k.lines(), added[i].line())
	}
	from, fromErr := Describe(before, p.HashType)
	to, err := Describe(added, p.HashType)
	return value.MapOf("old", from, "new", to), cmp.Or(fromErr, err)
}
