//go:build hosts && linux

package hosts

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// TestSettings shares one host. That has this machine's kernel, so only what is in its own namespaces is changed.
func TestSettings(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{Installed: []string{"cron", "locales", "tzdata", "iptables", "debconf-utils", "firewalld"}})
	// firewalld starts polkit when it is first asked, which a check that nothing changes would notice.
	debian.Await(t, "firewalld", func() bool { _, running := h.Try("firewall-cmd --state"); return running })
	for _, family := range []struct {
		name string
		test func(*testing.T, *debian.Host)
	}{
		{"cron", testCron}, {"sysctl", testSysctl}, {"names", testNames}, {"mounts", testMounts}, {"zone and locale", testZoneAndLocale},
		{"alternatives", testAlternatives}, {"debconf", testDebconf}, {"firewalld", testFirewalld}, {"iptables", testIptables},
		{"SELinux mode", testSELinuxMode},
	} {
		t.Run(family.name, func(t *testing.T) { family.test(t, h.For(t)) })
	}
}

func testCron(t *testing.T, h *debian.Host) {
	h.Sh(`echo '1 1 * * * mine' | crontab -`)
	h.Conform(`
		backup --all: {cron.present: [minute: '7:7', hour: 3, identifier: backup, comment: Nightly]}
		warm: {cron.present: [special: '@reboot', commented: True]}
		MAILTO: cron.env_present
		ann: user.present
		hers: {cron.present: [user: ann, minute: random]}
		again: {cron.present: [name: hers, user: ann, minute: random]}`)
	const top = "1 1 * * * mine\n# Lines below here are managed by Salt, do not edit\n"
	h.Expect("crontab -l", top+"MAILTO=\"\"\n# Nightly SALT_CRON_IDENTIFIER:backup\n7 3 * * * backup --all\n# SALT_CRON_IDENTIFIER:warm\n#DISABLED#@reboot warm")
	h.Conform(`
		backup --some: {cron.present: [dayweek: Mon, identifier: backup]}
		warm: cron.absent
		MAILTO: cron.env_absent
		gone: {cron.absent: [user: nosuch]}`)
	h.Expect("crontab -l", top+"# Nightly SALT_CRON_IDENTIFIER:backup\n* * * * mon backup --some")
	h.Refuses("x: {cron.present: [minute: 61]}", "bad minute")
	h.Refuses("x: {cron.present: [user: nosuch]}", "nosuch")
	h.Write("/srv/salt/tab", "\ufeff@daily {{ job }}\r\n@hourly é")
	h.Conform("salt://tab: {cron.file: [user: ann, template: jinja, context: {job: tidy}]}")
	h.Expect("crontab -u ann -l", "@daily tidy\n@hourly é")
	expectCalls(t, h, map[string]string{"cron.set_job ann 1 2 3 4 5 x": `"new"`, "cron.rm_job root y": `"absent"`, "cron.set_env ann A b": `"new"`})
	expectCalls(t, h, map[string]string{
		"cron.get_entry ann cmd=x": `{"cmd":"x","comment":null,"commented":false,"daymonth":"3","dayweek":"5","hour":"2","identifier":null,"minute":"1","month":"4"}`,
	})
}

func testSysctl(t *testing.T, h *debian.Host) {
	h.Conform(`
		net.ipv4.ip_default_ttl: {sysctl.present: [value: 77]}
		net.ipv4.ip_local_port_range: {sysctl.present: [value: 20000 30000, config: /etc/sysctl.d/ports.conf]}`)
	h.Expect("sysctl -n net.ipv4.ip_default_ttl net.ipv4.ip_local_port_range; tail -n1 /etc/sysctl.d/99-salt.conf", "77\n20000\t30000\nnet.ipv4.ip_default_ttl = 77")
	h.Sh("sysctl net.ipv4.ip_default_ttl=64")
	h.Conform("net.ipv4.ip_default_ttl: {sysctl.present: [value: 77]}")
	h.Refuses("net.ipv4.ip_default_ttl: {sysctl.present: [value: 999]}", "invalid argument")
	h.Refuses("net.ipv4.nosuch: {sysctl.present: [value: 1]}", "does not exist")
	h.Expect("grep -v '^#' /etc/sysctl.d/99-salt.conf", "net.ipv4.ip_default_ttl = 999\nnet.ipv4.nosuch = 1")
	h.Conform("net.ipv4.ip_default_ttl: {sysctl.present: [value: 77]}")
	expectCalls(t, h, map[string]string{"sysctl.get net.ipv4.ip_default_ttl": `"77"`, "sysctl.persist net.ipv4.ip_default_ttl 77": `"Already set"`})
}

