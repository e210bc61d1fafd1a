// Package identity owns who is who on Windows: SIDs, the built-in accounts, and the way from a name to a SID and back.
// It knows nothing of a host, since running a command as a user needs it too.
package identity

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// SID identifies an account, in the one spelling that ParseSID gives, such as S-1-5-18. The empty SID is none.
type SID string

// Accounts that every Windows has, whatever its language calls them.
const (
	Everyone         SID = "S-1-1-0"
	CreatorOwner     SID = "S-1-3-0"
	CreatorGroup     SID = "S-1-3-1"
	OwnerRights      SID = "S-1-3-4"
	System           SID = "S-1-5-18"
	LocalService     SID = "S-1-5-19"
	NetworkService   SID = "S-1-5-20"
	Administrators   SID = "S-1-5-32-544"
	Users            SID = "S-1-5-32-545"
	TrustedInstaller SID = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
)

const maxSubAuthorities = 15

// ParseSID reads a SID's text.
func ParseSID(text string) (SID, error) {
	data, ok := encodeSID(text)
	if !ok {
		return "", fmt.Errorf("%q is not a SID such as S-1-5-32-544", text)
	}
	return DecodeSID(data)
}

// Bytes returns the binary form.
func (s SID) Bytes() []byte {
	data, _ := encodeSID(string(s))
	return data
}

// IsCreator reports whether inheriting puts the child's own owner or group in the SID's place.
func (s SID) IsCreator() bool { return s == CreatorOwner || s == CreatorGroup }

func encodeSID(text string) ([]byte, bool) {
	rest, ok := strings.CutPrefix(strings.ToUpper(text), "S-1-")
	numbers := strings.SplitN(rest, "-", maxSubAuthorities+2)
	if !ok || len(numbers) > maxSubAuthorities+1 {
		return nil, false
	}
	base := 10
	digits, isHex := strings.CutPrefix(numbers[0], "0X")
	if isHex {
		base = 16
	}
	authority, err := strconv.ParseUint(digits, base, 48)
	if err != nil {
		return nil, false
	}
	data := binary.BigEndian.AppendUint64(nil, authority)
	data[0], data[1] = 1, byte(len(numbers)-1)
	for _, number := range numbers[1:] {
		sub, err := strconv.ParseUint(number, 10, 32)
		if err != nil {
			return nil, false
		}
		data = binary.LittleEndian.AppendUint32(data, uint32(sub))
	}
	return data, true
}

// DecodeSID reads the SID that data starts with.
func DecodeSID(data []byte) (SID, error) {
	if len(data) < 8 || data[0] != 1 || data[1] > maxSubAuthorities || len(data) < 8+4*int(data[1]) {
		return "", errors.New("a SID is damaged")
	}
	text := []byte("S-1-")
	if authority := binary.BigEndian.Uint64(data) & (1<<48 - 1); authority < 1<<32 {
		text = strconv.AppendUint(text, authority, 10)
	} else {
		text = fmt.Appendf(text, "0x%012X", authority)
	}
	rest := data[8:]
	for range data[1] {
		text, rest = strconv.AppendUint(append(text, '-'), uint64(binary.LittleEndian.Uint32(rest)), 10), rest[4:]
	}
	return SID(text), nil
}
