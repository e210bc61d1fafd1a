package identity

import (
	"fmt"
	"strings"
)

// Directory is what is asked of Windows. Each method gives nothing, and no error, for what is unknown.
type Directory interface {
	AccountSID(name string) (SID, error)
	// DomainSID takes "." for this computer.
	DomainSID(name string) (SID, error)
	AccountName(SID) string
}

// Native is the Directory of the system that this runs on. Only on Windows does it know anyone.
type Native struct{}

// Find gives the account of a SID or name: name, DOMAIN\name, .\name or name@domain. The English names of
// built-in accounts work in every language. It returns no SID, and no error, if there is no such account.
func Find(d Directory, name string) (SID, error) {
	if sid, found := BuiltIn(name); found {
		return sid, nil
	}
	sid, err := ParseSID(name)
	if err != nil {
		return findLocalized(d, name)
	}
	// Apps and capabilities have no names.
	if !strings.HasPrefix(string(sid), "S-1-15-") && sid.EnglishName() == "" && d.AccountName(sid) == "" {
		return "", nil
	}
	return sid, nil
}

func findLocalized(d Directory, name string) (SID, error) {
	domain, short, qualified := strings.Cut(name, `\`)
	if !qualified {
		domain, short = ".", name
	}
	if short == "" {
		return "", nil
	}
	sid, err := d.AccountSID(name)
	id, isRelative := relativeID(short)
	if sid != "" || err != nil || !isRelative || !qualified && id > 501 {
		return sid, err
	}
	if sid, err = d.DomainSID(domain); sid == "" {
		return "", err
	}
	if sid = SID(fmt.Sprintf("%s-%d", sid, id)); d.AccountName(sid) == "" {
		return "", nil
	}
	return sid, nil
}

// relativeID gives the number within its domain of an account that each language names differently.
func relativeID(name string) (int, bool) {
	id, found := map[string]int{
		"administrator": 500, "guest": 501, "domain admins": 512, "domain users": 513,
		"domain guests": 514, "domain computers": 515, "domain controllers": 516,
	}[strings.ToLower(name)]
	return id, found
}
