package journal_test

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport/broker/brokertest"
	"github.com/natron-cm/natron/transport/journal"
)

type term struct {
	name   string
	ctx    context.Context
	resign context.CancelCauseFunc
}

func (t term) Name() string             { return t.name }
func (t term) Context() context.Context { return t.ctx }
func (t term) Resign(cause error)       { t.resign(cause) }

func open(t *testing.T, backend journal.Backend, writer string) *journal.Journal {
	if writer != "" {
		ctx, resign := context.WithCancelCause(t.Context())
		backend.Term = term{writer, ctx, resign}
	}
	j, err := journal.Open(backend, "test", journal.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return j
}

func add(j *journal.Journal, entry string) error {
	done := make(chan error, 1)
	if err := j.Append("topic", []byte(entry), func(err error) { done <- err }); err != nil {
		return err
	}
	return <-done
}

func wantEntries(t *testing.T, j *journal.Journal, after uint64, want ...string) {
	t.Helper()
	var got []string
	for entry, err := range j.Read(t.Context(), ">", after) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(entry))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the journal has %.80q, want %.80q", got, want)
	}
}

func TestAnEarlierWriterCanStoreNothingOnceTheNextHasOpened(t *testing.T) {
	backend := brokertest.Shared(t)
	old := open(t, backend, "old")
	if err := add(old, "in time"); err != nil {
		t.Fatal(err)
	}
	next := open(t, backend, "next")
	if !errors.Is(add(old, "too late"), journal.ErrInDoubt) || old.Term.Context().Err() == nil {
		t.Error("the earlier writer was not stopped")
	}
	if err := add(next, "after"); err != nil {
		t.Fatal(err)
	}
	wantEntries(t, next, 0, "in time", "after")
}

func TestAWriteWhoseAnswerWasLostIsStoredOnce(t *testing.T) {
	backend := brokertest.Shared(t)
	j := open(t, backend, "writer")
	// The first attempt is made here, from the bytes that another journal wrote for the same entry.
	scratch := brokertest.Shared(t)
	attempts, err := scratch.Conn.SubscribeSync("test.topic")
	if err != nil || add(open(t, scratch, "writer"), "once") != nil {
		t.Fatal(err)
	}
	first, err := attempts.NextMsgWithContext(t.Context())
	if err == nil {
		_, err = backend.Conn.RequestMsgWithContext(t.Context(), &nats.Msg{Subject: first.Subject, Header: first.Header, Data: first.Data})
	}
	if err != nil || add(j, "once") != nil || add(j, "next") != nil {
		t.Fatal(err, context.Cause(j.Term.Context()))
	}
	wantEntries(t, j, 0, "once", "next")
}

func TestACopyKeepsPositionsAndReplacesWhatWasThere(t *testing.T) {
	from, to := brokertest.Storage(t), brokertest.Shared(t)
	large := make([]byte, 20<<20) // Beyond the snapshot's window.
	rand.Read(large)
	j := open(t, from, "")
	if add(open(t, to, ""), "stale") != nil || add(j, "first") != nil {
		t.Fatal("cannot write")
	}
	j.Close()
	j = open(t, from, "")
	position := j.Settled()
	if err := add(j, string(large)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"test", "absent"} {
		if err := journal.Copy(t.Context(), from, to, name); err != nil {
			t.Fatal(err)
		}
	}
	copied := open(t, to, "")
	wantEntries(t, copied, 0, "first", string(large))
	wantEntries(t, copied, position, string(large))
}

func TestANewerMessageIsRefused(t *testing.T) {
	backend := brokertest.Storage(t)
	j := open(t, backend, "")
	if _, err := backend.Conn.Request("test.topic", []byte{9, 0, 0}, time.Minute); err != nil {
		t.Fatal(err)
	}
	var last error
	for _, last = range j.Read(t.Context(), ">", 0) {
	}
	if last == nil || !strings.Contains(last.Error(), "newer release") {
		t.Errorf("got %v", last)
	}
}