func testNames(t *testing.T, h *debian.Host) {
	h.Sh(`printf '\n# Ours\n10.0.0.9   db old\n' >>/etc/hosts; printf 'staff: a,\n  b # all\n' >/etc/aliases`)
	h.Write("/usr/sbin/newaliases", "#!/bin/sh\ncp /etc/aliases /etc/aliases.db\n")
	h.Conform(`
		db: {host.present: [ip: [10.0.0.1, 'fd00::1'], clean: True, comment: Primary]}
		web: {host.present: [ip: 10.0.0.2, names: [web, www]]}
		10.0.0.3: {host.only: [hostnames: [a, b]]}
		root: {alias.present: [target: [ann, bo]]}
		staff: {alias.present: [target: 'a, b']}`)
	h.Expect("for n in 10.0.0.1 www b old; do echo $(getent hosts $n); done; cat /etc/aliases.db",
		"10.0.0.1 db\n10.0.0.2 web www\n10.0.0.3 a b\n10.0.0.9 old\nstaff: a,\n  b # all\nroot: ann, bo")
	h.Conform("www: {host.absent: [ip: 10.0.0.2]}\n10.0.0.3: {host.only: [hostnames: []]}\nstaff: alias.absent")
	h.Expect("tail -n+2 /etc/hosts; cat /etc/aliases", "# Ours\n10.0.0.9\t\told\n10.0.0.1\t\tdb\t\t# Primary\nfd00::1\t\tdb\t\t# Primary\n10.0.0.2\t\tweb\nroot: ann, bo")
	h.Refuses("x: {host.present: [ip: 10.0.0.256]}", "Invalid IP")
	expectCalls(t, h, map[string]string{
		"hosts.get_ip web": `"10.0.0.2"`, "hosts.has_pair 10.0.0.2 www": "false", "aliases.get_target root": `"ann, bo"`, "system.set_computer_name renamed": "true",
	})
	h.Expect("uname -n; cat /etc/hostname; echo $(head -n1 /etc/hosts)", "renamed\nrenamed\n127.0.0.1 localhost renamed")
}

func testMounts(t *testing.T, h *debian.Host) {
	tmpfs := func(options string) string {
		return "/mnt/a b/: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: True, opts: '" + options + "']}\n"
	}
	const bind = "/mnt/bound: {mount.mounted: [device: /mnt/a b/sub, fstype: none, mkmnt: True, opts: [bind, ro]]}\n"
	const show = "findmnt -nro OPTIONS '/mnt/a b' | sed s/,inode64//"
	h.Conform(tmpfs("size=2M,noexec,mode=1777,nofail") + "/mnt/a b/sub: file.directory\n" + bind)
	h.Expect(show+"; findmnt -nro VFS-OPTIONS /mnt/bound | cut -c-2; findmnt -snro TARGET", "rw,noexec,relatime,size=2048k\nro\n/mnt/a\\x20b\n/mnt/bound")
	h.Conform(tmpfs("size=4m,nosuid"))
	h.Expect(show+"; findmnt -snro OPTIONS '/mnt/a b'; ls '/mnt/a b'", "rw,nosuid,relatime,size=4096k\nsize=4m,nosuid\nsub")
	h.Conform(tmpfs("size=4m"))
	h.Expect(show, "rw,relatime,size=4096k")
	expectCalls(t, h, map[string]string{"mount.is_mounted /mnt/bound": "true", "mount.is_mounted /mnt": "false"})

	h.Refuses("/mnt/bound: {mount.mounted: [device: /dev/nosuch, fstype: ext4]}", "/dev/nosuch")
	h.Refuses("/mnt/c: {mount.mounted: [device: x, fstype: nosuch, mkmnt: True]}", "mount exited")
	h.Refuses("/mnt/d: {mount.mounted: [device: tmpfs, fstype: tmpfs]}", "not present")
	h.Conform("/mnt/bound: {mount.mounted: [device: /srv, fstype: none, opts: bind]}")
	h.Expect("ls -d /mnt/bound/salt; findmnt -snro SOURCE", "/mnt/bound/salt\ntmpfs\n/srv")

	h.Conform(`
		/mnt/bound: {mount.unmounted: [persist: True]}
		/mnt/a b: mount.unmounted
		old: {mount.fstab_absent: [name: tmpfs, fs_file: /mnt/a b]}
		tmpfs: {mount.fstab_present: [fs_file: /mnt/c, fs_vfstype: tmpfs]}`)
	h.Expect("findmnt -nro TARGET | grep ^/mnt; findmnt -snro TARGET", "/mnt/c\n/mnt/c")
}

