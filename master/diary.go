package master

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/wire"
)

// diary is a schedule.Diary in the records.
type diary struct{ records.Store }

const diaryVersion = 1

type diaryEntry struct {
	Version int   `cbor:"1,keyasint"`
	Due     int64 `cbor:"2,keyasint"` // Unix nanoseconds.
}

// diary returns nil for a single master, whose schedule starts with it, as in Salt.
func (m *master) diary() schedule.Diary {
	if !m.term.Shared() {
		return nil
	}
	return diary{m.term.Records}
}

// checkFormat refuses a newer release's notes: to pass over them would repeat their runs.
func (d diary) checkFormat() error {
	names, err := d.List(records.Schedule)
	for _, name := range names {
		data, _ := d.Read(name) // Last takes one that cannot be read for none.
		if _, err := records.Decode[diaryEntry](data, diaryVersion); errors.Is(err, records.ErrNewer) {
			return fmt.Errorf("%s: %w", d.Where(name), err)
		}
	}
	return err
}

func (diary) path(name string) string {
	sum := sha256.Sum256([]byte(name))
	return records.Schedule + "/" + hex.EncodeToString(sum[:16])
}

func (d diary) Last(name string) (due time.Time, ok bool) {
	data, missing := d.Read(d.path(name))
	entry, err := wire.Unmarshal[diaryEntry](data)
	return time.Unix(0, entry.Due), missing == nil && err == nil && entry.Version == diaryVersion
}

func (d diary) Note(name string, due time.Time) error {
	data, err := wire.Marshal(diaryEntry{diaryVersion, due.UnixNano()})
	if err != nil {
		return err
	}
	return d.Write(d.path(name), data)
}
