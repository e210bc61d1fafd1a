package identity

import "strings"

// builtIn is an account whose SID is the same everywhere, with its English name and its alias in SDDL.
type builtIn struct {
	sid         SID
	alias, name string
}

var builtIns = [...]builtIn{
	{Everyone, "WD", "Everyone"},
	{"S-1-2-0", "", "LOCAL"},
	{"S-1-2-1", "", "CONSOLE LOGON"},
	{CreatorOwner, "CO", "CREATOR OWNER"},
	{CreatorGroup, "CG", "CREATOR GROUP"},
	{OwnerRights, "OW", "OWNER RIGHTS"},
	{"S-1-5-2", "NU", `NT AUTHORITY\NETWORK`},
	{"S-1-5-3", "", `NT AUTHORITY\BATCH`},
	{"S-1-5-4", "IU", `NT AUTHORITY\INTERACTIVE`},
	{"S-1-5-6", "SU", `NT AUTHORITY\SERVICE`},
	{"S-1-5-7", "AN", `NT AUTHORITY\ANONYMOUS LOGON`},
	{"S-1-5-9", "ED", `NT AUTHORITY\ENTERPRISE DOMAIN CONTROLLERS`},
	{"S-1-5-10", "PS", `NT AUTHORITY\SELF`},
	{"S-1-5-11", "AU", `NT AUTHORITY\Authenticated Users`},
	{"S-1-5-12", "RC", `NT AUTHORITY\RESTRICTED`},
	{"S-1-5-14", "", `NT AUTHORITY\REMOTE INTERACTIVE LOGON`},
	{"S-1-5-17", "", `NT AUTHORITY\IUSR`},
	{System, "SY", `NT AUTHORITY\SYSTEM`},
	{System, "", `.\LocalSystem`},
	{System, "", `NT AUTHORITY\LocalSystem`},
	{System, "", `NT AUTHORITY\Local System`},
	{LocalService, "LS", `NT AUTHORITY\LOCAL SERVICE`},
	{LocalService, "", `NT AUTHORITY\LocalService`},
	{NetworkService, "NS", `NT AUTHORITY\NETWORK SERVICE`},
	{NetworkService, "", `NT AUTHORITY\NetworkService`},
	{"S-1-5-33", "WR", `NT AUTHORITY\WRITE RESTRICTED`},
	{"S-1-5-113", "", `NT AUTHORITY\Local account`},
	{Administrators, "BA", `BUILTIN\Administrators`},
	{Users, "BU", `BUILTIN\Users`},
	{"S-1-5-32-546", "BG", `BUILTIN\Guests`},
	{"S-1-5-32-547", "PU", `BUILTIN\Power Users`},
	{"S-1-5-32-548", "AO", `BUILTIN\Account Operators`},
	{"S-1-5-32-549", "SO", `BUILTIN\Server Operators`},
	{"S-1-5-32-550", "PO", `BUILTIN\Print Operators`},
	{"S-1-5-32-551", "BO", `BUILTIN\Backup Operators`},
	{"S-1-5-32-552", "RE", `BUILTIN\Replicator`},
	{"S-1-5-32-554", "RU", `BUILTIN\Pre-Windows 2000 Compatible Access`},
	{"S-1-5-32-555", "RD", `BUILTIN\Remote Desktop Users`},
	{"S-1-5-32-556", "NO", `BUILTIN\Network Configuration Operators`},
	{"S-1-5-32-558", "MU", `BUILTIN\Performance Monitor Users`},
	{"S-1-5-32-559", "LU", `BUILTIN\Performance Log Users`},
	{"S-1-5-32-562", "", `BUILTIN\Distributed COM Users`},
	{"S-1-5-32-568", "IS", `BUILTIN\IIS_IUSRS`},
	{"S-1-5-32-569", "CY", `BUILTIN\Cryptographic Operators`},
	{"S-1-5-32-573", "ER", `BUILTIN\Event Log Readers`},
	{"S-1-5-32-574", "CD", `BUILTIN\Certificate Service DCOM Access`},
	{"S-1-5-32-578", "HA", `BUILTIN\Hyper-V Administrators`},
	{"S-1-5-32-579", "AA", `BUILTIN\Access Control Assistance Operators`},
	{"S-1-5-32-580", "RM", `BUILTIN\Remote Management Users`},
	{"S-1-5-80-0", "", `NT SERVICE\ALL SERVICES`},
	{TrustedInstaller, "", `NT SERVICE\TrustedInstaller`},
	{"S-1-15-2-1", "AC", `APPLICATION PACKAGE AUTHORITY\ALL APPLICATION PACKAGES`},
	{"S-1-15-2-2", "", `APPLICATION PACKAGE AUTHORITY\ALL RESTRICTED APPLICATION PACKAGES`},
	{"S-1-16-4096", "LW", `Mandatory Label\Low Mandatory Level`},
	{"S-1-16-8192", "ME", `Mandatory Label\Medium Mandatory Level`},
	{"S-1-16-8448", "MP", `Mandatory Label\Medium Plus Mandatory Level`},
	{"S-1-16-12288", "HI", `Mandatory Label\High Mandatory Level`},
	{"S-1-16-16384", "SI", `Mandatory Label\System Mandatory Level`},
}

func findBuiltIn(matches func(builtIn) bool) (builtIn, bool) {
	for _, b := range &builtIns {
		if matches(b) {
			return b, true
		}
	}
	return builtIn{}, false
}

// BuiltIn finds a built-in account by its English name, with or without its domain.
func BuiltIn(name string) (SID, bool) {
	b, found := findBuiltIn(func(b builtIn) bool {
		_, short, qualified := strings.Cut(b.name, `\`)
		return strings.EqualFold(name, b.name) || qualified && strings.EqualFold(name, short)
	})
	return b.sid, found
}

// EnglishName gives the name of a built-in account, or "" for any other.
func (s SID) EnglishName() string {
	b, _ := findBuiltIn(func(b builtIn) bool { return b.sid == s })
	return b.name
}

// Alias gives the two letters that stand for the account in SDDL on every host, or "".
func (s SID) Alias() string {
	b, _ := findBuiltIn(func(b builtIn) bool { return b.sid == s && b.alias != "" })
	return b.alias
}

// Aliased is the reverse of Alias.
func Aliased(alias string) (SID, bool) {
	b, found := findBuiltIn(func(b builtIn) bool { return b.alias == alias && alias != "" })
	return b.sid, found
}
