package grains

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// The collectors in this file read Linux's /proc, /sys and /run.

func (r root) processors(g *value.Map) {
	text := r.read("proc/cpuinfo")
	first, _, _ := strings.Cut(text, "\n\n")
	info := pairs(first, ":")
	setAll(g, "num_cpus", strings.Count("\n"+text, "\nprocessor"),
		"cpu_model", cmp.Or(info["model name"], info["cpu"], info["vendor_id"], "Unknown"),
		"cpu_flags", value.ListOf(strings.Fields(cmp.Or(info["flags"], info["Features"]))))
}

func (r root) memory(g *value.Map) {
	info := pairs(r.read("proc/meminfo"), ":")
	mebibytes := func(name string) int {
		kibibytes, _ := strconv.Atoi(strings.TrimSuffix(info[name], " kB"))
		return kibibytes / 1024
	}
	setAll(g, "mem_total", mebibytes("MemTotal"), "swap_total", mebibytes("SwapTotal"))
}

func (r root) boot(g *value.Map) {
	parameters, quoted := value.NewList(), false
	for _, word := range strings.FieldsFunc(r.read("proc/cmdline"), func(c rune) bool {
		quoted = quoted != (c == '"')
		return c == ' ' && !quoted
	}) {
		pair := value.NewList(word, nil)
		if name, text, ok := strings.Cut(strings.ReplaceAll(word, `"`, ""), "="); ok {
			pair = value.NewList(name, text)
		}
		parameters.Append(pair)
	}
	secure := r.read("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
	setAll(g, "kernelparams", parameters, "efi", r.has("sys/firmware/efi"), "efi-secure-boot", strings.HasSuffix(secure, "\x01"),
		"transactional", r.has("usr/sbin/transactional-update"), "zfs_support", r.has("sys/module/zfs"), "ps", "ps -efHww")
	if id := cmp.Or(r.read("etc/machine-id"), r.read("var/lib/dbus/machine-id")); id != "" {
		g.Set("machine_id", id)
	}
}

func (r root) initSystem(g *value.Map) {
	system := "unknown"
	switch first := r.read("proc/1/comm"); {
	case r.has("run/systemd/system"):
		system = "systemd"
	case first == "runit" || first == "tini" || first == "dumb-init" || first == "supervisord":
		system = first
	case first == "init" && r.has("run/initctl"):
		system = "sysvinit"
	}
	g.Set("init", system)
	// systemd's private library carries the version that "systemctl --version" would print.
	for _, folder := range []string{"usr/lib64", "usr/lib/" + g.Text("cpuarch") + "-linux-gnu", "usr/lib", "lib"} {
		if found, _ := fs.Glob(r.FS, folder+"/systemd/libsystemd-shared-*.so"); len(found) > 0 {
			version := strings.TrimPrefix(path.Base(found[len(found)-1]), "libsystemd-shared-")
			g.Set("systemd", value.MapOf("version", version[:strings.IndexAny(version, ".-")], "features", ""))
			return
		}
	}
}

func (r root) selinux(g *value.Map) {
	if mode, enabled := map[string]string{"0": "Permissive", "1": "Enforcing"}[r.read("sys/fs/selinux/enforce")]; enabled {
		g.Set("selinux", value.MapOf("enabled", true, "enforced", mode))
	} else if r.has("usr/sbin/selinuxenabled") {
		g.Set("selinux", value.MapOf("enabled", false, "enforced", "Disabled"))
	}
}

func (r root) disks(g *value.Map) {
	disks, solid := value.NewList(), value.NewList()
	devices, _ := fs.ReadDir(r.FS, "sys/block")
	for _, device := range devices {
		if target, _ := fs.ReadLink(r.FS, "sys/block/"+device.Name()); strings.Contains(target, "/devices/virtual/block/") {
			continue
		}
		switch r.read("sys/block/" + device.Name() + "/queue/rotational") {
		case "0":
			solid.Append(device.Name())
		case "1":
			disks.Append(device.Name())
		}
	}
	setAll(g, "disks", disks, "ssds", solid)
}

// graphics names a card by its PCI id: the model's name is in a database that few servers have.
func (r root) graphics(g *value.Map) {
	vendors := map[string]string{"10DE": "nvidia", "1002": "amd", "8086": "intel", "15AD": "vmware", "102B": "matrox", "1A03": "aspeed", "1013": "cirrus logic"}
	gpus := value.NewList()
	cards, _ := fs.Glob(r.FS, "sys/class/drm/card?")
	for _, card := range cards {
		if id := pairs(r.read(card+"/device/uevent"), "=")["PCI_ID"]; len(id) > 4 {
			gpus.Append(value.MapOf("vendor", cmp.Or(vendors[id[:4]], "unknown"), "model", id))
		}
	}
	setAll(g, "num_gpus", gpus.Len(), "gpus", gpus)
}

func (r root) firmware(g *value.Map) {
	if !r.has("sys/class/dmi/id") {
		return
	}
	for _, source := range [][2]string{
		{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"}, {"boardname", "board_name"},
		{"manufacturer", "sys_vendor"}, {"productname", "product_name"}, {"serialnumber", "product_serial"}, {"uuid", "product_uuid"},
	} {
		g.Set(source[0], r.read("sys/class/dmi/id/"+source[1]))
	}
}

func (r root) virtual(g *value.Map) {
	kind, subtype := hypervisor(g.Text("manufacturer") + " " + g.Text("productname") + " " + g.Text("biosvendor"))
	clocks := r.read("sys/devices/system/clocksource/clocksource0/available_clocksource")
	switch container := r.read("run/systemd/container"); {
	case container == "systemd-nspawn":
		kind, subtype = container, ""
	case container == "docker" || r.has(".dockerenv") && r.read("proc/2/comm") != "kthreadd": // A machine made from an image keeps the file.
		kind, subtype = "container", "Docker"
	case container == "podman" || r.has("run/.containerenv"):
		kind, subtype = "container", "Podman"
	case strings.HasPrefix(container, "lxc") || strings.Contains(r.read("proc/1/environ"), "container=lxc"):
		kind, subtype = "container", "LXC"
	case r.has("proc/vz/veinfo") && !r.has("proc/vz/version"):
		kind, subtype = "openvzve", ""
	case r.read("sys/hypervisor/type") == "xen":
		kind, subtype = "xen", "Xen "+cmp.Or(r.read("sys/hypervisor/guest_type"), "PV")+" DomU"
		if strings.Contains(r.read("proc/xen/capabilities"), "control_d") {
			subtype = "Xen Dom0"
		}
	case kind == "physical" && strings.Contains(clocks, "kvm-clock"):
		kind = "kvm"
	}
	setVirtual(g, kind, subtype)
}

func setVirtual(g *value.Map, kind, subtype string) {
	g.Set("virtual", kind)
	if subtype != "" {
		g.Set("virtual_subtype", subtype)
	}
}

// hypervisor knows a virtual machine by the maker and product that its firmware gives.
func hypervisor(firmware string) (kind, subtype string) {
	for _, known := range [][3]string{
		{"VMware", "VMware"}, {"VirtualBox", "VirtualBox"}, {"Parallels", "Parallels"}, {"BHYVE", "bhyve"}, {"Xen", "xen"},
		{"Microsoft Corporation Virtual Machine", "VirtualPC"}, {"Amazon EC2", "Nitro", "Amazon EC2"},
		{"oVirt", "kvm", "ovirt"}, {"RHEV", "kvm", "rhev"}, {"Nutanix AHV", "kvm", "Nutanix AHV"},
		{"Google Compute Engine", "kvm"}, {"QEMU", "kvm"}, {"KVM", "kvm"}, {"OpenStack", "kvm"}, {"Bochs", "kvm"}, {"SeaBIOS", "kvm"},
	} {
		if strings.Contains(firmware, known[0]) {
			return known[1], known[2]
		}
	}
	return "physical", ""
}
