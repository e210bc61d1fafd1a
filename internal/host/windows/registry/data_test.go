package registry

import (
	"encoding/hex"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

func TestDataIsStoredAsWindowsStoresIt(t *testing.T) {
	for _, c := range []struct {
		kind  Type
		given value.Value
		want  string
	}{
		{String, "я😀", "4f043dd800de0000"}, {String, nil, "0000"}, {String, true, "54007200750065000000"}, {String, "a\x00b", "error"},
		{MultiString, value.NewList("a", "b"), "61000000620000000000"}, {MultiString, value.NewList(), "0000"}, {MultiString, "a", "610000000000"},
		{DWord, 258, "02010000"}, {DWordBigEndian, 258, "00000102"}, {DWord, "0x10", "10000000"}, {DWord, "010", "0a000000"}, {DWord, true, "01000000"},
		{DWord, -1, "ffffffff"}, {DWord, -1 << 31, "00000080"}, {DWord, -1<<31 - 1, "error"}, {DWord, 1 << 32, "error"}, {DWord, nil, "error"},
		{DWord, 1.5, "error"}, {QWord, -2, "feffffffffffffff"},
		{Binary, "ab", "6162"}, {Binary, value.NewList(0, 255), "00ff"}, {Binary, value.NewList(256), "error"}, {Binary, 1, "error"},
	} {
		data, err := Encode(c.kind, c.given, "")
		if got := hex.EncodeToString(data.Bytes); err != nil && c.want != "error" || err == nil && got != c.want {
			t.Errorf("%s %s: got %s, error %v; want %s", c.kind, value.Repr(c.given), got, err, c.want)
		}
	}
}

func TestWhatIsEncodedReadsBack(t *testing.T) {
	text := rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") })
	rapid.Check(t, func(t *rapid.T) {
		for kind, given := range map[Type]value.Value{
			String: text.Draw(t, "text"), MultiString: value.ListOf(rapid.SliceOf(text).Draw(t, "texts")),
			DWord: int(rapid.Uint32().Draw(t, "dword")), QWord: rapid.IntMin(0).Draw(t, "qword"), Binary: value.Bytes(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")),
		} {
			if data, err := Encode(kind, given, ""); err != nil || !value.Equal(data.Value(), given) {
				t.Fatalf("%s %s reads back as %s, error %v", kind, value.Repr(given), value.Repr(data.Value()), err)
			}
		}
	})
}

// Programs store strings with no end, odd lengths, and numbers of the wrong size.
func TestMalformedDataStillReads(t *testing.T) {
	for want, data := range map[string]Data{
		"'a'": {String, []byte{'a', 0, 7}}, "''": {ExpandString, nil}, "['a']": {MultiString, []byte{'a', 0}}, "[]": {MultiString, nil},
		`b'\x01'`: {DWord, []byte{1}}, `b'x'`: {0x20007, []byte{'x'}},
	} {
		if got := value.Repr(data.Value()); got != want {
			t.Errorf("%v: got %s, want %s", data, got, want)
		}
	}
}
