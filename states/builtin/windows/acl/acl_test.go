package acl_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/security/securitytest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/builtin/windows/acl"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

const (
	software = `HKLM\SOFTWARE`
	app      = software + `\Приложение`
	fromTop  = "(A;CIID;KA;;;SY)(A;CIID;KR;;;BU)"
)

func newHost(t *testing.T) *statetest.Host {
	h := statetest.New(t, map[string]string{"site/index.html": "i", "site/css/a.css": "a"}, acl.Types(), file.Types())
	h.Grains.Set("kernel", "Windows")
	return h
}

// standIn gives a host whose descriptors are kept in memory.
func standIn(t *testing.T) (*statetest.Host, *securitytest.Windows) {
	h := newHost(t)
	w := securitytest.New(t, h.Runner)
	h.Runner = w
	w.Put(security.Key, software, "O:BAG:SYD:P(A;CI;KA;;;SY)(A;CI;KR;;;BU)")
	w.Put(security.Key, app, "O:BAG:SYD:(A;CI;KA;;;PC-1001)"+fromTop)
	w.Put(security.Service, "web", "O:SYG:SYD:(A;;0xf01ff;;;BA)(A;;0x2018f;;;IU)")
	w.Put(security.Share, "site", "")
	return h, w
}

func state(kind, name, arguments string) string {
	return "'" + name + kind + "':\n  " + kind + ": [name: '" + name + "', " + arguments + "]\n"
}

func managed(name, arguments string) string { return state("win_acl.managed", name, arguments) }

func wantFailure(t *testing.T, results []*engine.Result, want string) {
	t.Helper()
	if last := results[len(results)-1]; last.Status != engine.Failed || !strings.Contains(last.Comment, want) {
		t.Errorf("got %s\nwant a failure with %q", statetest.Describe(last), want)
	}
}

func TestEveryKindOfObject(t *testing.T) {
	for name, c := range map[string]struct {
		kind                  security.Kind
		object, states, after string
	}{
		"a part": {security.Key, app, managed(app, `allow: [{account: Борис, rights: [query_value, notify], applies_to: this_key_only}], deny: [{account: Guests, rights: write}]`),
			"O:BAG:SYD:(D;CI;DCLC;;;BG)(A;CI;KA;;;PC-1001)(A;;CCRP;;;PC-1002)" + fromTop},
		"writing, and reading the permissions": {security.Key, app, managed(app, `deny: [{account: Guests, rights: [write, read_permissions]}]`),
			"O:BAG:SYD:(D;CI;KW;;;BG)(A;CI;KA;;;PC-1001)" + fromTop},
		"the whole": {security.Key, app, managed(app, `owner: Administrator, group: Администраторы, exact: true, inherit: false, allow: [{account: [SYSTEM, '.\Борис'], rights: Full Control, one_level: true}]`),
			"O:PC-500G:BAD:P(A;CINP;KA;;;SY)(A;CINP;KA;;;PC-1002)"},
		"copied, less one": {security.Key, app, managed(app, `inherit: false, absent: [Users]`), "O:BAG:SYD:P(A;CI;KA;;;PC-1001)(A;CI;KA;;;SY)"},
		"a rule":           {security.Key, app, managed(app, `only_writers: [SYSTEM, Administrators]`), "O:BAG:SYD:(A;CI;KR;;;PC-1001)" + fromTop},
		"audited": {security.Key, app, managed(app, `audit_inherit: false, audit: [{account: Everyone, rights: set_value, attempts: failure}]`),
			"O:BAG:SYD:(A;CI;KA;;;PC-1001)" + fromTop + "S:P(AU;CIFA;DC;;;WD)"},
		"SDDL": {security.Key, app, managed(app, `sddl: 'O:SYD:P(A;CI;GR;;;AU)(D;;KW;;;BG)'`), "O:SYG:SYD:P(D;;KW;;;BG)(A;CI;KR;;;AU)"},
		"a service": {security.Service, "web", managed("web", `type: service, allow: [{account: alice, rights: [start, stop]}], absent: [{account: INTERACTIVE, rights: change_config}]`),
			"O:SYG:SYD:(A;;CCDCLCSWRPWPDTLOCRSDRCWDWO;;;BA)(A;;CCLCSWLOCRRC;;;IU)(A;;RPWP;;;PC-1001)"},
		"a share": {security.Share, "site", managed("site", `type: share, exact: true, allow: [{account: alice, rights: change}]`), "D:(A;;0x1301bf;;;PC-1001)"},
		"Salt's entries": {security.Key, app,
			state("win_dacl.present", app, `objectType: Registry, user: alice, permission: Read, acetype: ALLOW, propagation: KEY&SUBKEYS`) +
				state("win_dacl.absent", app, `objectType: Registry, user: alice, permission: FullControl, acetype: Allow, propagation: This key and subkeys`) +
				state("win_dacl.disinherit", app, `objectType: Registry, copy_inherited_acl: false`), "O:BAG:SYD:P(A;CI;KR;;;PC-1001)"},
		"Salt's inheritance": {security.Key, software, state("win_dacl.inherit", software, `objectType: registry`), "O:BAG:SYD:(A;CI;KA;;;SY)(A;CI;KR;;;BU)"},
	} {
		t.Run(name, func(t *testing.T) {
			h, w := standIn(t)
			w.Put(security.Key, "HKLM", "D:")
			h.Conform(c.states)
			w.Want(c.kind, c.object, c.after)
		})
	}
}