func testZoneAndLocale(t *testing.T, h *debian.Host) {
	h.Conform("Asia/Tokyo: timezone.system\nde_DE.ISO-8859-15@euro: locale.present\nen_GB: locale.system")
	h.Expect("date +%Z; cat /etc/timezone /etc/default/locale | grep -v '^#'; locale -a | grep _; grep '^[a-z]' /etc/locale.gen",
		"JST\nAsia/Tokyo\nLANG=en_GB\nde_DE.iso885915@euro\nen_GB\nen_GB.iso88591\nen_GB ISO-8859-1\nde_DE.ISO-8859-15@euro ISO-8859-15")
	h.Refuses("../../../etc/passwd: timezone.system", "Can't find")
	h.Refuses("xx_YY.UTF-8: locale.present", "no definition")
	expectCalls(t, h, map[string]string{
		"timezone.get_zone": `"Asia/Tokyo"`, "timezone.get_offset": `"+0900"`, "timezone.get_hwclock": `"UTC"`, "locale.get_locale": `"en_GB"`, "locale.avail C.UTF-8": "true",
	})
}

func testAlternatives(t *testing.T, h *debian.Host) {
	const selected = "update-alternatives --query tool | grep -E '^(Status|Value)' | cut -d' ' -f2"
	h.Conform(`
		low: {alternatives.install: [name: tool, link: /usr/bin/tool, path: /bin/true, priority: 1]}
		high: {alternatives.install: [name: tool, link: /usr/bin/tool, path: /bin/false, priority: 2]}
		tool: {alternatives.set: [path: /bin/true]}`)
	h.Expect(selected, "manual\n/bin/true")
	expectCalls(t, h, map[string]string{
		"alternatives.show_current tool": `"/bin/true"`, "alternatives.show_current nosuch": "false",
		"alternatives.check_installed tool /bin/false": "false", "alternatives.check_exists tool /bin/false": "true",
	})
	h.Refuses("tool: {alternatives.set: [path: /bin/tr]}", "doesn't exist")
	h.Conform("tool: alternatives.auto")
	h.Expect(selected, "auto\n/bin/false")
	h.Conform("a: {alternatives.remove: [name: tool, path: /bin/false]}\nb: {alternatives.remove: [name: tool, path: /bin/true]}")
	h.Expect("ls /usr/bin/tool 2>/dev/null", "")
}

func testDebconf(t *testing.T, h *debian.Host) {
	h.Write("/srv/salt/answers", "# Ours\r\napp app/name string two \\\r\nwords")
	results := h.Conform(`
		app: {debconf.set: [data: {app/on: {type: boolean, value: 'false'}, app/key: {type: password, value: hunter2}}]}
		more: {debconf.set_file: [source: salt://answers]}`)
	if strings.Contains(results[0].String(), "hunter2") {
		t.Errorf("the password is shown: %s", results[0])
	}
	h.Expect(`printf 'get app/%s\n' on key name | debconf-communicate -f noninteractive`, "0 false\n0 hunter2\n0 two words")
}

