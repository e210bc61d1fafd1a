package windacl

import (
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/security/securitytest"
)

func TestFunctions(t *testing.T) {
	setup := calltest.New(t, nil, Functions()).Setup
	w := securitytest.New(t, setup.Runner)
	setup.Runner = w
	w.Put(security.Key, "HKLM", "D:(A;CI;KR;;;BU)")
	w.Put(security.Key, `HKLM\A`, "O:BAG:SYD:(A;CIID;KR;;;BU)S:(AU;FA;SD;;;WD)")
	calltest.Expect(t, call.NewScope(setup), `
		win_dacl.add_ace HKLM\A Registry alice FullControl Allow Key => {'result': True, 'changes': {'Added ACEs': ['PC\\alice allowed full control on this key only']}, 'comment': ''}
		win_dacl.check_ace HKLM\A Registry alice Read => {'result': True, 'Exists': True, 'comment': ''}
		win_dacl.check_ace HKLM\A Registry alice Read exactPermissionMatch=True => {'result': True, 'Exists': False, 'comment': ''}
		win_dacl.check_ace HKLM\A Registry alice acetype=Deny => {'result': True, 'Exists': False, 'comment': ''}
		win_dacl.get HKLM\A Registry Users => {'Path': 'HKLM\\A', 'ACLs': ['BUILTIN\\Users allowed read on this key and subkeys [Inherited]']}
		win_dacl.disable_inheritance HKLM\A Registry => {'result': True, 'changes': {'Inheritance': 'Disabled', 'Previously Inherited ACEs': 'Copied to the DACL'}, 'comment': ''}
		win_dacl.check_inheritance HKLM\A Registry => {'result': True, 'Inheritance': False, 'comment': ''}
		win_dacl.rm_ace HKLM\A Registry alice => {'result': True, 'changes': {'Removed ACEs': ['PC\\alice allowed full control on this key only']}, 'comment': ''}
		win_dacl.enable_inheritance HKLM\A Registry True => {'result': True, 'changes': {'Added ACEs': ['BUILTIN\\Users allowed read on this key and subkeys [Inherited]'], 'Removed ACEs': ['BUILTIN\\Users allowed read on this key and subkeys'], 'Inheritance': 'Enabled'}, 'comment': ''}
		win_acl.get HKLM\A audit=True => {'owner': 'BUILTIN\\Administrators', 'group': 'NT AUTHORITY\\SYSTEM', 'inherit': True, 'entries': ['allow BUILTIN\\Users: read (this_key_subkeys, inherited)'], 'sddl': 'O:BAG:SYD:(A;CIID;KR;;;BU)S:(AU;FA;SD;;;WD)', 'audit_inherit': True, 'audit': ['audit Everyone: delete (this_key_only, failure)']}
	`)
}
