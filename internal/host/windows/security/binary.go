package security

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// The self-relative form is a header, which holds the control bits and the offsets of the four parts.
const (
	headerSize    = 20
	aclHeaderSize = 8
	selfRelative  = 0x8000
)

// aclLayout is where the header tells of one of the two lists.
type aclLayout struct {
	offset                            int
	present, autoInherited, protected uint16
}

func daclLayout() aclLayout { return aclLayout{16, 0x0004, 0x0400, 0x1000} }
func saclLayout() aclLayout { return aclLayout{12, 0x0010, 0x0800, 0x2000} }

var errCutShort = errors.New("it is cut short")

// Decode reads a descriptor in its self-relative binary form.
func Decode(data []byte) (Descriptor, error) {
	if len(data) < headerSize || data[0] != 1 || binary.LittleEndian.Uint16(data[2:])&selfRelative == 0 {
		return Descriptor{}, errors.New("not a self-relative security descriptor of revision 1")
	}
	owner, ownerErr := decodeSIDAt(data, 4)
	group, groupErr := decodeSIDAt(data, 8)
	dacl, daclErr := daclLayout().decode(data)
	sacl, saclErr := saclLayout().decode(data)
	if err := errors.Join(ownerErr, groupErr, daclErr, saclErr); err != nil {
		return Descriptor{}, fmt.Errorf("reading a security descriptor: %w", err)
	}
	return Descriptor{owner, group, dacl, sacl}, nil
}

// partAt follows an offset in the header. It returns nil for a part that is not there.
func partAt(data []byte, field int) ([]byte, error) {
	switch offset := uint64(binary.LittleEndian.Uint32(data[field:])); {
	case offset == 0:
		return nil, nil
	case offset < headerSize || offset >= uint64(len(data)):
		return nil, errors.New("an offset leads outside it")
	default:
		return data[offset:], nil
	}
}

func decodeSIDAt(data []byte, field int) (SID, error) {
	part, err := partAt(data, field)
	if part == nil {
		return "", err
	}
	return identity.DecodeSID(part)
}

func (l aclLayout) decode(data []byte) (*ACL, error) {
	control := binary.LittleEndian.Uint16(data[2:])
	acl := &ACL{Protected: control&l.protected != 0, AutoInherited: control&l.autoInherited != 0, Null: true}
	if control&l.present == 0 {
		if acl.Protected {
			return acl, nil
		}
		return nil, nil
	}
	part, err := partAt(data, l.offset)
	if part == nil {
		return acl, err
	}
	if len(part) < aclHeaderSize {
		return nil, errCutShort
	}
	size, count := int(binary.LittleEndian.Uint16(part[2:])), binary.LittleEndian.Uint16(part[4:])
	if size < aclHeaderSize || size > len(part) {
		return nil, errCutShort
	}
	acl.Null, part = false, part[aclHeaderSize:size]
	for range count {
		if len(part) < 4 {
			return nil, errCutShort
		}
		size := int(binary.LittleEndian.Uint16(part[2:]))
		if size < 4 || size > len(part) {
			return nil, errCutShort
		}
		e, err := decodeEntry(Type(part[0]), Flags(part[1]), part[4:size])
		if err != nil {
			return nil, err
		}
		acl.Entries, part = append(acl.Entries, e), part[size:]
	}
	return acl, nil
}

func decodeEntry(t Type, flags Flags, body []byte) (Entry, error) {
	e := Entry{Type: t, Flags: flags}
	if !t.isModelled() {
		e.body = string(body)
	}
	if len(body) >= 4 {
		e.Mask = Mask(binary.LittleEndian.Uint32(body))
		_, rest := splitGUIDs(t, body[4:])
		e.SID, _ = identity.DecodeSID(rest) // The layout of an unknown type may have none.
	}
	if t.isModelled() && e.SID == "" {
		return e, errors.New("an entry has a damaged SID")
	}
	return e, nil
}

// splitGUIDs takes the object type and the inherited object type off what follows an entry's mask.
func splitGUIDs(t Type, data []byte) (guids [2][]byte, rest []byte) {
	if !t.hasGUIDs() || len(data) < 4 {
		return guids, data
	}
	rest = data[4:]
	for i := range guids {
		if data[0]&(1<<i) != 0 && len(rest) >= 16 {
			guids[i], rest = rest[:16], rest[16:]
		}
	}
	return guids, rest
}

// Encode returns the self-relative binary form. It fails for a list of more than 64 KiB.
func (d Descriptor) Encode() ([]byte, error) {
	data := make([]byte, headerSize, 256)
	data[0] = 1
	binary.LittleEndian.PutUint16(data[2:], selfRelative)
	data, saclErr := saclLayout().append(data, d.SACL)
	data, daclErr := daclLayout().append(data, d.DACL)
	for i, sid := range []SID{d.Owner, d.Group} {
		if sid != "" {
			binary.LittleEndian.PutUint32(data[4+4*i:], uint32(len(data)))
			data = append(data, sid.Bytes()...)
		}
	}
	return data, errors.Join(saclErr, daclErr)
}

func (l aclLayout) append(data []byte, acl *ACL) ([]byte, error) {
	if acl == nil {
		return data, nil
	}
	control := binary.LittleEndian.Uint16(data[2:]) | l.present
	if acl.Protected {
		control |= l.protected
	}
	if acl.AutoInherited {
		control |= l.autoInherited
	}
	binary.LittleEndian.PutUint16(data[2:], control)
	if acl.Null {
		return data, nil
	}
	start := len(data)
	binary.LittleEndian.PutUint32(data[l.offset:], uint32(start))
	data = append(data, 2, 0, 0, 0, 0, 0, 0, 0)
	for _, e := range acl.Entries {
		body := []byte(e.body)
		if e.Type.isModelled() {
			body = append(binary.LittleEndian.AppendUint32(nil, uint32(e.Mask)), e.SID.Bytes()...)
		} else if e.Type > alarm && e.Type < mandatoryLabel {
			data[start] = 4 // ACL_REVISION_DS, which may hold every type.
		}
		data = binary.LittleEndian.AppendUint16(append(data, byte(e.Type), byte(e.Flags)), uint16(4+len(body)))
		data = append(data, body...)
	}
	if len(data)-start > math.MaxUint16 {
		return data, fmt.Errorf("%d entries do not fit in the 64 KiB of an ACL", len(acl.Entries))
	}
	binary.LittleEndian.PutUint16(data[start+2:], uint16(len(data)-start))
	binary.LittleEndian.PutUint16(data[start+4:], uint16(len(acl.Entries)))
	return data, nil
}
