// Package vitals reads how a Windows host is doing: its memory, processors, drives and processes.
package vitals

// Memory is in bytes. Swap is what the page files add to the commit limit.
type Memory struct{ Total, Available, SwapTotal, SwapFree int }

// Space is a volume's, in bytes.
type Space struct{ Total, Free int }

// Process is one that is running. What the minion may not look at is empty.
type Process struct {
	PID                         int
	Name, Command, User, Domain string
}
