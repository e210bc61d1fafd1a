package acl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/test/windows/wintest"
)

func newKey(t *testing.T, path string, view uint32) registry.Key {
	t.Helper()
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, path, registry.ALL_ACCESS|view)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := registry.DeleteKey(key, ""); err != nil {
			t.Error(err)
		}
		key.Close()
	})
	return key
}

func keySDDL(t *testing.T, key registry.Key) string {
	t.Helper()
	raw, err := windows.GetSecurityInfo(windows.Handle(key), windows.SE_REGISTRY_KEY, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	return raw.String()
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text, unwanted := strings.CutPrefix(part, "no "); strings.Contains(got, text) == unwanted {
			t.Errorf("want %s in %s", part, got)
		}
	}
}

func TestRealRegistryKeys(t *testing.T) {
	wintest.Throwaway(t)
	const path = `SOFTWARE\Натрон ACL`
	wide, narrow := newKey(t, path, registry.WOW64_64KEY), newKey(t, path, registry.WOW64_32KEY)
	h, name := newHost(t), `HKEY_LOCAL_MACHINE\`+path
	h.Conform(managed(name, "owner: SYSTEM, allow: [{account: Backup Operators, rights: full_control}], deny: [{account: Guests, rights: set_value}]"))
	wantParts(t, keySDDL(t, wide), "O:SY", "(D;CI;DC;;;BG)(A;", ";;;BO)")
	wantParts(t, keySDDL(t, narrow), "no ;;;BG)")
	h.Conform(managed(name, "absent: Guests") + state("win_dacl.present", name, "objectType: Registry, user: Print Operators, permission: Read, acetype: Allow, propagation: Key"))
	wantParts(t, keySDDL(t, wide), "no ;;;BG)", ";;;PO)")
	h.Conform(managed(name, "type: registry32, deny: {account: Guests, rights: delete, applies_to: this_key_only}"))
	wantParts(t, keySDDL(t, narrow), "(D;;SD;;;BG)")
}

// tool runs one of Windows' own programs.
func tool(t *testing.T, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // It also runs in clean-ups, when the test's context is done.
	cmd.Env = append(os.Environ(), "PSModulePath=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v: %s", argv, err, out)
	}
	return string(out)
}

func getACL(t *testing.T, path string) string {
	t.Helper()
	return tool(t, "powershell", "-NoProfile", "-Command", "(Get-Acl -Audit -Path '"+path+"').Sddl")
}

func TestRealKeyIsProtectedAndPassesEntriesDown(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine keeps neither the protected flag nor a SACL, and propagates nothing")
	wintest.Throwaway(t)
	const path = `SOFTWARE\Natron ACL`
	newKey(t, path, 0)
	newKey(t, path+`\child`, 0)
	newHost(t).Conform(managed(`HKLM\`+path, `inherit: false, exact: true, allow: {account: Administrators, rights: full_control}, `+
		`audit: {account: Everyone, rights: set_value, attempts: failure}`))
	wantParts(t, getACL(t, `HKLM:\`+path), "D:PAI(A;CI;KA;;;BA)S:", "(AU;CIFA;DC;;;WD)")
	wantParts(t, getACL(t, `HKLM:\`+path+`\child`), "(A;CIID;KA;;;BA)", "no ;;;BU)", "(AU;CIIDFA;DC;;;WD)")
}

func TestRealFolder(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine does not keep the DACLs and SACLs of files")
	h := newHost(t)
	www := filepath.Join(h.Work, "www")
	page := filepath.Join(www, "css", "a.css")
	deploy := state("file.recurse", www, "source: salt://site")
	h.Conform(deploy)
	tool(t, "icacls", page, "/inheritance:d", "/grant", "*"+string(identity.Everyone)+":F")
	tool(t, "icacls", page, "/setintegritylevel", "H")
	h.Conform(deploy + managed(www, `owner: Administrators, inherit: false, exact: true, recurse: true, only_writers: [Administrators, CREATOR OWNER], `+
		`allow: [{account: [Administrators, CREATOR OWNER], rights: full_control}, {account: IIS_IUSRS, rights: read_execute}], `+
		`audit: {account: Everyone, rights: delete}`))
	wantParts(t, getACL(t, www), "O:BA", "D:PAI", "(A;OICI;0x1200a9;;;IS)", "(A;OICIIO;FA;;;CO)", "(AU;OICISAFA;SD;;;WD)")
	h.Conform(state("file.managed", page, "contents: replaced"))
	wantParts(t, getACL(t, page), "D:AI", "(A;ID;0x1200a9;;;IS)", "no FA;;;WD)(", "no (A;;", "(AU;IDSAFA;SD;;;WD)")
	wantParts(t, tool(t, "icacls", page), "(NW)")
}

func TestRealServiceAndShare(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine keeps no ACL for a service, and has no shares")
	wintest.Throwaway(t)
	h := newHost(t)
	tool(t, "sc", "create", "natron-acl", "binPath=", `C:\nothing.exe`)
	t.Cleanup(func() { tool(t, "sc", "delete", "natron-acl") })
	tool(t, "net", "share", "natron-share="+h.Work)
	t.Cleanup(func() { tool(t, "net", "share", "natron-share", "/delete", "/y") })
	h.Conform(managed("natron-acl", "type: service, allow: {account: Users, rights: [start, stop]}, audit: {account: Guests, rights: stop}") +
		managed("natron-share", "type: share, exact: true, allow: {account: Users, rights: change}, deny: {account: Guests, rights: full_control}"))
	wantParts(t, tool(t, "sc", "sdshow", "natron-acl"), "(A;;RPWP;;;BU)", ";;;SY)", "(AU;SAFA;WP;;;BG)")
	wantParts(t, tool(t, "powershell", "-NoProfile", "-Command", "(Get-SmbShare natron-share).SecurityDescriptor"), "(D;;FA;;;BG)(A;;0x1301bf;;;BU)", "no ;;;WD)")
	wantFailure(t, h.Apply(managed("natron-none", "type: share, absent: Users")), "there is no share")
}
