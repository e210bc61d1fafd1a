//go:build hosts && linux

package hosts

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// makeDebs builds tiny packages, given as name=version, into a repository.
func makeDebs(h *debian.Host, folder, packages string) {
	h.Sh(`mkdir -p ` + folder + `; cd ` + folder + `; for p in ` + packages + `; do
		name=${p%=*} version=${p#*=} root=$(mktemp -d); mkdir $root/DEBIAN $root/etc; echo $version >$root/etc/$name.conf
		echo /etc/$name.conf >$root/DEBIAN/conffiles; chmod 755 $root
		printf 'Package: %s\nVersion: %s\nArchitecture: all\nProvides: any-%s\nMaintainer: none\nDescription: test\n' $name $version $name >$root/DEBIAN/control
		dpkg-deb -b $root ${name}_${version#*:}.deb
	done; ` + debian.IndexScript)
}

// conformPackages takes a manager through versions 1.9, 1.10 and 2.0 of tool, and 1.0 of extra.
func conformPackages(h *debian.Host, versions string) {
	h.Conform("tool: {pkg.installed: [version: 1.9-1]}")
	h.Expect(versions, "tool 1.9-1")
	h.Conform("both: {pkg.installed: [pkgs: [extra, tool: '>1.9-1,<2']]}")
	h.Expect(versions, "extra 1.0-1\ntool 1.10-1")
	h.Conform("tool: pkg.latest")
	h.Expect(versions, "extra 1.0-1\ntool 2.0-1")
	h.Conform("tool: {pkg.installed: [version: 1.9*, hold: True]}")
	h.Refuses("tool: {pkg.installed: [version: 2.0-1]}", "tool is held")
	h.Conform("tool: {pkg.installed: [version: 1.10-1, hold: True, update_holds: True]}")
	h.Conform("ext*: pkg.removed\nall: pkg.uptodate")
	h.Expect(versions, "tool 1.10-1")
	h.Conform("tool: pkg.unheld")
	h.Conform("all: pkg.uptodate")
	h.Expect(versions, "tool 2.0-1")
	h.Conform("tool: pkg.held")
	h.Conform("tool: {pkg.installed: [hold: False]}")
	h.Refuses("tool: {pkg.installed: [version: 3.0-1]}", "no repository offers tool=3.0-1")
	h.Refuses("nosuch: pkg.installed", "nosuch")
	h.Conform("tool: pkg.removed")
	h.Expect(versions, "")
}

const debVersions = `dpkg-query -W -f '${db:Status-Abbrev}${Package} ${Version}\n' tool extra 2>&1 | sed -n 's/^.i //p'`

func TestApt(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{})
	makeDebs(h, "/srv/mirror", "tool=1.9-1 tool=1.10-1 tool=2.0-1 extra=1.0-1 epoch=1:1.10")
	h.Sh("apt-get -qq update")
	conformPackages(h, debVersions)
	h.Conform("gone: {pkg.purged: [pkgs: [tool, extra, nosuch]]}")
	h.Expect("ls /etc | grep -E 'tool|extra'", "")

	h.Conform("epoch: {pkg.installed: [version: 1.10]}")
	for _, want := range []int{1, 0} {
		if changed := h.Apply("any-extra: {pkg.installed: [resolve_capabilities: True]}").Succeed(t, "run").Changed(); len(changed) != want {
			t.Errorf("a provided name changed %d states, not %d", len(changed), want)
		}
	}
	h.Refuses("t.ol: pkg.installed", "Unable to locate package")
	h.Refuses("extra-: pkg.installed", "not the name of a package")
	h.Sh("cp /srv/mirror/tool_1.9-1.deb /srv/salt/download")
	h.Conform("file: {pkg.installed: [sources: [tool: salt://download]]}")
	h.Conform("file: {pkg.installed: [sources: [tool: /srv/mirror/tool_1.10-1.deb]]}")
	h.Expect(debVersions, "extra 1.0-1\ntool 1.10-1")
	if changed := h.Apply("tool: {pkg.installed: [version: 1.9-1, allow_updates: True]}").Succeed(t, "run").Changed(); len(changed) > 0 {
		t.Error("allow_updates did not allow an update")
	}

	expectCalls(t, h, map[string]string{
		"pkg.version epoch": `"1:1.10"`, "pkg.version tool nosuch": `{"nosuch":"","tool":"1.10-1"}`, "pkg.latest_version tool": `"2.0-1"`,
		"pkg.latest_version extra": `""`, "pkg.list_upgrades": `{"tool":"2.0-1"}`, "pkg.list_repo_pkgs tool": `{"tool":["2.0-1","1.10-1","1.9-1"]}`,
	})
	expectCalls(t, h, map[string]string{"pkg.upgrade": `{"tool":{"new":"2.0-1","old":"1.10-1"}}`})
	expectCalls(t, h, map[string]string{"pkg.remove tool,extra": `{"extra":{"new":"","old":"1.0-1"},"tool":{"new":"","old":"2.0-1"}}`})

	// Another apt holds the lock, and lets go of it only after the state has begun.
	h.Sh(`systemd-run -q apt-get -y -o DPkg::Pre-Invoke::='touch /run/locked; until pgrep -x natron; do sleep 0.1; done; sleep 2' install extra
		until [ -e /run/locked ]; do sleep 0.05; done`)
	h.Apply("tool: pkg.installed").Succeed(t, "run under a lock")
	h.Expect(debVersions, "extra 1.0-1\ntool 2.0-1")
}

