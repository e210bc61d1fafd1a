// Package passwords remembers which password the minion last gave to a service, a task or a user.
// Windows does not hand one back, so without a record a state would set it on every run, or never.
package passwords

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/secret"
)

// A record's file holds this word, a salt, and a PBKDF2-SHA256 digest of so many rounds.
const (
	format = "v1"
	rounds = 100_000
)

// Record is a password for one holder.
type Record struct{ path, password string }

// Of names the record of a holder, such as a service. It also has the job mask the password in all that it says.
func Of(s *call.Scope, kind, name, password string) Record {
	s.Secrets.Add(password, secret.Marked)
	file := fmt.Sprintf("%s-%x", kind, sha256.Sum256([]byte(win32.Fold(name))))
	return Record{filepath.Join(s.Config.CacheDir, "passwords", file), password}
}

func (r Record) line(salt string) ([]byte, error) {
	digest, err := pbkdf2.Key(sha256.New, r.password, []byte(salt), rounds, sha256.Size)
	return fmt.Appendf(nil, "%s %s %x\n", format, salt, digest), err
}

// IsSet reports whether this is the password that was last saved. A record that cannot be read is of none.
func (r Record) IsSet() bool {
	stored, err := os.ReadFile(r.path)
	words := strings.Fields(string(stored))
	if err != nil || len(words) != 3 {
		return false
	}
	line, err := r.line(words[1])
	return err == nil && subtle.ConstantTimeCompare(line, stored) == 1
}

// IsSetSince is IsSet, for a record that is no older than the given time.
func (r Record) IsSetSince(since time.Time) bool {
	info, err := os.Stat(r.path)
	return err == nil && !info.ModTime().Before(since) && r.IsSet()
}

// Save records that the holder now has the password. For none, it drops the record.
func (r Record) Save() error {
	if r.password == "" {
		return os.RemoveAll(r.path)
	}
	line, err := r.line(rand.Text())
	if err == nil {
		err = os.MkdirAll(filepath.Dir(r.path), 0o700)
	}
	if err != nil {
		return err
	}
	return files.WriteAtomic(r.path, line, 0o600)
}