func testFirewalld(t *testing.T, h *debian.Host) {
	h.Conform(`
		app: {firewalld.service: [ports: [81/tcp]]}
		edge: {firewalld.present: [default: True, masquerade: True, ports: [80/tcp, 53/udp], services: [app], interfaces: [eth7], ` +
		`sources: [10.1.0.0/16], block_icmp: [echo-reply], port_fwd: ['88:80:tcp'], rich_rules: ["rule family='ipv4' source address=10.0.0.1 accept"]]}`)
	const show = "firewall-cmd --list-all | grep -E '^edge|^\t|^  (ports|services|masq|interf|sources|icmp-blocks)' | xargs"
	h.Expect(show, "edge (active) interfaces: eth7 sources: 10.1.0.0/16 services: app ports: 80/tcp 53/udp masquerade: yes "+
		"port=88:proto=tcp:toport=80:toaddr= icmp-blocks: echo-reply rule family=ipv4 source address=10.0.0.1 accept")
	// Each call of firewall-cmd takes most of a second, so this one is only applied.
	h.Apply("edge: {firewalld.present: [masquerade: False, ports: [80/tcp], prune_ports: True, prune_rich_rules: True]}").Succeed(t, "pruning")
	h.Expect(show, "edge (active) interfaces: eth7 sources: 10.1.0.0/16 services: app ports: 80/tcp masquerade: no "+
		"port=88:proto=tcp:toport=80:toaddr= icmp-blocks: echo-reply")
	h.Sh("systemctl stop firewalld")
	h.Refuses("edge: firewalld.present", "not running")
}

func testIptables(t *testing.T, h *debian.Host) {
	h.Conform(`
		WEB: iptables.chain_present
		to web: {iptables.append: [chain: INPUT, jump: WEB, proto: tcp, dports: [80, 443], comment: not for $you, save: True]}
		ssh: {iptables.insert: [chain: INPUT, position: 1, jump: ACCEPT, proto: tcp, dport: 22, source: '! 10.0.0.0/8', match: state, connstate: NEW, save: True]}
		both: {iptables.append: [chain: WEB, save: True, rules: [{jump: REJECT, proto: tcp, reject-with: tcp-reset, tcp-flags: 'SYN,ACK SYN'}, {if: lo, jump: RETURN}]]}
		six: {iptables.append: [family: ipv6, chain: INPUT, jump: DROP, source: 'fd00::/8']}
		forward: {iptables.set_policy: [chain: FORWARD, policy: DROP, save: True]}`)
	const rules = `-A INPUT ! -s 10.0.0.0/8 -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
-A INPUT -p tcp -m multiport --dports 80,443 -m comment --comment "not for $you" -j WEB
-A WEB -p tcp -m tcp --tcp-flags SYN,ACK SYN -j REJECT --reject-with tcp-reset
-A WEB -i lo -j RETURN`
	h.Expect("iptables -S | grep -e ^-A -e DROP; ip6tables -S INPUT | tail -n1", "-P FORWARD DROP\n"+rules+"\n-A INPUT -s fd00::/8 -j DROP")
	h.Expect("grep ^-A /etc/iptables/rules.v4", rules)
	expectCalls(t, h, map[string]string{"iptables.get_policy filter FORWARD": `"DROP"`, "iptables.check_chain filter WEB": "true"})
	h.Refuses("bad: {iptables.append: [chain: INPUT, nosuch: 1]}", "--nosuch")
	h.Conform(`
		to web: {iptables.delete: [chain: INPUT, jump: WEB, proto: tcp, dports: '80,443', comment: not for $you]}
		WEB: iptables.chain_absent
		all: {iptables.flush: [family: ipv6]}`)
	h.Expect("iptables -S | grep -c -e WEB -e '^-A'; ip6tables -S | grep -c ^-A", "1\n0")
}

// The kernel has no SELinux, so scripts stand in for its two tools. The file is the real one.
func testSELinuxMode(_ *testing.T, h *debian.Host) {
	h.Write("/etc/selinux/config", "SELINUX=permissive\n")
	h.Write("/usr/sbin/getenforce", "#!/bin/sh\ngrep -qs 1 /run/enforce && echo Enforcing || echo Permissive\n")
	h.Write("/usr/sbin/setenforce", "#!/bin/sh\necho $1 >/run/enforce\n")
	h.Conform("enforcing: selinux.mode")
	h.Expect("cat /run/enforce /etc/selinux/config", "1\nSELINUX=enforcing")
}
