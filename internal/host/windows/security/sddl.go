package security

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

var typeCodes = [...]named[Type]{
	{"A", Allow}, {"D", Deny}, {"AU", Audit}, {"AL", alarm}, {"OA", allowObject}, {"OD", denyObject}, {"OU", auditObject}, {"OL", alarmObject},
	{"ML", mandatoryLabel}, {"SP", scopedPolicy},
	{"XA", allowCallback}, {"XD", denyCallback}, {"XU", auditCallback}, {"ZA", allowCallbackObject}, {"RA", resourceAttribute},
}

// hasExpression reports whether a condition or an attribute follows the SID.
func (t Type) hasExpression() bool {
	return t >= allowCallback && t <= auditCallbackObject || t == resourceAttribute
}

var flagCodes = [...]named[Flags]{
	{"OI", ObjectInherit}, {"CI", ContainerInherit}, {"NP", NoPropagate}, {"IO", InheritOnly}, {"ID", Inherited},
	{"CR", 0x20}, {"SA", OnSuccess}, {"FA", OnFailure},
}

var (
	setCodes = [...]named[Mask]{
		{"FA", fileAll}, {"FR", fileRead}, {"FW", fileWrite}, {"FX", fileExecute}, {"KA", keyAll}, {"KR", keyRead}, {"KW", keyWrite}, {"KX", keyRead},
	}
	rightCodes = [...]named[Mask]{
		{"CC", 0x1}, {"DC", 0x2}, {"LC", 0x4}, {"SW", 0x8}, {"RP", 0x10}, {"WP", 0x20}, {"DT", 0x40}, {"LO", 0x80}, {"CR", 0x100},
		{"SD", rightDelete}, {"RC", readControl}, {"WD", writeDAC}, {"WO", writeOwner},
		{"GA", genericAll}, {"GX", genericExecute}, {"GW", genericWrite}, {"GR", genericRead},
	}
	labelCodes = [...]named[Mask]{{"NW", 0x1}, {"NR", 0x2}, {"NX", 0x4}}
)

const nullCode = "NO_ACCESS_CONTROL"

// ParseSDDL reads a descriptor's text, in which white space is ignored. It refuses conditions,
// resource attributes, and the aliases whose SIDs depend on the domain, such as DA.
func ParseSDDL(text string) (d Descriptor, err error) {
	rest, seen := strings.ToUpper(strings.Join(strings.Fields(text), "")), map[byte]bool{}
	for rest != "" && err == nil {
		if len(rest) < 2 || rest[1] != ':' || !strings.ContainsAny(rest[:1], "OGDS") || seen[rest[0]] {
			return Descriptor{}, fmt.Errorf("SDDL: want one each of O:, G:, D: and S: at %.20q", rest)
		}
		part, body := rest[0], rest[2:]
		seen[part], rest = true, ""
		if next := strings.IndexByte(body, ':'); next > 0 {
			body, rest = body[:next-1], body[next-1:]
		}
		switch part {
		case 'O':
			d.Owner, err = parseAccount(body)
		case 'G':
			d.Group, err = parseAccount(body)
		case 'D':
			d.DACL, err = parseACL(body)
		case 'S':
			d.SACL, err = parseACL(body)
		}
	}
	if err == nil {
		_, err = d.Encode()
	}
	if err != nil {
		return Descriptor{}, fmt.Errorf("SDDL: %w", err)
	}
	return d, nil
}

func parseAccount(text string) (SID, error) {
	if len(text) != 2 {
		return identity.ParseSID(text)
	}
	if sid, found := identity.Aliased(text); found {
		return sid, nil
	}
	return "", fmt.Errorf("%q is not an alias that means the same on every host: write the SID", text)
}

func parseACL(text string) (*ACL, error) {
	acl := &ACL{}
	consume := func(code string) (found bool) {
		text, found = strings.CutPrefix(text, code)
		return found
	}
	for text != "" && text[0] != '(' {
		switch {
		case consume("P"):
			acl.Protected = true
		case consume("AI"):
			acl.AutoInherited = true
		case consume("AR"): // A request to propagate, which every write here is.
		case consume(nullCode):
			acl.Null = true
		default:
			return nil, fmt.Errorf("want P, AI, AR or an entry at %.20q", text)
		}
	}
	for text != "" {
		fields, rest, closed := strings.Cut(text[1:], ")")
		if text[0] != '(' || !closed || acl.Null {
			return nil, fmt.Errorf("unexpected %.20q", text)
		}
		e, err := parseEntry(strings.Split(fields, ";"))
		if err != nil {
			return nil, fmt.Errorf("in (%.80s): %w", fields, err)
		}
		acl.Entries, text = append(acl.Entries, e), rest
	}
	return acl, nil
}

