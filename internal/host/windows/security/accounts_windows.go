package security

import (
	"errors"
	"strings"

	"golang.org/x/sys/windows"
)

func computerName() string {
	name, _ := windows.ComputerName() // It fails only for too small a buffer.
	return strings.ToUpper(name)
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

func (native) AccountSID(name string) (SID, error) {
	if short, isLocal := strings.CutPrefix(name, `.\`); isLocal {
		name = computerName() + `\` + short
	}
	sid, isDomain, err := lookupName(name)
	if isDomain && !strings.Contains(name, `\`) { // A user may have the computer's name.
		return native{}.AccountSID(`.\` + name)
	} else if isDomain {
		return "", nil
	}
	return sid, err
}

func (native) DomainSID(name string) (SID, error) {
	if name == "." {
		name = computerName()
	}
	sid, isDomain, err := lookupName(name)
	if !isDomain {
		return "", err
	}
	return sid, err
}

// Win32 returns the SID as Windows' calls take it.
func (s SID) Win32() (*windows.SID, error) { return windows.StringToSid(string(s)) }

func (native) AccountName(sid SID) string {
	raw, err := sid.Win32()
	if err != nil {
		return ""
	}
	name, domain, _, err := raw.LookupAccount("")
	if err != nil || domain == "" {
		return name
	}
	return domain + `\` + name
}

// Self returns the account that this process runs as.
func Self() (SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return ParseSID(user.User.Sid.String())
}
