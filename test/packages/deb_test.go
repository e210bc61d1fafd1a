//go:build hosts && linux

package packages

import (
	"testing"

	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/test/hosts/debian"
)

const (
	// traces lists what is named for Natron or Salt, but for the kernel's and systemd's own records.
	traces = `find /etc /usr /var /run /root /home -path /run/systemd -prune -o \( -name '*natron*' -o -name salt -o -name 'salt-*' \) -print`
	keys   = `cat /var/lib/natron-*/pki/*.key /var/lib/natron-*/pki/*.crt | sha256sum`
	pids   = `systemctl show --value -p MainPID natron-minion`

	// The last state outlasts the minion's drain_timeout, which a restart by SIGTERM would enforce.
	upgrade = `
natron-minion:
  pkg.latest
{% if grains.id == 'hub' %}
natron:
  pkg.installed:
    - sources: [natron: /mnt/next/natron_` + next + `_{{ grains.osarch }}.deb]
{% endif %}
afterwards:
  cmd.run: [name: sleep 2; echo went on]
`
)

func TestDebsInstallJoinApplyUpgradeAndPurge(t *testing.T) {
	t.Parallel()
	hub := boot(t, debian.Image{})
	web := boot(t, debian.Image{Installed: []string{"openssh-client"}, Available: []string{"openssh-server"}})
	hub.Cable(web)
	both := map[string]*debian.Host{"hub": hub, "web": web}

	hub.Sh("apt-get install -y /mnt/dist/*.deb")
	web.Sh("apt-get install -y /mnt/dist/natron-minion_*.deb")
	hub.Expect("systemctl is-active natron-master natron-minion", "inactive\ninactive")
	expectWords(t, hub, "systemd-analyze verify natron-master.service natron-minion.service 2>&1 | grep natron || echo sound", "sound")
	hub.Sh("cp -R /mnt/examples/ssh /srv/ssh")
	hub.Write("/etc/natron/master.d/roots.conf", "file_roots: {base: [/srv/ssh/states]}\npillar_roots: {base: [/srv/ssh/pillar]}\n")
	// Root's commands, before the master's first start, must leave it nothing that it cannot read.
	token := hub.Sh("natron key token --uses 2 --master " + debian.MasterAddress)
	secret := hub.Sh("echo hush | natron secret encrypt")
	hub.Sh("systemctl enable --now natron-master")
	for id, h := range both {
		h.Write("/etc/natron/minion.d/join.conf", "id: "+id+"\ndrain_timeout: 1\njoin_token: "+token+"\n")
		h.Sh("systemctl enable --now natron-minion")
	}
	await(t, hub, "natron -L hub,web test.ping")
	hub.Expect("ps -o user= -C natron", "natron")
	expectWords(t, hub, "natron doctor", "The minion", "The master", "2 up, none down", "No problem found")
	expectWords(t, web, "natron-minion doctor", "web is accepted", "No problem found")
	expectWords(t, hub, "salt web test.ping; salt-key -L; salt-run manage.up; salt-call grains.get id", "True", "Accepted Keys", "- web", "hub")
	hub.Expect(`bash -c '. /usr/share/bash-completion/completions/salt; COMP_LINE="salt w" COMP_POINT=6 COMP_WORDS=(salt w) COMP_CWORD=1; _salt salt w; echo $COMPREPLY'`, "web")
	hub.Expect("ls -d /etc/salt /var/*/salt /run/salt* 2>/dev/null", "")

	key := web.Sh("ssh-keygen -q -t ed25519 -N '' -f /root/key; cat /root/key.pub")
	hub.Write("/srv/ssh/pillar/ssh.sls", "users: {admin: {keys: ['"+key+"']}}\nword: "+secret+"\n")
	hub.Sh("natron web state.apply")
	web.Expect("ssh -q -i /root/key -o StrictHostKeyChecking=no -o BatchMode=yes admin@127.0.0.1 id -Gn", "admin operators")
	hub.Expect("natron web pillar.get word unmask=True --out=txt", "web: hush")

	hub.Sh("natron web cmd.run 'sleep 600 >/dev/null 2>&1 &'; systemctl reload natron-master natron-minion")
	job := hub.Sh("natron web test.echo remembered -v | grep -o '[0-9]\\{20\\}'")
	hubKeys, webKeys := hub.Sh(keys), web.Sh(keys)
	hub.Write("/srv/ssh/states/upgrade.sls", upgrade)
	for _, h := range both {
		h.Sh("cd /srv/mirror; cp /mnt/next/natron-minion_*.deb .; " + debian.IndexScript + "; apt-get update")
	}
	expectWords(t, hub, "natron '*' state.apply upgrade --out=yaml >/tmp/out; echo exit $?; grep -c 'stdout: went on' /tmp/out; cat /tmp/out",
		"exit 0\n2\n", "old: "+version.Number(), "new: "+next)
	await(t, hub, "natron run manage.versions --out=yaml | grep -c ': "+next+"' | grep -x 3")
	hub.Expect(keys, hubKeys)
	web.Expect(keys, webKeys)
	expectWords(t, hub, "natron run jobs.lookup_jid "+job, "remembered")
	expectWords(t, hub, "natron '*' test.ping && natron doctor", "No problem found")

	before := web.Sh(pids)
	if web.Sh("systemctl restart natron-minion; "+pids) == before {
		t.Error("the minion did not restart")
	}
	web.Expect("ps -o args= -C sleep", "sleep 600")

	hub.Sh("apt-get remove -y natron; test -e /var/lib/natron-master/pki/ca.key")
	hub.Sh("apt-get purge -y natron natron-minion natron-salt-links")
	web.Sh("apt-get purge -y natron-minion")
	for _, h := range both {
		h.Expect(traces+"; pgrep natron; systemctl --failed --no-legend | grep natron", "")
	}
}

