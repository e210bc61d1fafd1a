//go:build unix

package sysconf

import (
	"os"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/statetest"
)

// What can run on a booted host is tested in test/hosts. The output here is model-written, in each tool's documented format.

type exchanges = []commandtest.Exchange

func ran(command, stdout string) commandtest.Exchange {
	return commandtest.Exchange{Command: command, Stdout: stdout}
}

func TestScriptedTools(t *testing.T) {
	const (
		lsmod    = "Module                  Size  Used by\nloop                   32768  0\n"
		bridged  = lsmod + "br_netfilter           32768  0\nbridge                311296  1 br_netfilter\n"
		kldstat  = "Id Refs Address                Size Name\n 1    7 0xffffffff80200000  1f30590 kernel\n"
		pf       = kldstat + " 2    1 0xffffffff82718000    4d038 pf.ko\n"
		mounted  = "/dev/ada0p2\t\t/\t\t\tufs\trw\t\t1 1\ntmpfs\t\t\t/natron-test\t\ttmpfs\trw,nosuid\t0 0\n"
		swapinfo = "Device          1K-blocks     Used    Avail Capacity\n"
		booleans = "SELinux boolean                State  Default Description\n\nhttpd_can_sendmail             (on   ,  off)  Allow httpd to can sendmail\n"
		contexts = "/srv/www(/.*)?                                     all files          system_u:object_r:var_t:s0 \n"
		ports    = "http_port_t                    tcp      80, 81, 8008-8010\n"
		modules  = "400 app       pp  disabled\n100 app       pp\n"
	)
	for _, c := range []struct {
		kernel, sls string
		script      exchanges
		want, file  string // Part of the result, and the text of @WORK@/file.
	}{
		{
			"Linux", "br-netfilter: kmod.present", exchanges{ran("lsmod", lsmod), ran("modprobe br-netfilter", ""), ran("lsmod", bridged)},
			"True, changes {'br_netfilter': 'loaded', 'bridge': 'loaded'}", "",
		},
		{"Linux", "all: {kmod.present: [mods: [loop, br-netfilter]]}", exchanges{ran("lsmod", bridged)}, "True, changes {}", ""},
		{"Linux", "br_netfilter: kmod.absent", exchanges{ran("lsmod", bridged), ran("rmmod br_netfilter", ""), ran("lsmod", lsmod)}, "'bridge': 'removed'", ""},
		{"Linux", "x: kmod.present", exchanges{ran("lsmod", lsmod), {Command: "modprobe x", Code: 1, Stderr: "Module x not found"}}, "False, changes {}", ""},
		{"Linux", "-r: kmod.present", nil, "not a valid module name", ""},
		{
			"FreeBSD", "pf: kmod.present", exchanges{ran("kldstat", kldstat), {Command: "kldstat -q -m pf", Code: 1}, ran("kldload pf", ""), ran("kldstat", pf)},
			"{'pf': 'loaded'}", "",
		},
		{"FreeBSD", "ufs: kmod.present", exchanges{ran("kldstat", kldstat), ran("kldstat -q -m ufs", "")}, "True, changes {}", ""},
		{"FreeBSD", "pf: kmod.absent", exchanges{ran("kldstat", pf), ran("kldunload pf", ""), ran("kldstat", kldstat)}, "{'pf': 'removed'}", ""},

		{
			"FreeBSD", "kern.maxfiles: {sysctl.present: [value: 9, config: @WORK@/file]}",
			exchanges{ran("sysctl -n kern.maxfiles", "8\n"), ran("sysctl kern.maxfiles=9", "kern.maxfiles: 8 -> 9\n")}, "{'kern.maxfiles': 9}", "kern.maxfiles=9\n",
		},
		{
			"FreeBSD", "a.b: {sysctl.present: [value: 9, config: @WORK@/file]}",
			exchanges{{Command: "sysctl -n a.b", Code: 1, Stderr: "sysctl: unknown oid 'a.b'"}}, "does not exist", "a.b=9\n",
		},
		{
			"FreeBSD", "a.b: {sysctl.present: [value: 9, config: @WORK@/file]}",
			exchanges{ran("sysctl -n a.b", "8\n"), {Command: "sysctl a.b=9", Code: 1, Stderr: "sysctl: oid 'a.b' is read only"}}, "read only", "a.b=9\n",
		},
		{
			"FreeBSD", "sshd_enable: {sysrc.managed: [value: YES]}",
			exchanges{ran("sysrc -v sshd_enable", "/etc/defaults/rc.conf: sshd_enable: NO\n"), ran("sysrc -v sshd_enable=YES", "")},
			"'new': {'/etc/rc.conf': {'sshd_enable': 'YES'}}", "",
		},
		{"FreeBSD", "a: {sysrc.managed: [value: 'b: c', jail: www]}", exchanges{ran("sysrc -v -j www a", "/etc/rc.conf: a: b: c\n")}, "True, changes {}", ""},
		{"FreeBSD", "a: sysrc.absent", exchanges{ran("sysrc -v a", "/etc/rc.conf: a: \n"), ran("sysrc -v -x a", "")}, "'new': 'a removed'", ""},
		{"FreeBSD", "a: sysrc.absent", exchanges{ran("sysrc -v a", "/etc/defaults/rc.conf: a: NO\n")}, "True, changes {}", ""},
		{"FreeBSD", "a: sysrc.absent", exchanges{{Command: "sysrc -v a", Code: 1, Stderr: "sysrc: unknown variable 'a'"}}, "True, changes {}", ""},
		{
			"FreeBSD", "/natron-test: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: 'defaults,noexec', config: @WORK@/file]}",
			exchanges{ran("mount -p", mounted), ran("mount -u -o rw,noexec -t tmpfs tmpfs /natron-test", "")},
			"options (noexec) changed', 'persist': 'new'", "tmpfs\t\t/natron-test\ttmpfs\trw,noexec\t0 0\n",
		},
		{"FreeBSD", "/natron-test: {mount.unmounted: [device: 'host:/other']}", exchanges{ran("mount -p", mounted)}, "True, changes {}", ""},
		{
			"FreeBSD", "/dev/ada0p3: {mount.swap: [config: @WORK@/file]}",
			exchanges{ran("swapinfo -k", swapinfo), ran("swapon /dev/ada0p3", ""), ran("swapinfo -k", swapinfo+"/dev/ada0p3       2097152        0  2097152     0%\n")},
			"'size': '2097152'", "/dev/ada0p3\t\tnone\tswap\tsw\t0 0\n",
		},
		{"Linux", "/natron-swap: {mount.swap: [config: @WORK@/file]}", exchanges{ran("swapon /natron-swap", "")}, "failed to activate", ""},
		{
			"Linux", "/dev/natron1: {mount.fstab_present: [fs_file: /a/, fs_vfstype: xfs, mount_by: uuid, mount: False, config: @WORK@/file]}",
			exchanges{ran("blkid -o value -s UUID /dev/natron1", "12-ab\n")}, "{'persist': 'new'}", "UUID=12-ab\t\t/a\txfs\tdefaults\t0 0\n",
		},

		{"Linux", "httpd_can_sendmail: {selinux.boolean: [value: True]}", exchanges{ran("semanage boolean -l", booleans)}, "True, changes {}", ""},
		{
			"Linux", "httpd_can_sendmail: {selinux.boolean: [value: on, persist: True]}",
			exchanges{ran("semanage boolean -l", booleans), ran("setsebool -P httpd_can_sendmail on", "")}, "'Default': {'old': 'off', 'new': 'on'}", "",
		},
		{"Linux", "x: {selinux.boolean: [value: 0]}", exchanges{ran("semanage boolean -l", booleans)}, "not available", ""},
		{
			"Linux", "{% for i in range(3) %}\na{{ i }}: {selinux.fcontext_policy_present: [name: '/srv/www(/.*)?', sel_type: var_t]}\n{% endfor %}",
			exchanges{ran("semanage fcontext -l", contexts)}, "True, changes {}", "",
		},
		{
			"Linux", "/srv/www(/.*)?: {selinux.fcontext_policy_present: [sel_type: www_t]}",
			exchanges{ran("semanage fcontext -l", contexts), ran("semanage fcontext -m -f a -t www_t -- /srv/www(/.*)?", "")}, "{'sel_type': 'var_t'}", "",
		},
		{
			"Linux", "/srv/www: {selinux.fcontext_policy_present: [sel_type: www_t, filetype: d, sel_user: root]}",
			exchanges{ran("semanage fcontext -l", contexts), ran("semanage fcontext -a -f d -t www_t -s root -- /srv/www", "")}, "'filetype': 'directory'", "",
		},
		{
			"Linux", "/srv/www(/.*)?: selinux.fcontext_policy_absent",
			exchanges{ran("semanage fcontext -l -C", contexts), ran("semanage fcontext -d -f a -- /srv/www(/.*)?", "")}, "'sel_level': 's0'", "",
		},
		{
			"Linux", "/: {selinux.fcontext_policy_applied: [recursive: True]}",
			exchanges{ran("restorecon -v -F -n -R -- /", "Would relabel /a b from u:r:old_t:s0 to u:r:new_t:s0\n"), ran("restorecon -v -F -R -- /", "")},
			"{'/a b': {'old': {'sel_type': 'old_t'}, 'new': {'sel_type': 'new_t'}}}", "",
		},
		{"Linux", "/: selinux.fcontext_policy_applied", exchanges{ran("restorecon -v -F -n -- /", "")}, "True, changes {}", ""},
		{"Linux", "tcp/81: {selinux.port_policy_present: [sel_type: http_port_t]}", exchanges{ran("semanage port -l", ports)}, "True, changes {}", ""},
		{
			"Linux", "a: {selinux.port_policy_present: [sel_type: ssh_port_t, protocol: tcp, port: 8]}",
			exchanges{ran("semanage port -l", ports), ran("semanage port -a -t ssh_port_t -p tcp 8", "")}, "'port': '8'", "",
		},
		{"Linux", "tcp/81: selinux.port_policy_absent", exchanges{ran("semanage port -l -C", ports), ran("semanage port -d -p tcp 81", "")}, "'new': None", ""},
		{"Linux", "app: selinux.module", exchanges{ran("semodule --list-modules=full", modules), ran("semodule --enable=app", "")}, "{'app': 'enabled'}", ""},
		{"Linux", "app: selinux.module_remove", exchanges{ran("semodule --list-modules=full", modules), ran("semodule --remove=app", "")}, "'removed'", ""},
		{
			"Linux", "new: {selinux.module: [install: True, source: /new.pp]}",
			exchanges{ran("semodule --list-modules=full", modules), ran("semodule --install=/new.pp", "")}, "'installed'", "",
		},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			h := statetest.New(t, nil, Types())
			h.Grains.Set("kernel", c.kernel)
			h.Runner = commandtest.Expect(t, c.script...)
			if got := statetest.Describe(h.Apply(c.sls)[0]); !strings.Contains(got, c.want) {
				t.Errorf("%s\ngot %s\nwant %s", c.sls, got, c.want)
			}
			if text, _ := os.ReadFile(h.Work + "/file"); string(text) != c.file {
				t.Errorf("the file has %q, want %q", text, c.file)
			}
		})
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const sls = `
/dev/natron1: {mount.fstab_present: [fs_file: /a, fs_vfstype: xfs, config: @WORK@/fstab, mount: False]}
b: {host.present: [ip: 10.0.0.1]}
root: {alias.present: [target: zoë]}`
	for name, save := range map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":              func(text string) string { return "\ufeff" + text },
		"no final newline": strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			h := statetest.New(t, nil, Types())
			script := commandtest.Expect(t)
			script.Missing, h.Runner = []string{"newaliases"}, script
			h.Grains.Update(value.MapOf("hosts.file", h.Work+"/hosts", "aliases.file", h.Work+"/aliases"))
			calltest.WriteFiles(t, h.Work, map[string]string{"fstab": save("/dev/natron0 /a ext4\n"), "hosts": save("10.0.0.1 a\n"), "aliases": save("root: x\n")})
			h.Conform(sls)
			for file, want := range map[string]string{"fstab": "/dev/natron1\t\t/a\txfs\tdefaults\t0 0\n", "hosts": "10.0.0.1\t\ta b\n", "aliases": "root: zoë\n"} {
				if got, _ := os.ReadFile(h.Work + "/" + file); strings.TrimSpace(string(got)) != strings.TrimSpace(save(want)) {
					t.Errorf("%s has %q, want %q", file, got, save(want))
				}
			}
		})
	}
}

func TestAModuleIsInstalledOnlyByARealRun(t *testing.T) {
	h := statetest.New(t, nil, Types())
	h.Runner = commandtest.Expect(t, ran("semodule --install=/new.pp", ""))
	h.ConformOnce("/new.pp: selinux.module_install")
}
