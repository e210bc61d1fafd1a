package calltest

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/value"
)

// Expect makes the calls of a script in turn. Each line is a function and its arguments as they are
// typed, with no spaces inside one, then " => " and Python's repr of the answer, or "ERROR " and part of the error.
func Expect(t testing.TB, s *call.Scope, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		typed, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		words := strings.Fields(typed)
		positional, named := cliarg.Parse(words[1:])
		result, err := s.Invoke(t.Context(), call.Request{Function: words[0], Args: positional, Kwargs: named})
		if part, fails := strings.CutPrefix(want, "ERROR "); fails && err != nil && strings.Contains(err.Error(), part) {
			continue
		}
		if got := value.Repr(result.Value); err != nil || got != want {
			t.Errorf("%s\n got %s, error %v\nwant %s", typed, got, err, want)
		}
	}
}
