package wire

// Verb names a kind of request, and fixes the types of its message and of its reply.
type Verb[Request, Reply any] string

// What a minion asks of the master.
const (
	SayHello   Verb[Hello, Empty]           = "hello"    // Report grains and, from a daemon, ask for jobs.
	GetPillar  Verb[Errand, Pillar]         = "pillar"   // Compile the sender's pillar.
	HoldFiles  Verb[HoldRequest, Held]      = "hold"     // Take a snapshot for a job that came without one.
	DropFiles  Verb[JobRef, Empty]          = "drop"     // Let go of what HoldFiles took.
	GetFiles   Verb[FilesRequest, [][]byte] = "files"    // Fetch small files, several at once.
	GetChunk   Verb[ChunkRequest, Raw]      = "chunk"    // Fetch part of a large file, or of a manifest.
	ConfirmJob Verb[JobRef, bool]           = "confirm"  // Ask whether a job that looks expired is still wanted.
	SayAlive   Verb[Alive, Empty]           = "alive"    // Answer CheckJob.
	Report     Verb[ProgressReport, Empty]  = "progress" // Report states as they finish.
	Return     Verb[Result, Empty]          = "return"   // Report a job's result. The reply says that it is stored.
	Glance     Verb[Result, Empty]          = "glance"   // Report a result that the minion does not keep, as the job can be sent again.
)

// What the master asks of a minion.
const (
	StartJob Verb[Job, Empty]    = "job"   // Run a job. The result comes with Return.
	CheckJob Verb[JobRef, Empty] = "check" // Ask for a sign of life. It comes with SayAlive.
	KillJob  Verb[JobRef, Empty] = "kill"  // End a running job.
)

// What an operator asks of the master.
const (
	SubmitJob  Verb[Submission, Accepted] = "submit" // Start a job.
	AttachJob  Verb[Attachment, Accepted] = "attach" // Begin to watch a job that has started.
	WatchJob   Verb[Watch, Events]        = "watch"  // Wait for a job's next events.
	CallRunner Verb[Call, Answer]         = "run"    // Call a function on the master.
)
