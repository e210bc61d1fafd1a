//go:build hosts && linux

package hosts

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// unit is a state that writes a unit file.
func unit(name, service string) string {
	return "/etc/systemd/system/" + name + `.service: {file.managed: [contents: "[Service]\n` + service + `\n[Install]\nWantedBy=multi-user.target"]}` + "\n"
}

func TestSystemd(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{})
	const state = "echo $(systemctl is-active app) $(systemctl is-enabled app)"
	watching := func(more string) string {
		return "app: {service.running: [enable: True, watch: [file: /etc/*]" + more + "]}"
	}
	h.Conform(unit("app", "ExecStart=sleep 1000") + watching(""))
	h.Expect(state, "active enabled")

	// The changed unit file is read, and the service restarts although it also needs enabling.
	h.Sh("systemctl -q disable app")
	h.Conform(unit("app", `ExecStart=sleep 2000\nExecReload=touch /run/reloaded`) + watching(""))
	h.Expect("pgrep -a sleep | cut -d' ' -f2-; "+state, "sleep 2000\nactive enabled")
	pid := h.Sh("pgrep sleep")
	h.Conform("/etc/app.conf: {file.managed: [contents: x]}\n" + watching(", reload: True"))
	h.Expect("pgrep sleep; ls /run/reloaded", pid+"\n/run/reloaded")
	expectCalls(t, h, map[string]string{
		"service.available app": "true", "service.available nosuch": "false", "service.missing nosuch": "true", "service.status app": "true",
		"service.status app*": `{"app":true}`, "service.enabled app": "true", "service.masked app": "false",
	})

	h.Conform("app: {service.dead: [enable: False]}\nnosuch: service.dead")
	h.Expect(state, "inactive disabled")
	h.Conform("app: service.enabled")
	h.Expect(state, "inactive enabled")
	h.Conform("app: service.disabled")
	h.Expect(state, "inactive disabled")

	h.Sh("mv /etc/systemd/system/app.service /lib/systemd/system/")
	h.Conform("app: service.masked")
	h.Expect(state, "inactive masked")
	h.Refuses("app: service.running", "is masked")
	h.Conform("app: service.unmasked\nlater: {service.masked: [name: app, runtime: True]}")
	h.Expect(state, "inactive masked-runtime")
	h.Conform("app: {service.running: [unmask_runtime: True]}")
	h.Expect(state, "active disabled")
	for _, verb := range []string{"stop", "start", "restart", "enable"} {
		expectCalls(t, h, map[string]string{"service." + verb + " app": "true"})
	}
	h.Expect(state, "active enabled")
	if all := h.Call("service.get_running"); !strings.Contains(all, `"app"`) {
		t.Errorf("service.get_running gave %s", all)
	}

	h.Refuses("nosuch: service.running", "The named service nosuch is not available")
	h.Refuses("--all: service.dead", "not the name of a service")
	for _, kind := range []string{"Type=simple", "Type=notify", "Restart=always"} {
		h.Refuses(unit("dies", kind+`\nExecStart=sh -c 'echo port is taken; sleep 0.1; exit 1'`)+"dies: service.running", "port is taken")
	}
}

// withoutSystemd makes the host look as if something else had booted it.
func withoutSystemd(t *testing.T, image debian.Image) *debian.Host {
	h := debian.Boot(t, image)
	h.Sh("mv /run/systemd/system /run/systemd/hidden")
	return h
}

func conformScript(h *debian.Host, enabled string) {
	const running = "pgrep -c sleep || true; "
	h.Conform("app: {service.running: [enable: True]}")
	h.Expect(running+enabled, "1\n1")
	pid := h.Sh("pgrep sleep")
	h.Conform("/etc/app.conf: {file.managed: [contents: x]}\napp: {service.running: [watch: [file: /etc/app.conf]]}")
	h.Expect("pgrep sleep | grep -cvx "+pid, "1")
	h.Conform("app: {service.dead: [enable: False]}")
	h.Expect(running+enabled, "0\n0")
}

func TestSysVScripts(t *testing.T) {
	t.Parallel()
	h := withoutSystemd(t, debian.Image{})
	h.Write("/etc/init.d/app", `#!/bin/sh
### BEGIN INIT INFO
# Provides: app
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
start) start-stop-daemon -S -b -m -p /run/app.pid -x /bin/sleep -- 1000;;
stop) start-stop-daemon -K -R 5 -p /run/app.pid;;
restart) $0 stop; $0 start;;
status) start-stop-daemon -T -p /run/app.pid;;
esac
`)
	conformScript(h, "ls /etc/rc2.d | grep -c '^S..app'")
}

func TestOpenRC(t *testing.T) {
	t.Parallel()
	h := withoutSystemd(t, debian.Image{Available: []string{"openrc"}})
	// The package conflicts with systemd, so its files are only unpacked.
	h.Sh("cd /srv/mirror; for f in openrc_* libeinfo1_* librc1_*; do dpkg-deb --fsys-tarfile $f | tar -x --keep-directory-symlink -C /; done; " +
		"mkdir -p /etc/runlevels/default /run/openrc; cd /run/openrc; mkdir exclusive starting started stopping daemons options failed; echo default >softlevel; : >/etc/rc.conf")
	h.Write("/etc/init.d/app", "#!/sbin/openrc-run\ncommand=/bin/sleep\ncommand_args=1000\ncommand_background=yes\npidfile=/run/app.pid\n")
	conformScript(h, "rc-update show default | grep -c ' app '")
}
