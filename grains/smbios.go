package grains

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// smbiosRecord is one structure of the firmware's table: fixed fields, of which some count into the strings after them.
type smbiosRecord struct {
	fields []byte
	texts  []string
}

// text gives None where the firmware says nothing.
func (r smbiosRecord) text(offset int) value.Value {
	if offset >= len(r.fields) || r.fields[offset] == 0 || int(r.fields[offset]) > len(r.texts) {
		return nil
	}
	return strings.ToValidUTF8(strings.TrimSpace(r.texts[r.fields[offset]-1]), "")
}

// smbios sets the grains of an SMBIOS table, which Windows hands over unparsed.
func smbios(g *value.Map, table []byte) {
	const bios, system, board, header = 0, 1, 2, 4
	var first [board + 1]smbiosRecord
	for len(table) >= header && table[1] >= header && int(table[1]) <= len(table) {
		texts, rest, _ := bytes.Cut(table[table[1]:], []byte{0, 0})
		if kind := table[0]; kind <= board && first[kind].fields == nil {
			first[kind] = smbiosRecord{table[:table[1]], strings.Split(string(texts), "\x00")}
		}
		table = rest
	}
	setAll(g, "biosvendor", first[bios].text(4), "biosversion", first[bios].text(5), "biosreleasedate", first[bios].text(8),
		"manufacturer", first[system].text(4), "productname", first[system].text(5), "serialnumber", first[system].text(7), "uuid", nil,
		"motherboard", value.MapOf("productname", first[board].text(5), "serialnumber", first[board].text(7)))
	if fields, little := first[system].fields, binary.LittleEndian; len(fields) >= 24 {
		g.Set("uuid", fmt.Sprintf("%08x-%04x-%04x-%x-%x", little.Uint32(fields[8:]), little.Uint16(fields[12:]), little.Uint16(fields[14:]), fields[16:18], fields[18:24]))
	}
}
