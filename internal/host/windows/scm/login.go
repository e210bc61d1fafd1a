package scm

import (
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

const (
	localSystem = "LocalSystem"
	logonRight  = "SeServiceLogonRight"
)

// login is the account that a service is to run as.
type login struct {
	name          string // As the manager is told of it. If the account stays, so does its spelling.
	account       sam.Account
	takesPassword bool
	isManaged     bool // Windows keeps its password, and must be given none, not even an empty one.
	lacksRight    bool
}

// identify reads an account's name. The manager knows its three own accounts by these names in every language.
func identify(h host.Reader, name string) (login, error) {
	if strings.HasPrefix(win32.Fold(name), `NT SERVICE\`) { // It exists only once its service does.
		return login{name: name, isManaged: true}, nil
	}
	account, err := sam.Resolve(h, name)
	if own, ok := map[security.SID]string{
		identity.System: localSystem, identity.LocalService: `NT AUTHORITY\LocalService`, identity.NetworkService: `NT AUTHORITY\NetworkService`,
	}[account.SID]; ok {
		return login{name: own}, nil
	}
	isManaged := strings.HasSuffix(account.Name, "$")
	l := login{name: account.String(), account: account, isManaged: isManaged, takesPassword: !isManaged}
	if account.IsLocal { // So written, it outlasts a change of the computer's name.
		l.name = `.\` + account.Name
	}
	return l, err
}

func (d Definition) login(h host.Reader, current string) (login, error) {
	if d.Account == "" && d.Password == nil {
		return login{name: current}, nil
	}
	wanted, err := identify(h, cmp.Or(d.Account, current))
	if err != nil {
		return wanted, err
	}
	// The present account may have been deleted, and is then not the wanted one.
	if has, err := identify(h, current); err == nil && win32.Fold(has.name) == win32.Fold(wanted.name) {
		wanted.name = current
	}
	if wanted.account.SID != "" {
		has, err := wanted.account.HasRight(h, logonRight)
		wanted.lacksRight = !has
		return wanted, err
	}
	return wanted, nil
}

func (l login) grant(w host.Writer) error {
	if !l.lacksRight {
		return nil
	}
	return l.account.Grant(w, logonRight)
}

func (l login) foresee(h host.Reader) {
	if l.lacksRight {
		l.account.ForeseeGrant(h, logonRight)
	}
}

// SID is that of the service's own account, which Windows derives from the SHA-1 of its name in capitals.
func (s Service) SID() string {
	name, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(win32.Fold(s.Name)))) // Its size is fixed.
	sum, sid := sha1.Sum(name), "S-1-5-80"
	for part := range slices.Chunk(sum[:], 4) {
		sid += fmt.Sprint("-", binary.LittleEndian.Uint32(part))
	}
	return sid
}
