package records

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/transport/broker/brokertest"
	"github.com/natron-cm/natron/transport/journal"
)

type failer interface{ Fatal(...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestAClustersRecordsBehaveAsFilesDoAndMoveBothWays(t *testing.T) {
	backend, ctx := brokertest.Shared(t), t.Context()
	folders := func() Folders { return Folders{t.TempDir(), t.TempDir()} }
	uses := Tokens + "/a.uses"
	names := []string{CAKey, Keys + "/a", Keys + "/b", Tokens + "/a", uses + "/1", uses + "/2", Mine + "/a"}
	describe := func(t failer, s Store) (text string) {
		for _, folder := range []string{Keys, Tokens, uses, Mine, Reports} {
			listed, err := s.List(folder)
			must(t, err)
			text += fmt.Sprintln(listed)
		}
		for _, name := range names {
			data, err := s.Read(name)
			text += fmt.Sprintf("%q %t\n", data, errors.Is(err, fs.ErrNotExist))
		}
		return text
	}
	files := folders()
	must(t, errors.Join(files.Write(CAKey, []byte("key")), files.Write(uses+"/1", nil)))
	shared, err := OpenShared(ctx, backend)
	must(t, err)
	must(t, shared.Import(files))
	rapid.Check(t, func(t *rapid.T) {
		if name := rapid.SampledFrom(append(slices.Clip(names), uses)).Draw(t, "name"); name == uses || rapid.Bool().Draw(t, "remove") {
			must(t, errors.Join(files.Remove(name), shared.Remove(name)))
		} else {
			data := rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "data")
			must(t, errors.Join(files.Write(name, data), shared.Write(name, data)))
		}
		shared.Close()
		shared, err = OpenShared(ctx, backend)
		must(t, err)
		if got, want := describe(t, shared), describe(t, files); got != want {
			t.Fatalf("the journal has\n%s\nand the files have\n%s", got, want)
		}
	})
	exported := folders()
	if must(t, shared.Export(exported)); describe(t, exported) != describe(t, files) {
		t.Error("the export differs")
	}
}

func TestTheJournalStaysSmallWhileRecordsChange(t *testing.T) {
	backend := brokertest.Shared(t)
	shared, err := OpenShared(t.Context(), backend)
	must(t, err)
	must(t, errors.Join(shared.Write(CAKey, []byte("kept")), shared.Write(JobsKey, nil), shared.Remove(JobsKey)))
	const rounds, size = 40, 128 << 10
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for round := range rounds {
				if err := shared.Write(fmt.Sprint(Mine, "/", writer), bytes.Repeat([]byte{byte(round)}, size)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	shared.Close()
	shared, err = OpenShared(t.Context(), backend)
	must(t, err)
	key, _ := shared.Read(CAKey)
	last, _ := shared.Read(Mine + "/3")
	if _, err := shared.Read(JobsKey); err == nil || string(key) != "kept" || len(last) != size || last[0] != rounds-1 {
		t.Error("a record is not as it was left")
	}
	if shared.logged > 4*size*3+slack {
		t.Errorf("the journal has %d bytes, for records of %d", shared.logged, shared.current)
	}
}

func TestRecordsOfANewerFormatAreRefused(t *testing.T) {
	backend := brokertest.Shared(t)
	j, err := journal.Open(backend, Journal, journal.Limits{})
	must(t, err)
	must(t, j.Replace(topic, []byte{0xa1, 1, formatVersion + 1}))
	if _, err := OpenShared(t.Context(), backend); err == nil || !bytes.Contains([]byte(err.Error()), []byte("format 2")) {
		t.Errorf("got %v", err)
	}
}
