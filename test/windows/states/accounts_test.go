package states

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/shares"
)

const teamAndUser = `
Команда: group.present
Иван:
  user.present:
    - password: Пароль-7391x
    - fullname: 伊万, Petrov
    - groups: [Команда, Users]
    - optional_groups: [none]
    - win_description: For tests
    - win_homedrive: 'H:'
    - win_password_never_expires: True
    - expire: 30000
admins: {group.present: [name: S-1-5-32-544, addusers: [иван]]}
`

func TestUsersAndGroupsInAnyScriptAndLanguage(t *testing.T) {
	h, system := pretend(t)
	results := h.ConformOnce(teamAndUser)
	hidden(t, results, "7391x")
	same(t, results[2].Changes, `{'addusers': ['PC\\Иван']}`)
	h.expect(`user.list_groups ИВАН => ['Администраторы', 'Команда', 'Пользователи']`)
	same(t, h.Conform(`Иван: {user.present: [groups: ['BUILTIN\Users'], password: Пароль-7391x]}`)[0].Changes, `{'groups': ['Пользователи']}`)
	system.groups["КОМАНДА"].Members = []security.SID{"S-1-5-21-7-7-7-7"}
	h.refuses(`Команда: {group.present: [members: [nobody]]}`, "do not exist")
	h.keeps(`Команда: {group.present: [addusers: [S-1-5-21-7-7-7-7], delusers: [nobody]]}`)
	same(t, h.Conform(`Команда: {group.present: [members: [anna, '.\Иван', 'CORP\ANNA']]}`)[0].Changes,
		`{'addusers': ['CORP\\anna', 'PC\\Иван'], 'delusers': ['S-1-5-21-7-7-7-7']}`)
	h.keeps(`anna: user.absent`)
	h.Conform(`{Иван: {user.absent: [purge: True]}, Команда: group.absent}`)
	same(t, system.events, "delete the profile of Иван")
	h.refuses(`CORP\anna: user.present`, "cannot be the name of a local account")
	h.refuses(`a-name-of-21-letters-: user.present`, "longer than")
	h.refuses(`bob: {user.present: [groups: [none]]}`, "does not exist")
	h.expect(`user.list_users => []`)
}

func TestDryRunsCannotLockAUserOut(t *testing.T) {
	h, system := pretend(t)
	h.Conform(`bob: user.present`)
	if len(system.users["BOB"].password) < 20 {
		t.Error("a user with no password given must have one that nobody knows")
	}
	system.users["BOB"].password = "known"
	h.keeps(`bob: {user.present: [password: known]}`)
	h.keeps(`bob: {user.present: [password: other, enforce_password: False]}`)
	for range 5 {
		h.DryRun(`bob: {user.present: [password: other]}`)
	}
	same(t, system.users["BOB"].BadLogons, "1")
	h.Conform(`bob: {user.present: [password: other]}`)
	system.users["BOB"].password, system.users["BOB"].PasswordChanged = "changed by bob", time.Now().Add(time.Minute)
	h.Conform(`bob: {user.present: [password: other]}`)
	same(t, system.users["BOB"].password, "other")
}

func TestAccountFunctions(t *testing.T) {
	h, system := pretend(t)
	h.expect(`
		group.add ops => True
		user.add bob password=007 groups=ops,Users description=d => True
		user.chgroups bob Administrators => True
		user.removegroup bob OPS => True
		user.list_groups bob => ['Администраторы', 'Пользователи']
		user.chgroups bob administrators append=False => True
		group.members ops bob,anna => True
		group.deluser ops PC\bob => True
		group.info ops => {'name': 'ops', 'passwd': None, 'gid': None, 'members': ['CORP\\anna']}
		group.adduser ops nobody => ERROR no account nobody
		user.update bob account_disabled=True expired=True expiration_date=2031-02-03 => True
		user.update bob expiration_date=soon => ERROR not a date
		user.chshell bob /bin/sh => ERROR no such setting
		user.get_user_sid Administrators => 'S-1-5-32-544'
		user.info nobody => {}
		group.delete ops => True
		group.list_groups => ['Администраторы', 'Пользователи']`)
	bob := system.users["BOB"]
	same(t, bob.Settings(), `{'name': 'bob', 'fullname': '', 'description': 'd', 'home': '', 'homedrive': '', 'profile': '', 'logonscript': '', `+
		`'expiration_date': '2031-02-03 00:00:00', 'expired': True, 'account_disabled': True, 'account_locked': False, `+
		`'password_never_expires': False, 'disallow_change_password': False}`)
	same(t, bob.password, "007")
}

func TestAShareKeepsItsDescriptorWhenItMoves(t *testing.T) {
	h, system := pretend(t)
	if err := os.Mkdir(filepath.Join(h.Work, "b"), 0o755); err != nil {
		t.Fatal(err)
	}
	h.Conform(`Сайт: {win_share.present: [path: '@WORK@']}`)
	same(t, system.shares["САЙТ"].Security.String(), "D:(A;;0x1200a9;;;WD)")
	h.Conform(`ops: group.present
Сайт: {win_share.present: [path: '@WORK@', full_access: [Administrators], change_access: [ops], no_access: [anna], caching: none, encrypt_data: True, max_users: 5]}`)
	moved := h.Conform(`Сайт: {win_share.present: [path: '@WORK@/b']}`)
	same(t, moved[0].Changes.Len(), "1")
	share := system.shares["САЙТ"]
	same(t, share.Security.String(), "D:(D;;FA;;;"+domainUser+")(A;;FA;;;BA)(A;;0x1301bf;;;S-1-5-21-1-2-3-1005)")
	same(t, int(share.Flags), "32816")
	h.refuses(`a: {win_share.present: [path: '@WORK@/none']}`, "no folder")
	h.refuses(`a: {win_share.present: [path: '@WORK@', read_access: [nobody]]}`, "no account")
	h.expect(`win_share.list => ['Сайт']`)
	h.Conform(`сайт: win_share.absent`)
}

// oldServer cannot encrypt a share.
type oldServer struct{ *standIn }

func (s oldServer) ChangeShare(from, to shares.Share) error {
	if to.Flags != 0 {
		return errors.ErrUnsupported
	}
	return s.standIn.ChangeShare(from, to)
}

func TestAShareThatCannotBeEncryptedIsNotLeftOpen(t *testing.T) {
	h, system := pretend(t)
	h.Runner = oldServer{system}
	h.failed(h.Apply(`a: {win_share.present: [path: '@WORK@', encrypt_data: True]}`), "unsupported")
	h.expect(`win_share.list => []`)
}
