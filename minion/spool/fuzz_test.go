package spool

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
)

func FuzzRecord(f *testing.F) {
	for _, seed := range []string{"\x01\x00\x00\x00\x01\x04\xd4\x4c\x65\xa0", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, rest, ok := decode([]byte(text)); ok && len(rest) > len(text)-headerSize {
			t.Errorf("%d of %d bytes are left", len(rest), len(text))
		}
		// With the right checksum, the body itself is read.
		record := binary.BigEndian.AppendUint32([]byte{formatVersion}, uint32(len(text)))
		record = append(binary.BigEndian.AppendUint32(record, crc32.ChecksumIEEE([]byte(text))), text...)
		if _, rest, _ := decode(append(record, "next"...)); string(rest) != "next" {
			t.Errorf("%q is left", rest)
		}
	})
}
