//go:build !windows

package identity

// AccountSID implements Directory.
func (Native) AccountSID(string) (SID, error) { return "", nil }

// DomainSID implements Directory.
func (Native) DomainSID(string) (SID, error) { return "", nil }

// AccountName implements Directory.
func (Native) AccountName(SID) string { return "" }

// ComputerName gives the name that is the domain of local accounts.
func ComputerName() string { return "" }
