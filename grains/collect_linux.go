package grains

import "os"

func platformCollectors() []collector {
	r := root{os.DirFS("/")}
	return []collector{
		kernel, account, r.distribution, r.initSystem, r.selinux, r.boot, r.processors, r.memory,
		r.disks, r.graphics, r.firmware, r.virtual, r.resolver,
	}
}
