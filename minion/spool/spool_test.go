package spool

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/transport/wire"
)

func open(t *testing.T, folder string) (*Spool, []*Entry) {
	t.Helper()
	s, left, err := Open(t.Context(), folder, slog.New(slog.DiscardHandler))
	must(t, err)
	s.Close() // So that the next can open it, as after a crash.
	t.Cleanup(func() {
		for _, e := range left {
			e.file.Close()
		}
	})
	return s, left
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func finish(t *testing.T, s *Spool, job string, result call.Result) *Entry {
	e, err := s.Begin(job)
	must(t, err)
	must(t, e.Write(wire.Result{Job: job, Answer: wire.PackAnswer(result)}))
	t.Cleanup(func() { e.file.Close() })
	return e
}

func TestARecordCutAtAnyByteIsNothingOrInterruptedOrWhole(t *testing.T) {
	folder := t.TempDir()
	s, _ := open(t, folder)
	size := finish(t, s, "job", call.Result{Value: "answer"}).size
	path := filepath.Join(folder, "0")
	whole, err := os.ReadFile(path)
	must(t, err)
	var seen []string
	for cut := range size + 1 {
		must(t, os.WriteFile(path, append(whole[:cut:cut], make([]byte, blockSize-cut)...), 0o600))
		state := "nothing"
		if _, left := open(t, folder); len(left) > 0 && left[0].Result.Instead != 0 {
			state = left[0].Result.Job + " " + left[0].Result.Instead.String()
		} else if len(left) > 0 {
			result, err := left[0].Result.Answer.Result()
			must(t, err)
			state = result.Value.(string)
		}
		if len(seen) == 0 || seen[len(seen)-1] != state {
			seen = append(seen, state)
		}
	}
	if got := strings.Join(seen, ", "); got != "nothing, job interrupted, answer" {
		t.Errorf("got %s", got)
	}
}

func TestNothingIsLeftOfAReleasedJobNorWrittenOfAnUnmaskedAnswer(t *testing.T) {
	folder := t.TempDir()
	s, _ := open(t, folder)
	must(t, finish(t, s, "first", call.Result{Value: strings.Repeat("hunter2", 5000)}).Release())
	finish(t, s, "second", call.Result{Value: "hunter2", Unmasked: true})
	again, left := open(t, folder)
	if len(left) != 1 || left[0].Result.Job != "second" || again.ID != s.ID {
		t.Errorf("left: %+v", left)
	}
	if data, err := os.ReadFile(filepath.Join(folder, "0")); err != nil || len(data) != blockSize || bytes.Contains(data, []byte("hunter2")) {
		t.Errorf("the file has %d bytes, or the secret: %v", len(data), err)
	}
}
