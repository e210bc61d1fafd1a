package security

import (
	"cmp"
	"fmt"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// SID identifies an account.
type SID = identity.SID

// Lookup is identity.Find, with the accounts that a dry run has foreseen. The error for an unknown one is host.IsAbsent.
func Lookup(h host.Reader, name string) (SID, error) {
	sid, err := identity.Find(foreseenAccounts{backendOf(h), forecastOf(h)}, name)
	switch {
	case err != nil:
		return "", fmt.Errorf("looking up the account %s: %w", name, err)
	case sid == "":
		return "", host.Absentf("there is no account %s", name)
	}
	return sid, nil
}

// Name returns DOMAIN\name, or the SID itself if no account has it. A built-in account has its English name.
func Name(h host.Reader, sid SID) string {
	if name := sid.EnglishName(); name != "" {
		return name
	}
	return cmp.Or(foreseenAccounts{backendOf(h), forecastOf(h)}.AccountName(sid), string(sid))
}

// foreseenAccounts lays a dry run's accounts over the real ones.
type foreseenAccounts struct {
	identity.Directory
	forecast *forecast
}

func (f foreseenAccounts) AccountSID(name string) (SID, error) {
	if sid, found := f.forecast.accounts[accountKey(name)]; found {
		return sid, nil
	}
	return f.Directory.AccountSID(name)
}

func (f foreseenAccounts) AccountName(sid SID) string {
	if name, found := f.forecast.names[sid]; found {
		return name
	}
	return f.Directory.AccountName(sid)
}
