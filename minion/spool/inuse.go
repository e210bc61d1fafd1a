package spool

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// InUse reports whether a daemon has the folder open.
func InUse(folder string) bool {
	lock := flock.New(filepath.Join(folder, "lock"), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}
