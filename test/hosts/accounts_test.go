//go:build hosts && linux

package hosts

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// sshImage has an ssh client, and a server that apt can install.
func sshImage() debian.Image {
	return debian.Image{Installed: []string{"openssh-client"}, Available: []string{"openssh-server"}}
}

func TestUsersAndGroups(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{})
	created := h.Conform(`
		staffers: {group.present: [gid: 3000]}
		robots: {group.present: [system: True]}
		ann:
		  user.present: [gid: staffers, groups: [robots, adm], optional_groups: [nosuch, video], remove_groups: False, shell: /bin/bash,
		    fullname: Änn Ö, workphone: 0123, password: '$6$salt$hash', maxdays: 90, expire: 30000]
		bot: {user.present: [system: True, createhome: False, home: /srv/bot, usergroup: True]}
		/home/ann/notes: {file.managed: [user: ann, group: staffers, contents: hi]}
		crew: {group.present: [members: [bot, ann]]}`)
	h.Expect("getent passwd ann", "ann:x:1000:3000:Änn Ö,,0123:/home/ann:/bin/bash")
	h.Expect("id -Gn ann | xargs -n1 | sort | xargs; getent group crew | cut -d: -f4; id -gn bot; ls /srv | grep bot", "adm crew robots staffers video\nbot,ann\nbot")
	h.Expect("getent shadow ann | cut -d: -f2,5,8; ls -A /home/ann | grep bashrc", "$6$salt$hash:90:30000\n.bashrc")
	if ann := created[2].String(); strings.Contains(ann, "$6$") || !strings.Contains(ann, `"password":"XXX-REDACTED-XXX"`) {
		t.Errorf("the password is not redacted in %s", ann)
	}

	h.Conform("solo: {group.present: [gid: 3100], user.present: [uid: 3100, gid: solo, groups: [solo]]}")
	h.Expect("getent group solo", "solo:x:3100:")

	h.Refuses("ann: {user.present: [uid: 1500]}", "allow_uid_change")
	h.Refuses("ann: {user.present: [groups: [nosuch]]}", "not present: nosuch")
	h.Refuses("sudo: user.present", "set gid: sudo")
	h.Refuses("'-r': user.present", "cannot be the name")
	h.Refuses(`ann: {user.present: [password: "x\nroot:y"]}`, "line break")
	h.Refuses("other: {group.present: [gid: 3000]}", "already taken by staffers")
	h.Refuses("early: {group.present: [members: [later, daemon]]}", "cannot join group early: later")
	h.Expect("getent group early | cut -d: -f4", "daemon")
	h.Refuses("staffers: group.absent", "primary group of user ann")

	h.Conform(`
		ann:
		  user.present: [uid: 1500, allow_uid_change: True, groups: [adm, audio], home: /srv/ann, persist_home: True,
		    shell: /bin/sh, fullname: Ann, password: open sesame, hash_password: True, password_lock: True, date: 19000]`)
	h.Expect("getent passwd ann; id -Gn ann; cat /srv/ann/notes; passwd -S ann | cut -d' ' -f2,3", "ann:x:1500:3000:Ann,,0123:/srv/ann:/bin/sh\nstaffers adm audio\nhi\nL 2022-01-08")
	h.Conform("ann: {user.present: [password_lock: False]}")
	h.Expect(`perl -e '$h = (getpwnam "ann")[1]; print crypt("open sesame", $h) eq $h'`, "1")
	h.Sh("echo 'ann:open sesame' | chpasswd") // The system's own method, yescrypt.
	if changed := h.Apply("ann: {user.present: [password: open sesame, hash_password: True]}").Changed(); len(changed) > 0 {
		t.Error("a password that was already right was hashed again")
	}

	h.Conform(`
		bot: {user.present: [groups: [audio], remove_groups: False, empty_password: True]}
		crew: {group.present: [gid: 3500, addusers: [daemon], delusers: [bot]]}`)
	h.Expect("getent group crew; getent shadow bot | cut -d: -f1,2; stat -c %U /srv/bot", "crew:x:3500:daemon\nbot:\nbot")

	h.Conform(`
		ann: {user.absent: [purge: True]}
		bot: user.absent
		staffers: group.absent
		own: {group.absent: [name: bot]}`)
	h.Expect("getent passwd ann bot; getent group staffers bot; ls /srv | grep -E 'ann|bot'", "bot")
}

