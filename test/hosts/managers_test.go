//go:build hosts && linux

package hosts

import (
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

// These tests run other systems' real package managers, from Debian's builds of them, under those systems' grains.

const rpmVersions = `rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\n' tool extra | sort`

func bootWithRPMs(t *testing.T, family string, manager ...string) *debian.Host {
	h := debian.Boot(t, debian.Image{Installed: append(manager, "rpm", "createrepo-c")})
	h.Configure("grains: {os_family: " + family + ", osarch: " + h.Sh("uname -m") + "}")
	h.Ignore = []string{"/var/lib/dnf", "/var/lib/rpm", "/var/lib/zypp", "/srv/rpms"} // Even reading writes there, or makes hard links.
	h.Write("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n")                             // Debian moves it to the home folder.
	h.Sh(`mkdir /srv/rpms; cd /srv/rpms; for p in tool=1.9 tool=1.10 tool=2.0 extra=1.0 base=1.0; do
		printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\n%%description\n%%files\n' ${p%=*} ${p#*=} >/tmp/spec
		rpmbuild --quiet -bb -D '_rpmdir /srv/rpms' /tmp/spec
	done; createrepo_c -q .; rpm -i noarch/base*`) // zypper cannot read an empty database.
	return h
}

func conformRPM(h *debian.Host, repolist string) {
	const repo = "vendor: {pkgrepo.managed: [humanname: Our own, baseurl: 'file:///srv/rpms', gpgcheck: 0"
	h.Conform(repo + ", enabled: False]}")
	h.Conform(repo + "]}")
	h.Expect(repolist+" | grep -c 'Our own'", "1")
	conformPackages(h, rpmVersions)
	h.Conform("file: {pkg.installed: [skip_verify: True, sources: [tool: /srv/rpms/noarch/tool-1.9-1.noarch.rpm]]}")
	h.Expect(rpmVersions, "tool 1.9-1")
	h.Call("pkg.mod_repo", "vendor", "enabled=False")
	h.Call("pkg.mod_repo", "vendor", "priority=5")
	h.Expect(repolist+" | grep -c 'Our own'", "0")
	h.Call("pkg.mod_repo", "vendor", "enabled=True")
	h.Expect(repolist+" | grep -c 'Our own'", "1")
	h.Expect(`for call in 'pkg.info_installed tool' 'pkg.file_dict tool' 'pkg.owner /etc/hosts' 'pkg.owner /nosuch'; do
		natron call --local -c /etc/natron-test --out=json $call | tr -d ' \n' | grep -o '"release":"1"\|"tool":\[\]\|"local":""'; done`,
		`"release":"1"`+"\n"+`"tool":[]`+"\n"+`"local":""`+"\n"+`"local":""`)
	h.Conform("vendor: pkgrepo.absent")
	h.Expect(repolist+" | grep -c 'Our own'", "0")
}

func TestDnf(t *testing.T) {
	t.Parallel()
	h := bootWithRPMs(t, "RedHat", "dnf", "dnf-plugins-core")
	h.Sh(`mkdir -p /etc/dnf/vars; echo 1 >/etc/dnf/vars/releasever; rm /usr/lib/python3/dist-packages/dnf-plugins/local.py`)
	conformRPM(h, "dnf -q repolist 2>&1")
}

func TestZypper(t *testing.T) {
	t.Parallel()
	conformRPM(bootWithRPMs(t, "Suse", "zypper"), "zypper repos --show-enabled-only")
}

func TestPacman(t *testing.T) {
	t.Parallel()
	h := debian.Boot(t, debian.Image{Installed: []string{"pacman-package-manager", "makepkg", "libarchive-tools"}})
	h.Configure("grains: {os_family: Arch}")
	h.Ignore = []string{"/var/lib/pacman/sync"}
	h.Write("/etc/pacman.conf", "[options]\nArchitecture = auto\nSigLevel = Never\n")
	// pacman fetches an index only if its time, in whole seconds, is later.
	publish := func(version, date string) {
		h.Sh(`mkdir -p /srv/arch /var/lib/pacman; cd /srv/arch; printf 'pkgname = tool\npkgver = ` + version + `\narch = any\nsize = 1\n' >.PKGINFO
			tar -czf tool-` + version + `-any.pkg.tar.gz .PKGINFO; repo-add -q vendor.db.tar.gz tool-` + version + `-any.pkg.tar.gz
			touch -d ` + date + ` vendor.db.tar.gz`)
	}
	publish("1.9-1", "2020-01-01")
	h.Expect("pacman -Q", "") // Its first run makes the database.
	h.Conform("vendor: {pkgrepo.managed: [baseurl: 'file:///srv/arch']}\ntool: pkg.installed")
	h.Expect("pacman -Q", "tool 1.9-1")
	publish("1.10-1", "2020-01-02")
	h.Conform("tool: pkg.latest")
	h.Expect("pacman -Q", "tool 1.10-1")
	h.Conform("file: {pkg.installed: [sources: [tool: /srv/arch/tool-1.9-1-any.pkg.tar.gz]]}")
	h.Conform("all: pkg.uptodate")
	h.Expect("pacman -Q", "tool 1.10-1")
	h.Refuses("tool: pkg.held", "cannot hold")
	h.Conform("tool: pkg.purged\nvendor: pkgrepo.absent")
	h.Expect("pacman -Q; pacman-conf --repo-list", "")
}
