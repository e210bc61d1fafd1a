//go:build hosts && linux

package debian

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// Result is one state's.
type Result struct {
	ID      string         `json:"__id__"`
	Order   int            `json:"__run_num__"`
	Result  *bool          `json:"result"` // Nil for a pending change.
	Changes map[string]any `json:"changes"`
	Comment string         `json:"comment"`
}

// Failed reports whether the state failed.
func (r Result) Failed() bool { return r.Result != nil && !*r.Result }

// Changed reports whether the state changed something, or would.
func (r Result) Changed() bool { return r.Result == nil || len(r.Changes) > 0 }

func (r Result) String() string {
	changes, _ := json.Marshal(r.Changes) // They came from JSON.
	return fmt.Sprintf("%s: %s %s", r.ID, r.Comment, changes)
}

// Results are a run's, in its order.
type Results []Result

// Changed lists the ids of the states that changed something, or would.
func (rs Results) Changed() (ids []string) {
	for _, r := range rs {
		if r.Changed() {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Succeed stops the test if a state failed.
func (rs Results) Succeed(t testing.TB, run string) Results {
	t.Helper()
	if at := slices.IndexFunc(rs, Result.Failed); at >= 0 {
		t.Fatalf("the %s failed at %s", run, rs[at])
	}
	return rs
}

// answer decodes what one host returned.
func answer[T any](t testing.TB, output string) (returned T) {
	t.Helper()
	var byHost map[string]T
	if err := json.Unmarshal([]byte(output), &byHost); err != nil || len(byHost) != 1 {
		t.Fatalf("not the answer that was expected (%v):\n%s", err, output)
	}
	return slices.Collect(maps.Values(byHost))[0]
}

func results(t testing.TB, output string) Results {
	t.Helper()
	return slices.SortedFunc(maps.Values(answer[map[string]Result](t, output)), func(a, b Result) int { return cmp.Compare(a.Order, b.Order) })
}

const configFolder = "/etc/natron-test"

// Configure sets further lines of the masterless settings, such as grains. The states' own files go in /srv/salt.
func (h *Host) Configure(lines string) {
	h.t.Helper()
	h.Write(configFolder+"/minion", "id: host\nfile_client: local\nroot_dir: /var/cache/natron-test\n"+
		"file_roots: {base: [/srv/salt]}\npillar_roots: {base: [/srv/pillar]}\n"+lines+"\n")
}

func (h *Host) call(words ...string) string {
	var stderr strings.Builder
	cmd := h.command(append([]string{"natron", "call", "--local", "-c", configFolder, "--out=json"}, words...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output() // A failure is in the answer.
	return cmp.Or(string(out), stderr.String())
}

// Call runs a function in the host, and returns its answer as compact JSON with sorted keys.
func (h *Host) Call(words ...string) string {
	h.t.Helper()
	text, err := json.Marshal(answer[any](h.t, h.call(words...)))
	must(h.t, err)
	return string(text)
}

// Apply runs SLS text in the host, with further arguments such as test=True. The text may be indented with tabs.
func (h *Host) Apply(sls string, arguments ...string) Results {
	h.t.Helper()
	h.Write("/srv/salt/case.sls", strings.ReplaceAll(sls, "\t", ""))
	return h.apply(arguments...)
}

func (h *Host) apply(arguments ...string) Results {
	h.t.Helper()
	return results(h.t, h.call(append([]string{"state.apply", "case"}, arguments...)...))
}

// Refuses checks that the last state of some SLS text fails, with the given words in its comment.
func (h *Host) Refuses(sls, words string) {
	h.t.Helper()
	all := h.Apply(sls)
	if last := all[len(all)-1]; !last.Failed() || !strings.Contains(last.Comment, words) {
		h.t.Errorf("want a failure that says %q, got %s", words, last)
	}
}

// untouched runs the SLS text that is in place, and checks that the host stays as it was.
func (h *Host) untouched(run string, arguments ...string) Results {
	h.t.Helper()
	before := h.fingerprint()
	all := h.apply(arguments...).Succeed(h.t, run)
	if after := h.fingerprint(); !slices.Equal(before, after) {
		differing := slices.DeleteFunc(slices.Concat(before, after), func(line string) bool {
			return slices.Contains(before, line) && slices.Contains(after, line)
		})
		h.t.Errorf("the %s changed the host:\n%s", run, strings.Join(differing, "\n"))
	}
	return all
}

// Conform checks what every state type must do. A dry run changes nothing, and predicts which states the real
// run changes and under which keys; the real run changes something; a second run, dry or real, changes nothing.
// It returns the results of the real run.
func (h *Host) Conform(sls string) Results {
	h.t.Helper()
	h.Write("/srv/salt/case.sls", strings.ReplaceAll(sls, "\t", ""))
	predicted := h.untouched("dry run", "test=True")
	applied := h.apply().Succeed(h.t, "real run")
	if len(applied.Changed()) == 0 || !slices.Equal(predicted.Changed(), applied.Changed()) {
		h.t.Fatalf("the dry run predicted\n%s\nand the real run gave\n%s", predicted, applied)
	}
	for i, r := range applied {
		for key := range predicted[i].Changes {
			// Salt words a new file one way in a dry run, and any change to a group another way in a real one.
			if _, happened := r.Changes[key]; !happened && key != "newfile" && r.Changes["Final"] == nil {
				h.t.Errorf("the dry run predicted a change of %s, but the real run gave %s", key, r)
			}
		}
	}
	for _, mode := range []string{"test=True", "test=False"} {
		if again := h.untouched("second run with "+mode, mode); len(again.Changed()) > 0 {
			h.t.Errorf("the second run with %s changed %s:\n%s", mode, again.Changed(), again)
		}
	}
	return applied
}