func TestAccountFunctions(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{})
	for _, call := range []string{
		"group.add team 4000", "user.add cy 4001 team", "user.chshell cy /bin/dash", "user.chfullname cy Cy", "user.chgroups cy adm,video",
		"group.deluser video cy", "group.members team daemon,bin", "group.chgid team 4002", "user.chuid cy 4003", "user.chhome cy /srv/cy True",
		"shadow.set_password cy $1$a$b", "shadow.set_maxdays cy 7", "shadow.set_date cy 100", "shadow.lock_password cy", "user.rename cy di",
	} {
		if got := h.Call(strings.Fields(call)...); got != "true" {
			t.Fatalf("%s gave %s", call, got)
		}
	}
	h.Expect("getent passwd di; getent group team; id -Gn di", "di:x:4003:4002:Cy:/srv/cy:/bin/dash\nteam:x:4002:daemon,bin\nteam adm")
	expectCalls(t, h, map[string]string{
		"shadow.info di":        `{"expire":-1,"inact":-1,"lstchg":100,"max":7,"min":0,"name":"di","passwd":"!$1$a$b","warn":7}`,
		"user.list_groups di":   `["adm","team"]`,
		"user.primary_group di": `"team"`,
		"user.info cy":          `{}`,
		"group.info team":       `{"gid":4002,"members":["daemon","bin"],"name":"team","passwd":"x"}`,
	})
}

func expectCalls(t *testing.T, h *debian.Host, answers map[string]string) {
	t.Helper()
	for call, want := range answers {
		if got := h.Call(strings.Fields(call)...); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", call, got, want)
		}
	}
}

func TestSSHKeys(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, sshImage())
	h.Sh("mkdir -p /srv/salt; cd /srv/salt; for k in a b c; do ssh-keygen -q -t ed25519 -N '' -C $k -f $k; done; cat b.pub c.pub >both")
	a := h.Sh("cat /srv/salt/a.pub")
	h.Conform(`
		eve: user.present
		` + a + `: {ssh_auth.present: [user: eve, options: [no-pty, 'command="echo a, b"']]}
		both: {ssh_auth.present: [user: eve, source: salt://both]}`)
	const keys = "/home/eve/.ssh/authorized_keys"
	h.Expect("ssh-keygen -lf "+keys+" | cut -d' ' -f3 | xargs; stat -c '%U %a' /home/eve/.ssh "+keys, "a b c\neve 700\neve 600")
	h.Conform("both: {ssh_auth.absent: [user: eve, source: salt://both]}")
	h.Expect("cat "+keys, `no-pty,command="echo a, b" `+a)
	h.Conform("only: {ssh_auth.manage: [user: eve, source: salt://b.pub]}")
	h.Expect("cmp /srv/salt/b.pub "+keys, "")

	for _, link := range []string{"ln -s /root/.ssh .ssh", "mkdir .ssh; ln -s /root/.ssh/authorized_keys .ssh/"} {
		h.Sh("mkdir -p /root/.ssh; su - eve -c 'rm -r .ssh; " + link + "'")
		h.Refuses(a+": {ssh_auth.present: [user: eve]}", "refusing to follow the link")
		h.Expect("ls /root/.ssh", "")
	}

	h.Apply("openssh-server: pkg.installed\nssh: service.running").Succeed(t, "set-up of a server")
	fingerprint := h.Sh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2")
	h.Refuses("localhost: {ssh_known_hosts.present: [fingerprint: 'SHA256:wrong']}", "no key that matches")
	h.Conform("localhost: {ssh_known_hosts.present: [user: root, fingerprint: '" + fingerprint + "']}\n" +
		"127.0.0.1: {ssh_known_hosts.present: [enc: ecdsa, hash_known_hosts: False]}")
	h.Expect("ssh-keygen -lF localhost | grep -v '^#' | cut -d' ' -f3; cut -d' ' -f1,2 /etc/ssh/ssh_known_hosts", fingerprint+"\n127.0.0.1 ecdsa-sha2-nistp256")
	h.Conform("localhost: {ssh_known_hosts.absent: [user: root]}")
	h.Expect("ssh-keygen -F localhost", "")
}

// BenchmarkNothingToChange times the whole command for 500 users, each with a key, and 500 packages.
func BenchmarkNothingToChange(b *testing.B) {
	h := debian.Boot(b, debian.Image{})
	h.Sh(`for i in $(seq 500); do
		echo "u$i:x:$((2000+i)):100::/home/u$i:/bin/sh" >>/etc/passwd; mkdir /home/u$i
		printf 'Package: p%s\nStatus: install ok installed\nVersion: 1.0\nArchitecture: all\nMaintainer: none\nDescription: test\n\n' $i >>/var/lib/dpkg/status
	done`)
	const sls = `{% for i in range(1, 501) %}
		u{{ i }}:
		  user.present: [uid: {{ 2000 + i }}, groups: [], shell: /bin/sh]
		  ssh_auth.present: [user: u{{ i }}, name: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA]
		p{{ i }}: pkg.installed
		{% endfor %}`
	h.Apply(sls).Succeed(b, "first run")
	for b.Loop() {
		if changed := h.Apply(sls).Succeed(b, "run").Changed(); len(changed) > 0 {
			b.Fatalf("changed %s", changed)
		}
	}
}
