package events

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

func TestAFloodIsRefusedThenCutAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard Queue
		var cut []string
		in := &Intake{Bus: NewBus(1 << 20), Rate: 100, Log: slog.New(slog.DiscardHandler), Cut: func(id string) { cut = append(cut, id) }}
		in.Bus.Listen(Matching("*"), heard.Add)
		for range 1000 + refusalsToCut {
			_ = in.Take("loud", wire.Sent{Tag: "x"})
		}
		if events, _ := heard.Drain(); len(events) != 1000 || len(cut) != 1 || in.Take("calm", wire.Sent{Tag: "x"}) != nil {
			t.Errorf("%d events passed, and %v were cut", len(events), cut)
		}
		time.Sleep(time.Second)
		heard.Drain()
		for range 2 {
			if err := in.Take("loud", wire.Sent{Tag: "x", Nonce: 7}); err != nil {
				t.Error(err)
			}
		}
		if events, _ := heard.Drain(); len(events) != 1 {
			t.Errorf("an event that was sent again came %d times", len(events))
		}
	})
}

func TestOneMinionCannotFillAQueue(t *testing.T) {
	var q Queue
	for range 1000 {
		q.Add(Event{Origin: Origin{Minion: "loud"}, Data: make([]byte, 1<<20)})
	}
	q.Add(Event{Origin: Origin{Minion: "calm"}})
	if events, missed := q.Drain(); missed != 996 || events[len(events)-1].Minion != "calm" {
		t.Errorf("kept %d events, and missed %d", len(events), missed)
	}
}

func TestLargeAndUnmaskedAnswersAreLeftOut(t *testing.T) {
	long, _ := wire.Pack(value.NewList(strings.Repeat("x", 9000)))
	bus, job := NewBus(1024), Job{ID: "1", Call: wire.Call{Args: long}}
	var heard Queue
	bus.Listen(Matching("salt/job/1/ret/a"), heard.Add)
	small, _ := wire.Pack("secret")
	large, _ := wire.Pack(strings.Repeat("x", 2000))
	bus.JobReturned(job, "a", wire.Answer{Value: small, Unmasked: true})
	bus.JobReturned(job, "a", wire.Answer{Value: large})
	events, _ := heard.Drain()
	for i := range 2 {
		if data, _ := events[i].Data.Map(); data.At("return") != wire.Trimmed || data.At("fun_args") != wire.Trimmed || data.At("id") != "a" {
			t.Errorf("got %.200s", value.Repr(data))
		}
	}
}

func TestAnEventThatIsSentAgainToTheNextMasterHasTheSameKey(t *testing.T) {
	data, _ := wire.Pack(value.MapOf("fun", "test.ping"))
	keys := map[string]int{}
	for range 2 {
		in := &Intake{Bus: NewBus(1 << 20), Rate: 100, Ran: func(string, string, string, bool, wire.Tally) {}}
		in.Bus.Listen(Matching("*"), func(e Event) { keys[e.Key]++ })
		for i, sent := range []wire.Sent{{Kind: wire.Custom}, {Kind: wire.Started}, {Kind: wire.Beacon}, {Kind: wire.Scheduled}} {
			sent.Tag, sent.Data, sent.Nonce = "x", data, uint64(i+1)
			if err := in.Take("a", sent); err != nil {
				t.Fatal(err)
			}
		}
	}
	for key, count := range keys {
		if count != 2 {
			t.Errorf("the key %q came %d times", key, count)
		}
	}
}
