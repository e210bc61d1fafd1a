package salt_test

import (
	"context"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin"
	"github.com/natron-cm/natron/states/statetest"
)

// fleet has the minions that a list names. Those named bad fail, and those named off do not answer.
// The real one is tried in test/fleet.
type fleet struct{ changes int }

func (f *fleet) Run(_ context.Context, job call.FleetJob) (ends []call.End, err error) {
	if job.Request.Kwargs.At("test") != true {
		f.changes++
	}
	for id := range strings.SplitSeq(job.Target, ",") {
		end := call.End{Minion: id, Result: call.Result{Value: value.MapOf("a", value.MapOf("result", true, "changes", value.MapOf("b", 1)))}}
		switch id {
		case "bad":
			end.Retcode = 2
		case "off":
			end = call.End{Minion: id, Missing: "not connected"}
		}
		ends = append(ends, end)
	}
	return ends, nil
}

func (f *fleet) Call(context.Context, call.Request) (call.Result, error) {
	f.changes++
	return call.Result{Value: true}, nil
}

func (f *fleet) Await(_ context.Context, _ string, done func(*value.Map) bool) error {
	if done(value.MapOf("id", "a")) || done(value.MapOf("data", value.MapOf("id", value.NewList("b", "007")))) {
		return nil
	}
	return context.DeadlineExceeded
}

func newHost(t *testing.T) (*statetest.Host, *fleet) {
	h, f := statetest.New(t, nil), &fleet{}
	h.Types, h.Functions, h.Fleet = builtin.Types(), catalog.Functions(), f
	return h, f
}

func TestStepsConform(t *testing.T) {
	const steps = `
a: {salt.state: [tgt: a, sls: x]}
test.ping: {salt.function: [tgt: a]}
manage.up: salt.runner
wait: {salt.wait_for_event: [id_list: [a, b, '007']]}
sent: {event.send: [data: {a: 1}]}
waited: {event.wait: [watch: [sent]]}`
	h, f := newHost(t)
	if h.DryRun(steps); f.changes != 0 {
		t.Errorf("a dry run made %d changes", f.changes)
	}
	h.ConformOnce(steps)
}

func TestFailuresCountUnlessTheyAreAllowed(t *testing.T) {
	h, _ := newHost(t)
	for step, want := range map[string]string{
		"salt.state: [highstate: True, tgt: [a, bad, 'off']]":                                        "Run failed on minions: bad, off",
		"salt.state: [highstate: True, tgt: [a, bad, 'off'], allow_fail: 1]":                         "Run failed on minions: bad, off",
		"salt.state: [highstate: True, tgt: [a, bad, 'off'], allow_fail: 1, fail_minions: 'x, bad']": "States ran successfully.",
		"salt.state: [tgt: a]":                        "give one of",
		"salt.function: [tgt: [a, bad, 'off']]":       "failed on minions: bad, off",
		"salt.function: [tgt: a, fail_function: x.y]": "'x.y' is not available",
		"salt.wait_for_event: [id_list: [a, c]]":      "No event came for [c]",
	} {
		if got := statetest.Describe(h.Apply("step: {" + step + "}")[0]); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", step, got)
		}
	}
}