func TestDoctorFindsWhatAPackagedMasterCannotRead(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{})
	h.Sh("apt-get install -y /mnt/dist/natron_*.deb; systemctl start natron-master")
	await(t, h, "natron doctor")
	h.Sh("mkdir -p /srv/pillar; (umask 077; touch /srv/pillar/top.sls)")
	expectWords(t, h, "natron doctor", "as natron: open /srv/pillar/top.sls: permission denied", "chgrp -R natron /srv/pillar")
	h.Sh("chgrp -R natron /srv/pillar && chmod -R g+rX /srv/pillar; natron doctor")

	h.Sh("chown root /var/lib/natron-master/pki/ca.key")
	expectWords(t, h, "natron doctor", "ca.key: permission denied", "chown -R natron /var/lib/natron-master/pki")
	h.Sh("chown -R natron /var/lib/natron-master/pki; natron doctor")

	expectWords(t, h, "setpriv --reuid=nobody --regid=nogroup --clear-groups natron doctor master", "permission denied", "Run this as root")
	expectWords(t, h, "sed -i /^user/d /etc/natron/master; natron doctor", "Set `user: natron` in /etc/natron/master")
}

func TestOnlyTheLinksConflictWithSalt(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{})
	h.Write("/tmp/salt/DEBIAN/control", "Package: salt-common\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: stands in for Salt\n")
	h.Write("/tmp/salt/usr/bin/salt-call", "#!/bin/sh\n")
	h.Write("/tmp/salt/etc/salt/minion", "id: salts\n")
	h.Sh("dpkg-deb -b /tmp/salt; dpkg -i /tmp/salt.deb /mnt/dist/natron_*.deb /mnt/dist/natron-minion_*.deb")
	expectWords(t, h, "dpkg -i /mnt/dist/natron-salt-links_*.deb", "conflicts with salt-common")
	h.Expect("natron-minion call --local config.get conf_file --out=txt", "local: /etc/natron/minion")
}
