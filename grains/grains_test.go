package grains

import (
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/network"
	"github.com/natron-cm/natron/internal/value"
)

func rootOf(namesAndTexts ...string) root {
	files := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		files[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return root{files}
}

func expect(t *testing.T, g *value.Map, names, want string) {
	t.Helper()
	var got []string
	for name := range strings.FieldsSeq(names) {
		got = append(got, value.Str(g.At(name)))
	}
	if strings.Join(got, "|") != want {
		t.Errorf("%s:\n got %s\nwant %s", names, strings.Join(got, "|"), want)
	}
}

func TestDistributionsHaveSaltsNames(t *testing.T) {
	for release, want := range map[string]string{
		`ID=debian;NAME="Debian GNU/Linux";VERSION_ID="12";VERSION_CODENAME=bookworm`:                             "Debian|Debian|Debian-12|12|bookworm|amd64",
		`ID=ubuntu;ID_LIKE=debian;NAME="Ubuntu";VERSION_ID="22.04";VERSION_CODENAME=jammy`:                        "Ubuntu|Debian|Ubuntu-22.04|22|jammy|amd64",
		`ID="rocky";ID_LIKE="rhel centos fedora";NAME="Rocky Linux";VERSION_ID="9.3";VERSION="9.3 (Blue Onyx)"`:   "Rocky|RedHat|Rocky Linux-9|9|Blue Onyx|x86_64",
		`ID="almalinux";ID_LIKE="rhel";NAME="AlmaLinux";VERSION_ID="8.9";VERSION="8.9 (Midnight Oncilla)"`:        "AlmaLinux|RedHat|AlmaLinux-8|8|Midnight Oncilla|x86_64",
		`ID="rhel";NAME="Red Hat Enterprise Linux";VERSION_ID="9.2";VERSION="9.2 (Plow)"`:                         "RedHat|RedHat|Red Hat Enterprise Linux-9|9|Plow|x86_64",
		`ID="amzn";NAME="Amazon Linux";VERSION_ID="2023";PRETTY_NAME="Amazon Linux 2023"`:                         "Amazon|RedHat|Amazon Linux-2023|2023|Amazon Linux 2023|x86_64",
		`ID="opensuse-leap";ID_LIKE="suse opensuse";NAME="openSUSE Leap";VERSION_ID="15.5";PRETTY_NAME="Leap 15"`: "SUSE|Suse|Leap-15|15|Leap 15|x86_64",
		`ID=alpine;NAME="Alpine Linux";VERSION_ID=3.19.1;PRETTY_NAME="Alpine Linux v3.19"`:                        "Alpine|Alpine|Alpine Linux-3|3|Alpine Linux v3.19|x86_64",
		`ID=arch;NAME="Arch Linux";PRETTY_NAME="Arch Linux"`:                                                      "Arch|Arch|Arch Linux|None|Arch Linux|x86_64",
	} {
		g := value.MapOf("cpuarch", "x86_64")
		rootOf("etc/os-release", strings.ReplaceAll(release, ";", "\n")).distribution(g)
		expect(t, g, "os os_family osfinger osmajorrelease oscodename osarch", want)
	}
}

func TestDebiansArchitectureIsThatOfItsPackages(t *testing.T) {
	if got := rootOf("var/lib/dpkg/info/libc6:armhf.list", "").packageArch("Debian", "aarch64"); got != "armhf" {
		t.Error(got)
	}
}

func TestWindowsReleases(t *testing.T) {
	for product, want := range map[string]string{
		"Windows Server 2022 Datacenter":  "2022Server|[2022, '']|Windows-2022Server",
		"Windows Server 2012 R2 Standard": "2012ServerR2|[2012, 2]|Windows-2012ServerR2",
		"Windows 10 Pro":                  "11|[11]|Windows-11",
	} {
		g := value.NewMap(0)
		windowsRelease(g, product, 22631)
		expect(t, g, "osrelease osrelease_info osfinger", want)
	}
}

func TestLinuxsOwnFiles(t *testing.T) {
	r, g := rootOf(
		"proc/cpuinfo", "processor\t: 0\nmodel name\t: Xeon: fast\nflags\t: fpu aes\n\nprocessor\t: 1\n",
		"proc/meminfo", "MemTotal:  8126464 kB\nSwapTotal: 0 kB\n", "proc/cmdline", `ro root=UUID=1 x="a b"`,
		"run/systemd/system/x", "", "usr/lib64/systemd/libsystemd-shared-252-18.el9.so", "", "sys/fs/selinux/enforce", "1",
		"sys/class/dmi/id/sys_vendor", "QEMU\n", "sys/block/sda/queue/rotational", "1\n", "sys/block/nvme0n1/queue/rotational", "0\n",
		"etc/resolv.conf", "nameserver 192.0.2.53 # first\r\n;nameserver 192.0.2.1\nnameserver ::1\nsearch a b\n",
	), value.NewMap(0)
	for _, collect := range []collector{r.processors, r.memory, r.boot, r.initSystem, r.selinux, r.firmware, r.virtual, r.disks, r.resolver} {
		collect(g)
	}
	expect(t, g, "num_cpus cpu_model cpu_flags mem_total virtual disks ssds", "2|Xeon: fast|['fpu', 'aes']|7936|kvm|['sda']|['nvme0n1']")
	expect(t, g, "kernelparams", "[['ro', None], ['root', 'UUID=1'], ['x', 'a b']]")
	expect(t, g, "init systemd selinux", "systemd|{'version': '252', 'features': ''}|{'enabled': True, 'enforced': 'Enforcing'}")
	expect(t, g.At("dns").(*value.Map), "ip4_nameservers ip6_nameservers search", "['192.0.2.53']|['::1']|['a', 'b']")
}

func TestAddressesSortAsNumbers(t *testing.T) {
	link := network.Interface{Interface: net.Interface{Name: "eth0"}}
	for text := range strings.FieldsSeq("fe80::1/64 192.0.2.10/24 192.0.2.9/24") {
		link.Addresses = append(link.Addresses, netip.MustParsePrefix(text))
	}
	g := value.MapOf("fqdn", "web")
	addresses(g, []network.Interface{link}, "127.0.0.1 webmail\n")
	expect(t, g, "ipv4 fqdn_ip4 fqdn_ip6 ip_interfaces", "['192.0.2.9', '192.0.2.10']|['192.0.2.9', '192.0.2.10']|[]|{'eth0': ['192.0.2.10', '192.0.2.9', 'fe80::1']}")
	addresses(g, []network.Interface{link}, "127.0.1.1 web\n")
	expect(t, g, "fqdn_ip4", "['127.0.1.1']")
}

func TestServerIDIsSalts(t *testing.T) {
	for id, want := range map[string]int{"web01": 1779764288, "12345678": 981592472, "web01.example.test": 728178444} {
		if got := serverID(id); got != want {
			t.Errorf("%s: %d, want %d", id, got, want)
		}
	}
}

func configured(t *testing.T, files map[string]string) *config.Minion {
	cfg := config.DefaultMinion(t.TempDir())
	calltest.WriteFiles(t, cfg.Dir, files)
	return cfg
}

func TestEachSourceOverridesTheOneBefore(t *testing.T) {
	cfg := configured(t, map[string]string{"facts.d/a.txt": "os=fact\na=fact\nb=fact\n", "facts.d/broken.json": "{", "grains": "\ufeffa: file\r\nb: file"})
	cfg.Grains = value.MapOf("b", "setting")
	var logged strings.Builder
	g, err := Collect(t.Context(), cfg, slog.New(slog.NewTextHandler(&logged, nil)))
	if err != nil || !strings.Contains(logged.String(), "broken.json") {
		t.Fatal(err, logged.String())
	}
	expect(t, g, "id os a b pid", "minion|fact|file|setting|"+strconv.Itoa(os.Getpid()))
}

func TestABrokenGrainsFileIsNeitherIgnoredNorOverwritten(t *testing.T) {
	cfg := configured(t, map[string]string{"grains": "a: 1\na: 2\n"})
	_, collecting := Collect(t.Context(), cfg, slog.Default())
	for _, err := range []error{collecting, Edit(cfg, func(*value.Map) {})} {
		if err == nil || !strings.Contains(err.Error(), "grains:2") {
			t.Error(err)
		}
	}
}

func TestEditsSideBySideAllLast(t *testing.T) {
	cfg := configured(t, map[string]string{"grains": ""})
	if err := os.Chmod(filepath.Join(cfg.Dir, "grains"), 0o600); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat(filePath(cfg))
	var jobs sync.WaitGroup
	for i := range 8 {
		jobs.Go(func() {
			if err := Edit(cfg, func(stored *value.Map) { stored.Set("k"+strconv.Itoa(i), "no") }); err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
	stored, err := readFile(cfg)
	if after, _ := os.Stat(filePath(cfg)); err != nil || stored.Len() != 8 || stored.At("k0") != "no" || after.Mode() != before.Mode() {
		t.Errorf("stored %s, %v", value.Repr(stored), err)
	}
}

func BenchmarkCollect(b *testing.B) {
	cfg := config.DefaultMinion(b.TempDir())
	for b.Loop() {
		if _, err := Collect(b.Context(), cfg, slog.Default()); err != nil {
			b.Fatal(err)
		}
	}
}
