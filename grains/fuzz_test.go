package grains

import (
	"testing"
	"testing/fstest"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// FuzzHostFiles takes the input for every file that grains come from. The result must be fit to send to the master.
func FuzzHostFiles(f *testing.F) {
	for _, seed := range []string{
		"ID=ubuntu\nID_LIKE=debian\nNAME=\"Ubuntu\"\nVERSION_ID='22.04'\nVERSION=\"22.04 (Jammy)\"\nDISTRIB_RELEASE=22.04\n", "ID=centos\nVERSION_ID=7\nCentOS release 7.9.2009 (Core)",
		"processor\t: 0\nmodel name\t: A\nflags\t: a hypervisor\nMemTotal: 1024 kB\n", `quiet root=/a b="c d"`, "nameserver ::1\nsearch a b\noptions ndots:2 # why\n",
		"127.0.0.1 web1 # me\n", `{"a": {"b": [1]}}`, "a: {b: 0644}\n", "PCI_ID=10DE:1\n", "\x00\x09\x00\x00\x01\x02\x00\x00\x00Acme\x001.2\x00\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := fstest.MapFS{}
		for _, name := range []string{
			"etc/os-release", "etc/lsb-release", "etc/centos-release", "etc/resolv.conf", "etc/machine-id", "var/lib/dpkg/arch",
			"proc/cpuinfo", "proc/meminfo", "proc/cmdline", "proc/1/comm", "sys/class/dmi/id/product_name", "sys/class/drm/card0/device/uevent",
		} {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		r, g := root{files}, value.MapOf("kernel", "Linux", "cpuarch", "x86_64")
		for _, collect := range []func(*value.Map){r.distribution, r.processors, r.memory, r.boot, r.initSystem, r.graphics, r.firmware, r.virtual, r.resolver} {
			collect(g)
		}
		smbios(g, []byte(text))
		if _, err := value.Encode(g); err != nil || g.Text("os") == "" {
			t.Errorf("the os is %q: %v", g.Text("os"), err)
		}
		listedAddresses(text, "web1")
		for _, parse := range []func(*diag.File) (*value.Map, error){parsePairs, parseJSON, parseRubyYAML} {
			if _, err := parse(&diag.File{Name: "facts", Text: text}); err != nil && diag.From(err)[0].Pos.File == nil {
				t.Errorf("%v names no file", err)
			}
		}
	})
}
