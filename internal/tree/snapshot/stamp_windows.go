package snapshot

import (
	"io/fs"
	"os"
)

const openFlags = os.O_RDONLY

type stamp struct{ size, changed int64 }

// stampOf has nothing to go by: a listing here has no change time, and a program can set the others.
func stampOf(fs.FileInfo) (stamp, bool) { return stamp{}, false }
