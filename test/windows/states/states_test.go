// Package states tests the states and functions for the parts of Windows. The tests of the files that end in
// _windows change the real system and ask its own tools; the others run anywhere, on a stand-in for its calls.
package states

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/modules"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

type windowsHost struct {
	*statetest.Host
	t *testing.T
}

func newHost(t *testing.T, files map[string]string) windowsHost {
	h := statetest.New(t, files)
	h.Types, h.Functions = builtin.Types(), call.NewTable(modules.Functions()...)
	h.Grains.Update(value.MapOf("kernel", "Windows", "os", "Windows", "os_family", "Windows", "shell", "cmd.exe"))
	return windowsHost{h, t}
}

func pretend(t *testing.T) (windowsHost, *standIn) {
	h, system := newHost(t, nil), newStandIn()
	h.Runner = system
	return h, system
}

func (h windowsHost) expect(script string) {
	h.t.Helper()
	calltest.Expect(h.t, call.NewScope(h.Setup), script)
}

// refuses checks that the last state fails, in a dry run too, with a comment that holds the given words.
func (h windowsHost) refuses(sls, words string) {
	h.t.Helper()
	h.failed(h.DryRun(sls), words)
	h.failed(h.Apply(sls), words)
}

func (h windowsHost) failed(results []*engine.Result, words string) {
	h.t.Helper()
	if last := results[len(results)-1]; last.Status != engine.Failed || !strings.Contains(last.Comment, words) {
		h.t.Errorf("want a failure with %q, got %s", words, statetest.Describe(last))
	}
}

// keeps checks that states have nothing to do.
func (h windowsHost) keeps(sls string) {
	h.t.Helper()
	for _, result := range h.Apply(sls) {
		if result.Status != engine.Succeeded || result.Changed() {
			h.t.Errorf("want no change, got %s", statetest.Describe(result))
		}
	}
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if texts, ok := got.([]string); ok {
		got = strings.Join(texts, "; ")
	}
	if text := value.Str(got); text != want {
		t.Errorf("\n got %s\nwant %s", text, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func hidden(t *testing.T, results []*engine.Result, secret string) {
	t.Helper()
	for _, result := range results {
		if text := value.Repr(result.Value()); strings.Contains(text, secret) {
			t.Errorf("the secret shows in %s", text)
		}
	}
}