func TestChangesReadAsEntries(t *testing.T) {
	h, w := standIn(t)
	sls := managed(app, `owner: alice, inherit: false, absent: Users, allow: {account: alice, rights: read}`)
	const want = `{'owner': {'old': 'BUILTIN\\Administrators', 'new': 'PC\\alice'}, 'inherit': {'old': True, 'new': False}, ` +
		`'added': ['allow NT AUTHORITY\\SYSTEM: full_control (this_key_subkeys)', 'allow PC\\alice: read (this_key_subkeys)'], ` +
		`'removed': ['allow PC\\alice: full_control (this_key_subkeys)', 'allow NT AUTHORITY\\SYSTEM: full_control (this_key_subkeys, inherited)', ` +
		`'allow BUILTIN\\Users: read (this_key_subkeys, inherited)']}`
	if got := value.Repr(h.DryRun(sls)[0].Changes); got != want || w.Writes != 0 {
		t.Errorf("a dry run wrote %d times, and reports\n%s, want\n%s", w.Writes, got, want)
	}
	if got := value.Repr(h.Apply(sls)[0].Changes); got != want || w.Writes != 1 {
		t.Errorf("the run wrote %d times, and reports\n%s", w.Writes, got)
	}
}

func TestADryRunSeesWhatAParentWouldPassDown(t *testing.T) {
	h, _ := standIn(t)
	results := h.Conform(managed(software, "absent: Users") + managed(app, "absent: Users"))
	if results[1].Changed() {
		t.Errorf("the child had nothing left to change: %s", statetest.Describe(results[1]))
	}
}

func TestRecursingWritesOnlyWhatWindowsWouldNotPutRight(t *testing.T) {
	h, w := standIn(t)
	calltest.WriteFiles(t, h.Work, map[string]string{"plain/file": "", "closed/file": "", "moved": "", "extra": ""})
	work, err := acl.Target{Name: h.Work}.Find(t.Context(), calltest.New(t, nil).Host)
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return filepath.Join(work.Name, name) }
	w.Put(security.Folder, at(""), "O:BAD:P(A;OICI;FA;;;WD)")
	w.Put(security.Folder, at("plain"), "O:BAD:(A;OICIID;FA;;;WD)")
	w.Put(security.File, at("plain/file"), "O:BAD:(A;ID;FA;;;WD)")
	w.Put(security.Folder, at("closed"), "O:PC-1001D:P(A;OICI;FA;;;PC-1001)")
	w.Put(security.File, at("closed/file"), "O:BAD:(A;ID;FA;;;PC-1001)")
	w.Put(security.File, at("moved"), "O:BAD:(A;ID;FA;;;BG)")
	w.Put(security.File, at("extra"), "O:BAD:(A;;FA;;;BU)(A;ID;FA;;;WD)")
	changes := h.Conform(managed(h.Work, "owner: Administrators, exact: true, recurse: true, allow: [{account: SYSTEM, rights: full_control}]"))[0].Changes
	for _, name := range []string{"plain/file", "closed/file", "moved", "extra"} {
		w.Want(security.File, at(name), "O:BAD:AI(A;ID;FA;;;SY)")
	}
	w.Want(security.Folder, at("closed"), "O:BAD:(A;OICIID;FA;;;SY)")
	if w.Writes != 3 || changes.Has(at("plain")) || changes.Has(at("closed/file")) || !changes.Has(at("moved")) {
		t.Errorf("%d writes, for %s", w.Writes, value.Repr(changes))
	}
}

func TestNothingIsWrittenForABadState(t *testing.T) {
	for sls, want := range map[string]string{
		managed(app, `owner: SYSTEM, allow: [{account: alice, rights: read}, {account: nobody, rights: read}]`): "there is no account nobody",
		managed(app, `sddl: 'D:(A;;KA;;;S-1-5-21-9-9-9-9)'`):                                                    "there is no account S-1-5-21-9-9-9-9",
		managed(app, `absent: Users`):                                                            `allow BUILTIN\Users: read (this_key_subkeys, inherited)`,
		managed(app, `only_writers: [SYSTEM, alice]`):                                            `the owner, BUILTIN\Administrators, can change`,
		managed(app, `only_writers: SYSTEM, allow: {account: alice, rights: write}`):             "only_writers forbids",
		managed(app, `allow: {account: alice, rights: modify}`):                                  `a registry key has no right "modify"`,
		managed(app, `allow: {account: alice}`):                                                  "names no rights",
		managed(app, `allow: {rights: read}`):                                                    "names no account",
		managed(app, `allow: {account: alice, right: read}`):                                     `an entry has no "right"`,
		managed(app, `allow: {account: CREATOR OWNER, rights: read, applies_to: this_key_only}`): "would apply to nothing",
		managed(app, `exact: true, inherit: false`):                                              "no entry that allows anything",
		managed(app, `exact: true, inherit: false, copy_inherited: true`):                        "exact would remove",
		managed(app, `copy_inherited: true`):                                                     "needs inherit: False",
		managed(app, `owner: SYSTEM, sddl: 'O:BA'`):                                              "other arguments set too",
		managed(app, `sddl: 'D:NO_ACCESS_CONTROL'`):                                              "null DACL",
		managed(app, `recurse: true`):                                                            "nothing is asked",
		managed(app+"x", `owner: SYSTEM`):                                                        "there is no registry key",
		managed("web", `owner: SYSTEM`):                                                          "neither a path nor a registry key",
		managed("web", `type: service, inherit: false`):                                          "inherits nothing",
		managed(`\\other\web`, `type: service, owner: SYSTEM`):                                   "not the name of a service on this host",
		managed("site", `type: share, owner: SYSTEM`):                                            "a share has only",
		state("win_dacl.present", app, `objectType: Registry, user: alice, permission: Modify, acetype: Allow, propagation: Key`): "one of read, fullcontrol",
	} {
		h, w := standIn(t)
		if wantFailure(t, h.Apply(sls), want); w.Writes != 0 {
			t.Errorf("%s wrote", sls)
		}
	}
}
