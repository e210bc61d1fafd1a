package grains

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// distribution reads os-release, and gives the names that Salt has for each distribution.
func (r root) distribution(g *value.Map) {
	release := pairs(cmp.Or(r.read("etc/os-release"), r.read("usr/lib/os-release")), "=")
	id, fullName := cmp.Or(release["ID"], "linux"), cmp.Or(release["NAME"], "Linux")
	name, family := osName(id, fullName), osFamily(id, release["ID_LIKE"])
	version := release["VERSION_ID"]
	codename := release["VERSION_CODENAME"]
	switch {
	case id == "rocky" || id == "almalinux" || id == "rhel":
		codename = between(release["VERSION"], "(", ")")
	case family != "Debian":
		codename = cmp.Or(codename, release["PRETTY_NAME"])
	}
	if id == "centos" { // Only this file has the minor release.
		if exact := strings.Fields(between(r.read("etc/centos-release")+"\n", "release ", "\n")); len(exact) > 0 {
			version = exact[0]
		}
	}
	lsb := pairs(r.read("etc/lsb-release"), "=")
	setAll(g, "lsb_distrib_id", cmp.Or(lsb["DISTRIB_ID"], fullName), "lsb_distrib_release", cmp.Or(lsb["DISTRIB_RELEASE"], version),
		"lsb_distrib_codename", cmp.Or(lsb["DISTRIB_CODENAME"], codename))
	if description := lsb["DISTRIB_DESCRIPTION"]; description != "" {
		g.Set("lsb_distrib_description", description)
	}
	if id == "opensuse-leap" {
		fullName = "Leap"
	}
	setAll(g, "os", name, "os_family", family, "osfullname", fullName, "oscodename", codename, "osarch", r.packageArch(family, g.Text("cpuarch")))
	switch name {
	case "Debian", "Raspbian":
		setRelease(g, name, version)
	case "Ubuntu", "Pop":
		setRelease(g, fullName, version)
		g.Set("osfinger", fullName+"-"+version)
	default:
		setRelease(g, fullName, version)
	}
}

func osName(id, fullName string) string {
	if strings.HasPrefix(id, "opensuse") || strings.HasPrefix(id, "sle") {
		return "SUSE"
	}
	traditional := map[string]string{
		"rhel": "RedHat", "ol": "OEL", "amzn": "Amazon", "linuxmint": "Mint", "pop": "Pop", "neon": "KDE neon", "alinux": "Alinux",
		"scientific": "ScientificLinux", "archarm": "Arch ARM", "altlinux": "ALT", "cloudlinux": "CloudLinux", "void": "Void",
	}
	return cmp.Or(traditional[id], strings.NewReplacer(" GNU/Linux", "", " Linux", "", "/Linux", "").Replace(fullName))
}

func osFamily(id, like string) string {
	lineage := append([]string{id}, strings.Fields(like)...)
	for _, ancestor := range lineage {
		switch ancestor {
		case "debian", "ubuntu":
			return "Debian"
		case "rhel", "fedora", "centos", "amzn", "photon", "altlinux":
			return "RedHat"
		case "suse", "opensuse", "sles":
			return "Suse"
		}
	}
	eldest := lineage[len(lineage)-1]
	return strings.ToUpper(eldest[:1]) + eldest[1:]
}

// packageArch is the package manager's name for the architecture, which on Debian need not be the kernel's.
func (r root) packageArch(family, machine string) string {
	if family != "Debian" {
		return machine
	}
	// The first is the native one. The file exists only once another has been added.
	if listed := strings.Fields(r.read("var/lib/dpkg/arch")); len(listed) > 0 {
		return listed[0]
	}
	candidates := map[string][]string{
		"x86_64": {"amd64", "i386"}, "aarch64": {"arm64", "armhf"}, "armv7l": {"armhf", "armel"}, "armv6l": {"armhf", "armel"},
		"i686": {"i386"}, "ppc64le": {"ppc64el"},
	}[machine]
	installed := slices.IndexFunc(candidates, func(arch string) bool {
		_, err := fs.Stat(r.FS, "var/lib/dpkg/info/libc6:"+arch+".list")
		return err == nil
	})
	if len(candidates) == 0 {
		return machine
	}
	return candidates[max(installed, 0)]
}

// setRelease sets osrelease and the grains that follow from it.
func setRelease(g *value.Map, name, version string) {
	g.Set("osrelease", version)
	if version == "" { // A rolling release.
		g.Set("osfinger", name)
		return
	}
	parts := numbered(strings.Split(version, "."))
	setAll(g, "osrelease_info", parts, "osfinger", name+"-"+value.Str(parts.Items[0]))
	if major, ok := parts.Items[0].(int); ok {
		g.Set("osmajorrelease", major)
	}
}

func numbered(parts []string) *value.List {
	list := value.ListOf(parts)
	for i, part := range parts {
		if n, err := strconv.Atoi(part); err == nil {
			list.Items[i] = n
		}
	}
	return list
}

// windowsRelease sets the grains that follow from Windows' product name, such as 2022Server.
func windowsRelease(g *value.Map, product string, build int) {
	const firstWindows11 = 22000 // Its registry still says Windows 10.
	server := strings.Contains(product, "Server")
	if !server && build >= firstWindows11 {
		product = strings.Replace(product, "Windows 10", "Windows 11", 1)
	}
	version, revision := "Unknown", ""
	for word := range strings.FieldsSeq(product) {
		if word[0] >= '0' && word[0] <= '9' {
			version = word
		} else if word == "R2" {
			revision = word
		}
	}
	parts := strings.Split(version, ".")
	if server {
		parts = []string{version, strings.TrimPrefix(revision, "R")}
		version += "Server" + revision
	}
	setAll(g, "osfullname", "Microsoft "+strings.TrimPrefix(product, "Microsoft "), "osrelease", version,
		"osrelease_info", numbered(parts), "osfinger", "Windows-"+version)
}
