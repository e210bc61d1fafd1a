package grains

import (
	"cmp"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/natron-cm/natron/internal/value"
)

func platformCollectors() []collector {
	r := root{os.DirFS("/")}
	return []collector{kernel, account, r.userland, hardware, r.resolver}
}

// userland reads the version out of the freebsd-version script: a jail's may differ from its kernel's.
func (r root) userland(g *value.Map) {
	version, _, _ := strings.Cut(cmp.Or(between(r.read("bin/freebsd-version"), `USERLAND_VERSION="`, `"`), g.Text("kernelrelease")), "-")
	setAll(g, "os", "FreeBSD", "os_family", "FreeBSD", "osfullname", "FreeBSD", "osarch", g.Text("cpuarch"), "ps", "ps auxwww")
	setRelease(g, "FreeBSD", version)
	var flags []string
	for line := range strings.Lines(between(r.read("var/run/dmesg.boot"), "\nCPU: ", "\nreal memory")) {
		if listed := between(line, "<", ">"); listed != "" && strings.Contains(line, "Features") {
			flags = append(flags, strings.Split(listed, ",")...)
		}
	}
	g.Set("cpu_flags", value.ListOf(flags))
}

func hardware(g *value.Map) {
	cpus, _ := unix.SysctlUint32("hw.ncpu")
	model, _ := unix.Sysctl("hw.model")
	memory, _ := unix.SysctlUint64("hw.physmem")
	swap, _ := unix.SysctlUint64("vm.swap_total")
	disks, _ := unix.Sysctl("kern.disks")
	uuid, _ := unix.Sysctl("kern.hostuuid")
	setAll(g, "num_cpus", int(cpus), "cpu_model", model, "mem_total", int(memory>>20), "swap_total", int(swap>>20),
		"disks", value.ListOf(strings.Fields(disks)), "uuid", uuid)
	guest, _ := unix.Sysctl("kern.vm_guest")
	kind := cmp.Or(map[string]string{"none": "physical", "generic": "virtual", "hv": "VirtualPC", "vmware": "VMware", "vbox": "VirtualBox"}[guest], guest)
	subtype := ""
	if jailed, _ := unix.SysctlUint32("security.jail.jailed"); jailed == 1 {
		kind, subtype = strings.Replace(kind, "physical", "virtual", 1), "jail"
	}
	setVirtual(g, kind, subtype)
}
