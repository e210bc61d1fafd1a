package transport

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Role is the kind of client that a certificate stands for.
type Role string

// The roles.
const (
	RoleMinion   Role = "minion"
	RoleOperator Role = "operator"
)

// LocalOperator names whoever can read the master's pki_dir.
const LocalOperator = "local"

// MaxIDLength is the longest name in bytes, which is that of a DNS name.
const MaxIDLength = 253

// Principal is a client whose identity the broker has checked.
type Principal struct {
	Role Role
	Name string
}

// Minion is the principal of the minion with this id.
func Minion(id string) Principal { return Principal{RoleMinion, id} }

// Operator is the principal of the operator with this name.
func Operator(name string) Principal { return Principal{RoleOperator, name} }

func (p Principal) String() string { return string(p.Role) + " " + p.Name }

// From is the subject on which p sends one kind of message to the master.
func (p Principal) From(kind string) string { return p.subject("from.", kind) }

// To is the subject on which p gets one kind of message from the master.
func (p Principal) To(kind string) string { return p.subject("to.", kind) }

func (p Principal) subject(direction, kind string) string {
	return direction + string(p.Role) + "." + EncodeID(p.Name) + "." + kind
}

// FromAny matches one kind of message from every principal of a role.
func FromAny(role Role, kind string) string { return "from." + string(role) + ".*." + kind }

// ParseFrom undoes From. It is the only way to learn who sent a message.
func ParseFrom(subject string) (p Principal, kind string, ok bool) {
	rest, inbound := strings.CutPrefix(subject, "from.")
	role, rest, _ := strings.Cut(rest, ".")
	token, kind, _ := strings.Cut(rest, ".")
	name, decoded := DecodeID(token)
	p = Principal{Role(role), name}
	if !inbound || !decoded || kind == "" || p.Role != RoleMinion && p.Role != RoleOperator {
		return Principal{}, "", false
	}
	return p, kind, true
}

// EncodeID makes one subject token of a name, so that no name holds a dot or a wildcard.
// The token is also safe as a file name, even where case is ignored.
func EncodeID(id string) string {
	if !strings.ContainsFunc(id, escaped) {
		return id
	}
	token := make([]byte, 0, len(id)+16)
	for _, b := range []byte(id) {
		if escaped(rune(b)) {
			token = hex.AppendEncode(append(token, '_'), []byte{b})
		} else {
			token = append(token, b)
		}
	}
	return string(token)
}

// DecodeID undoes EncodeID. It refuses every token that EncodeID would not have made.
func DecodeID(token string) (string, bool) {
	id, rest, more := strings.Cut(token, "_")
	for more {
		b, err := hex.DecodeString(rest[:min(2, len(rest))])
		if err != nil || len(b) == 0 {
			return "", false
		}
		var plain string
		plain, rest, more = strings.Cut(rest[2:], "_")
		id += string(b) + plain
	}
	return id, id != "" && EncodeID(id) == token
}

func escaped(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' }

// ValidID says why a name cannot be a minion's. Names reach file paths in templates,
// classifiers' command lines, target lists and operators' terminals.
func ValidID(id string) error {
	switch {
	case id == "":
		return errors.New("the minion id is empty")
	case len(id) > MaxIDLength:
		return fmt.Errorf("the minion id has %d bytes, and the limit is %d", len(id), MaxIDLength)
	case !utf8.ValidString(id):
		return fmt.Errorf("the minion id %q is not UTF-8", id)
	case id[0] == '-' || id[0] == '.':
		return fmt.Errorf("the minion id %q starts with %q", id, id[0])
	case strings.TrimSpace(id) != id:
		return fmt.Errorf("the minion id %q starts or ends with a space", id)
	}
	for _, r := range id {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\,`, r) {
			return fmt.Errorf("the minion id %q holds %q", id, r)
		}
	}
	return nil
}
