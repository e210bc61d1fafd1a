package access

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/natron-cm/natron/internal/host/files"
)

// Entry is one line of the audit log.
type Entry struct {
	Version   int       `json:"version"`
	Time      time.Time `json:"time"`
	Operator  string    `json:"operator"`
	Kind      string    `json:"kind"` // job or runner.
	Function  string    `json:"function"`
	Arguments string    `json:"arguments,omitempty"` // With secrets masked.
	Target    string    `json:"target,omitempty"`
	Minions   []string  `json:"minions,omitempty"`
	Denied    string    `json:"denied,omitempty"` // Why it was refused.
}

const auditVersion = 1

// Audit is the path of the audit log. It is opened for each entry, so it can be rotated by a rename.
type Audit string

// Record appends an entry before the action that it describes, which must not go ahead if this fails.
func (a Audit) Record(entry Entry) error {
	entry.Version, entry.Time = auditVersion, time.Now().UTC()
	line, err := json.Marshal(entry)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(string(a)), 0o700)
	}
	if err == nil {
		err = files.Append(string(a), append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}
