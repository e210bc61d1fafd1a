package journal

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func FuzzCommit(f *testing.F) {
	for _, seed := range []string{"\x01a\x00\x02bc", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var written []byte
		entries := slices.Collect(entriesOf([]byte(text)))
		for _, entry := range entries {
			written = append(binary.AppendUvarint(written, uint64(len(entry))), entry...)
		}
		if again := slices.Collect(entriesOf(written)); len(written) > len(text) || !slices.EqualFunc(again, entries, bytes.Equal) {
			t.Errorf("%q is read back as %q", entries, again)
		}
	})
}
