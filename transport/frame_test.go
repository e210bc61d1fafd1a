package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

func TestVersionsThatOverlapWorkAndOthersSayWhomToUpgrade(t *testing.T) {
	if err := (frame{newest: Protocol + 3, oldest: Protocol}).compatible("a", "b"); err != nil {
		t.Errorf("a newer sender that still speaks ours: %v", err)
	}
	for want, f := range map[string]frame{
		"upgrade the sender":   {newest: OldestProtocol - 1},
		"upgrade the receiver": {newest: Protocol + 2, oldest: Protocol + 1},
	} {
		if err := f.compatible("the sender", "the receiver"); !errors.Is(err, ErrProtocol) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestASessionCannotPutAWildcardInAReplySubject(t *testing.T) {
	good := NewAddress(Minion("a.b"))
	if got, verb, ok := parseAddress(good.From(good.Session + ".hello")); !ok || got != good || verb != "hello" {
		t.Errorf("got %v %q %v", got, verb, ok)
	}
	for _, session := range []string{"*", ">", "", "ABCDEFGHIJK*", "ABCDEFGHIJK ", "ABCDEFGHI\u212a"} {
		if _, _, ok := parseAddress(good.From(session + ".hello")); ok {
			t.Errorf("took the session %q", session)
		}
	}
}

func TestPullGivesEveryByteInOrder(t *testing.T) {
	source := make([]byte, 3*window*chunkSize)
	for i := range source {
		source[i] = byte(i % 251)
	}
	rapid.Check(t, func(t *rapid.T) {
		size := max(0, rapid.IntRange(0, 2*window).Draw(t, "chunks")*chunkSize+rapid.IntRange(-2, 2).Draw(t, "odd"))
		stream := Pull(context.Background(), int64(size), func(_ context.Context, offset int64, length int) ([]byte, error) {
			return source[offset:][:length], nil
		})
		defer stream.Close()
		var got bytes.Buffer
		_, _ = io.CopyN(&got, stream, int64(rapid.IntRange(0, size).Draw(t, "read first")))
		if _, err := stream.WriteTo(&got); err != nil || !bytes.Equal(got.Bytes(), source[:size]) {
			t.Fatalf("got %d of %d bytes: %v", got.Len(), size, err)
		}
	})
}

func TestPullAsksNoFurtherAheadThanItsWindow(t *testing.T) {
	var asked atomic.Int32
	stream := Pull(t.Context(), 1<<40, func(_ context.Context, _ int64, length int) ([]byte, error) {
		asked.Add(1)
		return make([]byte, length), nil
	})
	_, err := stream.Read(make([]byte, 1))
	if stream.Close(); err != nil || asked.Load() != window {
		t.Errorf("asked for %d chunks: %v", asked.Load(), err)
	}
}

func TestAShortChunkIsAnErrorAndNotTheEnd(t *testing.T) {
	stream := Pull(t.Context(), 10, func(context.Context, int64, int) ([]byte, error) { return []byte("abc"), nil })
	defer stream.Close()
	if got, err := io.ReadAll(stream); err == nil {
		t.Errorf("read %q", got)
	}
}
