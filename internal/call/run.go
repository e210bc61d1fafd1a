package call

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
)

// IsStateRun reports whether a function answers with the results of states.
func IsStateRun(function string) bool {
	name, ok := strings.CutPrefix(function, "state.")
	return ok && slices.Contains([]string{"apply", "highstate", "sls", "sls_id", "single", "test", "top", "high", "template", "template_str"}, name)
}

// maxLine is the longest line of a command's output that is shown as it comes.
const maxLine = 1 << 20

// Follower returns where the job's own command may copy its output, or nil if no one follows it.
func (s *Scope) Follower() io.Writer {
	if s.Output == nil || !s.IsDirect() {
		return nil
	}
	return &follower{scope: s}
}

// follower passes on whole lines only, so that no secret escapes masking by being cut in two.
type follower struct {
	scope *Scope

	mu      sync.Mutex
	partial []byte
}

func (f *follower) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.partial) > maxLine {
		return len(data), nil // The result has the rest.
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	if whole > 0 {
		f.scope.Output(f.scope.Secrets.Text(string(f.partial) + string(data[:whole])))
		f.partial = f.partial[:0]
	}
	f.partial = append(f.partial, data[whole:]...)
	return len(data), nil
}
