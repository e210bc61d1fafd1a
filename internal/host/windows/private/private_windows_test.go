package private

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/test/windows/wintest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADescriptorIsClosedOnlyIfNoOneElseHasAnyRight(t *testing.T) {
	g := ntfs{self: "S-1-5-21-1-2-3-500", owner: administrators, allowed: []string{system, administrators}}
	for text, want := range map[string][2]bool{
		"O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)":  {false, true},
		"O:SYD:AI(D;;FA;;;BG)(A;OICIID;FA;;;SY)":   {false, true},
		"O:BAD:P(A;;FA;;;SY)(A;OICIIO;FR;;;BU)":    {false, false},
		"O:BA":                                     {false, false},
		"O:S-1-5-21-1-2-3-500D:P(A;;FA;;;SY)":      {false, false},
		"O:S-1-5-21-1-2-3-1001D:P(A;OICI;FA;;;SY)": {true, false},
	} {
		descriptor, err := windows.SecurityDescriptorFromString(text)
		must(t, err)
		if foreign, closed := g.judge(descriptor); [2]bool{foreign, closed} != want {
			t.Errorf("%s: foreign %v, closed %v", text, foreign, closed)
		}
	}
}

func TestAFolderThatAUserMadeFirstIsTakenOver(t *testing.T) {
	wintest.SkipUnderWine(t, "it keeps no owner or DACL for a file")
	if !Privileged() {
		t.Skip("needs an administrator")
	}
	top := filepath.Join(t.TempDir(), "top")
	planted, kept, later := filepath.Join(top, "planted.conf"), filepath.Join(top, "minion"), filepath.Join(top, "key")
	must(t, os.Mkdir(top, 0o777))
	must(t, os.WriteFile(planted, nil, 0o666))
	must(t, os.WriteFile(kept, nil, 0o666))
	// Giving a file away takes a privilege that an administrator has, but switched off.
	var token windows.Token
	must(t, windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token))
	restore := windows.Tokenprivileges{PrivilegeCount: 1, Privileges: [1]windows.LUIDAndAttributes{{Attributes: windows.SE_PRIVILEGE_ENABLED}}}
	must(t, windows.LookupPrivilegeValue(nil, windows.StringToUTF16Ptr("SeRestorePrivilege"), &restore.Privileges[0].Luid))
	must(t, windows.AdjustTokenPrivileges(token, false, &restore, 0, nil, nil))
	users, err := windows.CreateWellKnownSid(windows.WinBuiltinUsersSid)
	must(t, err)
	must(t, windows.SetNamedSecurityInfo(planted, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION, users, nil, nil, nil))

	if err := Claim(top); err == nil {
		t.Error("a folder with a user's file in it was claimed")
	}
	evicted, err := Seize(top)
	if _, gone := os.Stat(planted); err != nil || len(evicted) != 1 || gone == nil {
		t.Fatalf("moved %q, %v", evicted, err)
	}
	must(t, os.WriteFile(later, nil, 0o666))
	g, err := newGuard()
	must(t, err)
	for _, path := range []string{top, kept, later} {
		if found, err := g.inspect(path); err != nil || !found.closed {
			t.Errorf("%s is %+v, %v", path, found, err)
		}
	}
}
