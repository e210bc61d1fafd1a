package transport

import (
	"bytes"
	"testing"

	"github.com/natron-cm/natron/transport/wire"
)

// FuzzMessage takes the input as a frame, a subject, a name and a message's body. No two spellings may mean one sender.
func FuzzMessage(f *testing.F) {
	body, _ := wire.Marshal(wire.Result{Job: "1"})
	for _, seed := range []string{string(newFrame(inlineFrame, 7, body).appendTo(nil)), string(body), Minion("Web_1.é").From("ABCDEFGH.#1z"), "from.operator.a.b", "#zz", "12.5%"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := string(data)
		if got, ok := decodeFrame(data); ok && !bytes.Equal(got.appendTo(nil), data) {
			t.Errorf("the frame is written back as %q", got.appendTo(nil))
		}
		if p, kind, ok := ParseFrom(text); ok && p.From(kind) != text {
			t.Errorf("the subject is taken for %q", p.From(kind))
		}
		if from, _, ok := parseAddress(text); ok && bytes.ContainsAny([]byte(from.Session), "*>. ") {
			t.Errorf("the session %q is not one plain token", from.Session)
		}
		if p, kind, ok := ParseFrom(Minion(text).From("k")); text != "" && (!ok || p != Minion(text) || kind != "k") {
			t.Errorf("the name comes back as %v, of the kind %q", p, kind)
		}
		if number, ok := parseRequestTag(text); ok {
			if back, _ := parseRequestTag(requestTag(number)); back != number {
				t.Errorf("the tag %d comes back as %d", number, back)
			}
		}
		if share, err := wire.ParseShare(text); err == nil && !(share.Amount > 0 && share.Amount < 1<<31) {
			t.Errorf("the share is %v", share)
		}
		_, _ = survives[wire.Call](t, data).Request()
		_, _ = survives[wire.Answer](t, data).Result()
		survives[wire.Result](t, data)
		survives[wire.Event](t, data)
	})
}

// survives checks that a message which can be read can be passed on.
func survives[T any](t *testing.T, data []byte) T {
	message, err := wire.Unmarshal[T](data)
	if err != nil {
		return message
	}
	written, err := wire.Marshal(message)
	if _, failure := wire.Unmarshal[T](written); err != nil || failure != nil {
		t.Errorf("%+v cannot be passed on: %v, %v", message, err, failure)
	}
	return message
}
