package wire

import "github.com/natron-cm/natron/internal/tree"

// No message here names its sender: that comes from the certificate, by way of the subject.

// Hello introduces a minion on each new connection, and again when its grains change.
type Hello struct {
	Release string   `cbor:"1,keyasint"` // Natron's version.
	Grains  Data     `cbor:"2,keyasint"`
	Daemon  bool     `cbor:"3,keyasint,omitempty"` // Whether the sender takes jobs.
	Wishes  Wishes   `cbor:"4,keyasint"`
	Spool   string   `cbor:"10,keyasint,omitempty"` // Names the daemon's record of the jobs that it has begun.
	Holding *Holding `cbor:"11,keyasint,omitempty"` // Only as a daemon's connection opens.
}

// Holding lists the jobs that a daemon is running, or has a result of.
type Holding struct {
	Jobs []string `cbor:"1,keyasint"`
}

// Job orders one minion to call a function. It brings what the function is known to need.
type Job struct {
	ID           string        `cbor:"1,keyasint"`
	Minion       string        `cbor:"2,keyasint"`
	Expires      int64         `cbor:"3,keyasint"` // Unix milliseconds after which the minion must ask before it starts.
	Call         Call          `cbor:"4,keyasint"`
	Pillar       *Pillar       `cbor:"5,keyasint,omitempty"`
	Environments []Environment `cbor:"6,keyasint,omitempty"`
	Progress     bool          `cbor:"7,keyasint,omitempty"` // Whether anyone wants to hear of each state, or line of output.
	Placement    Placement     `cbor:"20,keyasint,omitzero"`
}

// JobRef names a job.
type JobRef struct {
	ID string `cbor:"1,keyasint"`
}

// Alive says that a minion is answering, and whether it has the job that was asked about.
type Alive struct {
	Job     string `cbor:"1,keyasint"`
	Running bool   `cbor:"2,keyasint,omitempty"`
	Spool   string `cbor:"3,keyasint,omitempty"` // As in Hello.
}

// Pillar is a host's pillar, or the reasons why it has none.
type Pillar struct {
	Data   Data     `cbor:"1,keyasint,omitempty"`
	Errors []string `cbor:"2,keyasint,omitempty"`
	Notice string   `cbor:"3,keyasint,omitempty"` // As in Placement.
}

// Environment names the snapshot of one environment's files.
type Environment struct {
	Name     string   `cbor:"1,keyasint"`
	Manifest tree.Sum `cbor:"2,keyasint"`
	Size     int64    `cbor:"3,keyasint"` // Of the manifest.
}

// FilesRequest asks for whole files by their contents' hashes.
type FilesRequest struct {
	Sums []tree.Sum `cbor:"1,keyasint"`
	For  Errand     `cbor:"2,keyasint,omitzero"`
}

// ChunkRequest asks for part of a file.
type ChunkRequest struct {
	Sum    tree.Sum `cbor:"1,keyasint"`
	Offset int64    `cbor:"2,keyasint"`
	Length int      `cbor:"3,keyasint"`
	For    Errand   `cbor:"4,keyasint,omitzero"`
}

// MaxFetch is the most bytes that one FilesRequest or ChunkRequest may ask for.
const MaxFetch = 256 << 10

// Step is one finished state.
type Step struct {
	Key    string `cbor:"1,keyasint"`
	Result Data   `cbor:"2,keyasint"`
}

// ProgressReport carries the states that have finished since the last one, and the lines that a command has printed.
type ProgressReport struct {
	Job    string `cbor:"1,keyasint"`
	Steps  []Step `cbor:"2,keyasint"`
	Output string `cbor:"3,keyasint,omitempty"`
}
