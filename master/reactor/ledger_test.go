package reactor

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/master/records"
)

func TestTheNextMasterGetsWhatWasLeftAndKnowsWhatWasDone(t *testing.T) {
	store := records.Folders{CacheDir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		open := func() *Ledger {
			l, err := OpenLedger(store, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			return l
		}
		sent := func(minion string) *events.Event {
			return &events.Event{Origin: events.Origin{Minion: minion, Key: minion}, Tag: "tag"}
		}
		first, done, halfway := open(), sent("a"), sent("b")
		if !first.admit(done) || !first.admit(halfway) || !first.admit(&events.Event{}) || !first.admit(&events.Event{}) {
			t.Fatal("a new event was taken for a repeat")
		}
		if err := errors.Join(first.finish(*done), first.begin(*halfway, 1)); err != nil {
			t.Fatal(err)
		}
		next := open()
		if len(next.left) != 1 || next.left[0].Event.Minion != "b" || next.begun(next.left[0].Event) != 2 {
			t.Errorf("the next master was left %+v", next.left)
		}
		if next.admit(sent("a")) || next.admit(sent("b")) {
			t.Error("an event that was sent again was taken for new")
		}
		time.Sleep(Memory + time.Second)
		late := open()
		late.sweep()
		_, unfinished := late.Unfinished()
		if kept, _ := store.List(records.Reactions); unfinished || len(kept) > 0 {
			t.Errorf("old events are kept: %q", kept)
		}
	})
}

func TestANewerMastersEventIsRefused(t *testing.T) {
	store := records.Folders{CacheDir: t.TempDir()}
	if err := store.Write(records.Reactions+"/key", []byte{0xa1, 1, ledgerVersion + 1}); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenLedger(store, slog.New(slog.DiscardHandler)); !errors.Is(err, records.ErrNewer) {
		t.Errorf("got %v", err)
	}
}