func parseEntry(fields []string) (Entry, error) {
	t, known := bitsOf(typeCodes[:], fields[0])
	switch {
	case !known:
		return Entry{}, fmt.Errorf("there is no entry type %q", fields[0])
	case t.hasExpression():
		return Entry{}, errors.New("conditions and resource attributes cannot be read from SDDL")
	case len(fields) != 6:
		return Entry{}, errors.New("an entry has six fields")
	case !t.hasGUIDs() && fields[3]+fields[4] != "":
		return Entry{}, errors.New("only an object entry has GUIDs")
	case t == allowObject && fields[3]+fields[4] == "":
		t = Allow // As Windows has it.
	}
	flags, flagsErr := parseCodes(flagCodes[:], fields[1], "flag")
	mask, maskErr := parseMask(fields[2])
	guids, guidsErr := parseGUIDs(fields[3:5])
	sid, sidErr := parseAccount(fields[5])
	if err := errors.Join(flagsErr, maskErr, guidsErr, sidErr); err != nil {
		return Entry{}, err
	}
	if !t.hasGUIDs() {
		guids = nil
	}
	return decodeEntry(t, flags, slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(mask)), guids, sid.Bytes()))
}

func bitsOf[T any](table []named[T], code string) (bits T, found bool) {
	for _, row := range table {
		if row.name == code {
			return row.bits, true
		}
	}
	return bits, false
}

func parseCodes[T Flags | Mask](table []named[T], text, what string) (all T, err error) {
	for code := range slices.Chunk([]byte(text), 2) {
		bits, found := bitsOf(table, string(code))
		if !found {
			return 0, fmt.Errorf("there is no %s %q", what, code)
		}
		all |= bits
	}
	return all, nil
}

func parseMask(text string) (Mask, error) {
	if number, err := strconv.ParseUint(text, 0, 32); err == nil {
		return Mask(number), nil
	}
	return parseCodes(slices.Concat(setCodes[:], rightCodes[:], labelCodes[:]), text, "right")
}

// parseGUIDs returns what stands between an object entry's mask and its SID.
func parseGUIDs(texts []string) ([]byte, error) {
	data := make([]byte, 4)
	for i, text := range texts {
		if text == "" {
			continue
		}
		guid, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		if err != nil || len(guid) != 16 || !strings.EqualFold(guidText(swapGUID(guid)), text) {
			return nil, fmt.Errorf("%q is not a GUID", text)
		}
		data[0] |= 1 << i
		data = append(data, swapGUID(guid)...)
	}
	return data, nil
}

// swapGUID converts either way between a GUID's text order and its stored one, which starts with three little-endian numbers.
func swapGUID(g []byte) []byte {
	return append([]byte{g[3], g[2], g[1], g[0], g[5], g[4], g[7], g[6]}, g[8:]...)
}

func guidText(stored []byte) string {
	if stored == nil {
		return ""
	}
	g := swapGUID(stored)
	return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
}

// String returns the descriptor in SDDL. A condition or resource attribute shows as (...).
func (d Descriptor) String() string {
	var text strings.Builder
	for i, sid := range []SID{d.Owner, d.Group} {
		if sid != "" {
			text.WriteString("OG"[i:i+1] + ":" + accountSDDL(sid))
		}
	}
	for i, acl := range []*ACL{d.DACL, d.SACL} {
		if acl == nil {
			continue
		}
		text.WriteString("DS"[i:i+1] + ":")
		for _, flag := range []named[bool]{{"P", acl.Protected}, {"AI", acl.AutoInherited}, {nullCode, acl.Null}} {
			if flag.bits {
				text.WriteString(flag.name)
			}
		}
		for _, e := range acl.Entries {
			text.WriteString(e.sddl())
		}
	}
	return text.String()
}

func accountSDDL(s SID) string { return cmp.Or(s.Alias(), string(s)) }

func (e Entry) sddl() string {
	kind := fmt.Sprintf("%#x", uint8(e.Type))
	if i := slices.IndexFunc(typeCodes[:], func(row named[Type]) bool { return row.bits == e.Type }); i >= 0 {
		kind = typeCodes[i].name
	}
	flags, _ := codesOf(flagCodes[:], e.Flags)
	guids, _ := splitGUIDs(e.Type, []byte(e.body[min(4, len(e.body)):]))
	fields := []string{kind, flags, e.maskCodes(), guidText(guids[0]), guidText(guids[1]), accountSDDL(e.SID)}
	if e.Type.hasExpression() {
		fields = append(fields, "(...)")
	}
	return "(" + strings.Join(fields, ";") + ")"
}

func (e Entry) maskCodes() string {
	table := rightCodes[:]
	if e.Type == mandatoryLabel {
		table = labelCodes[:]
	} else if i := slices.IndexFunc(setCodes[:], func(row named[Mask]) bool { return row.bits == e.Mask }); i >= 0 {
		return setCodes[i].name
	}
	if codes, left := codesOf(table, e.Mask); left == 0 {
		return codes
	}
	return fmt.Sprintf("%#x", uint32(e.Mask))
}

func codesOf[T Flags | Mask](table []named[T], bits T) (codes string, left T) {
	for _, row := range table {
		if bits&row.bits != 0 {
			codes, bits = codes+row.name, bits&^row.bits
		}
	}
	return codes, bits
}
