package grains

import (
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func TestTheFirmwaresTableIsReadAndACutOneDoesNoHarm(t *testing.T) {
	table := []byte("\x7e\x04\x00\x00\x00\x00" + "\x00\x09\x00\x00\x01\x02\x00\x00\x00Acme\x001.2 \x00\x00" +
		"\x01\x18\x01\x00\x01\x02\x00\x03\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xffQEMU\x00PC\x00S-7\x00\x00")
	g := &value.Map{}
	for end := range len(table) + 1 {
		smbios(g, table[:end])
	}
	const want = "{'biosvendor': 'Acme', 'biosversion': '1.2', 'biosreleasedate': None, 'manufacturer': 'QEMU', 'productname': 'PC', 'serialnumber': 'S-7', " +
		"'uuid': '00112233-4455-6677-8899-aabbccddeeff', 'motherboard': {'productname': None, 'serialnumber': None}}"
	if got := value.Repr(g); got != want {
		t.Errorf("got %s", got)
	}
}