func TestAptRepositories(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{Installed: []string{"gpg", "gpg-agent"}})
	makeDebs(h, "/srv/vendor", "tool=1.0-1")
	h.Sh(`cd /srv/vendor; mkdir -p /srv/salt; gpg -q --batch --passphrase '' --quick-gen-key vendor ed25519 2>&1; gpg -a --export >/srv/salt/vendor.asc
		printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" $(sha256sum <Packages | cut -c-64) $(stat -c %s Packages) | gpg --clearsign >InRelease`)
	for _, c := range []struct{ options, file string }{
		{"[signed-by=/etc/apt/keyrings/vendor.gpg]", "vendor.list"}, {"[signed-by=/etc/apt/keyrings/vendor.asc]", "vendor.sources"}, {"", "vendor.list"},
	} {
		name := "name: 'deb " + c.options + " file:/srv/vendor ./'"
		managed := "vendor: {pkgrepo.managed: [" + name + ", file: /etc/apt/sources.list.d/" + c.file + ", key_url: salt://vendor.asc"
		h.Conform(managed + "]}\ntool: pkg.latest")
		h.Expect(debVersions+"; ls /etc/apt/sources.list.d", "tool 1.0-1\n"+c.file)
		h.Conform(managed + ", disabled: True]}")
		h.Expect("apt-cache policy | grep -c vendor", "0")
		h.Conform("vendor: {pkgrepo.absent: [" + name + "]}\ntool: pkg.purged")
		h.Expect("ls /etc/apt/sources.list.d", "")
	}
	const line = "deb [trusted=yes] file:/srv/vendor ./"
	const source = `{"architectures":[],"comps":[],"disabled":false,"dist":"./","enabled":true,"file":"/etc/apt/sources.list.d/own.list",` +
		`"line":"` + line + `","signedby":"","type":"deb","uri":"file:/srv/vendor"}`
	if got := h.Call("pkg.mod_repo", line, "file=/etc/apt/sources.list.d/own.list"); got != `{"`+line+`":`+source+`}` {
		t.Errorf("pkg.mod_repo gave %s", got)
	}
	if got := h.Call("pkg.list_repos"); !strings.Contains(got, `"file:/srv/vendor":[`+source+`]`) {
		t.Errorf("pkg.list_repos gave %s", got)
	}
	h.Sh("apt-get -qq install tool 2>&1; apt-mark auto tool")
	expectCalls(t, h, map[string]string{
		"pkg.file_list tool nosuch": `{"errors":["package nosuch is not installed"],"files":["/.","/etc","/etc/tool.conf"]}`,
		"pkg.owner /etc/tool.conf":  `"tool"`, "pkg.owner /etc/t*.conf /bin/sh": `{"/bin/sh":"dash","/etc/t*.conf":""}`,
		"pkg.autoremove list_only=True": `["tool"]`,
		"pkg.info_installed tool":       `{"tool":{"architecture":"all","description":"test","name":"tool","packager":"none","source":"tool","summary":"test","version":"1.0-1"}}`,
	})
	expectCalls(t, h, map[string]string{"pkg.autoremove purge=True": `{"tool":{"new":"","old":"1.0-1"}}`})
	h.Call("pkg.del_repo", line)
	h.Expect("ls /etc/apt/sources.list.d /etc/tool.conf 2>/dev/null", "/etc/apt/sources.list.d:")
	if got := h.Call("service.show", "dbus"); !strings.Contains(got, `"path":"/usr/bin/dbus-daemon"`) {
		t.Errorf("service.show gave %s", got)
	}
	h.Refuses("deb file:/srv/vendor stable: pkgrepo.managed", "needs components")
	h.Refuses("deb file:/srv/nosuch ./: pkgrepo.managed", "does not have a Release file")
}
