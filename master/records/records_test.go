package records

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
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

// lagging is a journal whose reads begin at a replica that stopped at a position.
type lagging struct {
	*journal.Journal
	kept    [][]byte // That replica's entries, which take one position each.
	unaware int      // How many more times the leader answers as it did before the rewrite.
}

func (l *lagging) Dropped(ctx context.Context) (uint64, error) {
	if l.unaware--; l.unaware >= 0 {
		return 0, nil
	}
	return l.Journal.Dropped(ctx)
}

func (l *lagging) Read(ctx context.Context, pattern string, after uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for ; after < uint64(len(l.kept)); after++ {
			if !yield(l.kept[after], nil) {
				return
			}
		}
		l.Journal.Read(ctx, pattern, after)(yield)
	}
}

func TestAReplicaThatMissedARewriteBringsNoDeletedKeyBack(t *testing.T) {
	shared, err := OpenShared(t.Context(), brokertest.Shared(t))
	must(t, err)
	defer shared.Close()
	must(t, errors.Join(shared.Write(Keys+"/deleted", nil), shared.Write(Keys+"/kept", nil)))
	var kept [][]byte
	for entry, err := range shared.journal.Read(t.Context(), topic, 0) {
		must(t, err)
		kept = append(kept, entry)
	}
	must(t, shared.Remove(Keys+"/deleted"))
	for range 10 {
		must(t, shared.Write(Mine+"/a", make([]byte, slack/4)))
	}
	for unaware := range 2 {
		next := &Shared{}
		must(t, next.load(t.Context(), &lagging{shared.journal, kept, unaware}))
		if keys, _ := next.List(Keys); !slices.Equal(keys, []string{Keys + "/kept"}) {
			t.Errorf("the next leader has the keys %q", keys)
		}
	}
}
