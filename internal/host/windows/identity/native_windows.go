package identity

import (
	"errors"
	"strings"

	"golang.org/x/sys/windows"
)

// ComputerName gives the name that is the domain of local accounts.
func ComputerName() string {
	name, _ := windows.ComputerName() // It fails only for too small a buffer.
	return name
}

// lookupName returns no SID, and no error, for a name that nothing has.
func lookupName(name string) (sid SID, isDomain bool, err error) {
	found, _, use, err := windows.LookupSID("", name)
	if errors.Is(err, windows.ERROR_NONE_MAPPED) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	sid, err = ParseSID(found.String())
	return sid, use == windows.SidTypeDomain, err
}

// AccountSID implements Directory.
func (Native) AccountSID(name string) (SID, error) {
	if short, isLocal := strings.CutPrefix(name, `.\`); isLocal {
		name = ComputerName() + `\` + short
	}
	sid, isDomain, err := lookupName(name)
	if isDomain && !strings.Contains(name, `\`) { // A user may have the computer's name.
		return Native{}.AccountSID(`.\` + name)
	} else if isDomain {
		return "", nil
	}
	return sid, err
}

// DomainSID implements Directory.
func (Native) DomainSID(name string) (SID, error) {
	if name == "." {
		name = ComputerName()
	}
	sid, isDomain, err := lookupName(name)
	if !isDomain {
		return "", err
	}
	return sid, err
}

// Win32 returns the SID as Windows' calls take it.
func (s SID) Win32() (*windows.SID, error) { return windows.StringToSid(string(s)) }

// Account gives the two parts of the account's name, as this host's language has them.
func (s SID) Account() (domain, name string, err error) {
	raw, err := s.Win32()
	if err == nil {
		name, domain, _, err = raw.LookupAccount("")
	}
	return domain, name, err
}

// AccountName implements Directory.
func (Native) AccountName(sid SID) string {
	domain, name, err := sid.Account()
	if err != nil || domain == "" {
		return name
	}
	return domain + `\` + name
}

// Self returns the account that this process runs as.
func Self() (SID, error) { return UserOf(windows.GetCurrentProcessToken()) }

// UserOf returns the account that a token stands for.
func UserOf(token windows.Token) (SID, error) {
	user, err := token.GetTokenUser()
	if err != nil {
		return "", err
	}
	return ParseSID(user.User.Sid.String())
}
