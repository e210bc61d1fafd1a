package archive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/natron-cm/natron/internal/host/archive"
	"github.com/natron-cm/natron/internal/host/files"
)

const ledgerVersion = 1

// ledger records which archives a folder's files came from. It is kept by folder and not by
// source, so going back to an earlier archive is seen as a change. It also saves opening
// an archive whose files are all there.
type ledger struct {
	Version  int
	Archives []recorded
	path     string
}

type recorded struct {
	Identity string // The archive's hash, and the options that choose its members.
	Members  []archive.Member
}

// readLedger treats one that cannot be read as empty: it is only a cache.
func readLedger(cacheDir, target string) *ledger {
	l := &ledger{path: filepath.Join(cacheDir, "archives", fmt.Sprintf("%x.json", sha256.Sum256([]byte(files.Key(target)))))}
	if data, err := os.ReadFile(l.path); err != nil || json.Unmarshal(data, l) != nil || l.Version != ledgerVersion {
		l.Version, l.Archives = ledgerVersion, nil
	}
	return l
}

func (l *ledger) members(identity string) []archive.Member {
	for _, r := range l.Archives {
		if r.Identity == identity {
			return r.Members
		}
	}
	return nil
}

// sharesFileWith returns a test for the archives that have a file of the same name as one of members.
func sharesFileWith(members []archive.Member) func(recorded) bool {
	isFile := make(map[string]bool, len(members))
	for _, m := range members {
		isFile[m.Name] = m.Kind != archive.Folder
	}
	return func(r recorded) bool {
		return slices.ContainsFunc(r.Members, func(m archive.Member) bool { return isFile[m.Name] })
	}
}

// cameFromAnother reports whether any of the members' files was last written from another archive.
func (l *ledger) cameFromAnother(members []archive.Member) bool {
	return slices.ContainsFunc(l.Archives, sharesFileWith(members))
}

// record notes that the members' files now come from the archive, and drops those that it replaces.
func (l *ledger) record(identity string, members []archive.Member) error {
	replaced := sharesFileWith(members)
	l.Archives = slices.DeleteFunc(l.Archives, func(r recorded) bool { return r.Identity == identity || replaced(r) })
	l.Archives = append(l.Archives, recorded{identity, members})
	data, err := json.Marshal(l)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(l.path), 0o700)
	}
	if err != nil {
		return err
	}
	return files.WriteAtomic(l.path, data, 0o600)
}
