package output

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

func parse(t *testing.T, text string) *value.Map {
	t.Helper()
	parsed, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Map)
}

func fixture(t *testing.T, name string) *value.Map {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(data))
}

func printed(t *testing.T, p Printer, answers *value.Map) string {
	t.Helper()
	var out strings.Builder
	p.Out = &out
	if err := p.Returns("state.apply", answers, true); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormatsMatchSalt(t *testing.T) {
	recorded, err := txtar.ParseFile("testdata/salt.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range recorded.Files {
		input, settings, _ := strings.Cut(file.Name, " ")
		var p Printer
		if err := args.Bind(&p.Output, nil, parse(t, settings)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(file.Data), printed(t, p, fixture(t, input))); diff != "" {
			t.Errorf("%s (-Salt +got):\n%s", file.Name, diff)
		}
	}
}

func TestATerminalFoldsUnchangedStates(t *testing.T) {
	got := printed(t, Printer{Terminal: true, Output: config.Output{Color: new(false)}}, fixture(t, "run"))
	if !strings.HasPrefix(got, "web1: 1 failed, 1 would change, 1 changed, 1 unchanged (1.2 s)\n") ||
		strings.Contains(got, "fine") || !strings.Contains(got, "+b") || !strings.Contains(got, `Command "false" run`) {
		t.Error(got)
	}
}

func TestSummaryGroupsIdenticalFailures(t *testing.T) {
	var summary Summary
	for i := range 7 {
		summary.Returned(fmt.Sprint("web", i), fixture(t, "run").At("web1"), 2)
	}
	summary.Returned("db1", value.NewList("a.sls:3: bad"), 1)
	summary.Returned("db2", true, 0)
	summary.Missing("db3", "offline", "")
	var out strings.Builder
	if err := (&Printer{Out: &out}).Summarize(&summary, time.Second); err != nil {
		t.Fatal(err)
	}
	const want = `----------
Minions: 1 succeeded, 8 failed, 1 did not return in 1s
  web0, web1, web2, web3, web4 and 2 more: cmd.run check
    Command "false" run
  db1: exit code 1
    a.sls:3: bad
  db3: offline
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestNoAnswerDrivesTheTerminal(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "\x1b[2J", "\r", "\n", "\a", "\b", "\x7f", "\u009b", "\x9b", "\u202e", "_|-", "\x00"})
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(r, "text"), "")
		state := value.MapOf("result", text, "comment", text, "changes", value.MapOf(text, value.Bytes(text)), "warnings", text, "start_time", text, "duration", text)
		answers := value.MapOf("a", text, "b", value.NewList(text), "c", value.MapOf("x_|-"+text+"_|-"+text+"_|-y", state))
		settings := config.Output{
			Format:      rapid.SampledFrom([]string{"json", "yaml", "txt", "nested", "highstate"}).Draw(r, "format"),
			StateOutput: rapid.SampledFrom([]string{"full", "terse"}).Draw(r, "style"), StateProfile: true,
		}
		if got := printed(t, Printer{Output: settings}, answers); !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\a\b\x7f\u009b\u202e\x00") {
			r.Fatalf("printed %q", got)
		}
	})
}
