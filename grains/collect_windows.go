package grains

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/natron-cm/natron/internal/value"
)

func platformCollectors() []collector { return []collector{system, hardware, account, domain} }

func registryText(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer func() { _ = key.Close() }()
	text, _, _ := key.GetStringValue(name)
	return strings.TrimSpace(text)
}

func system(g *value.Map) {
	info := windows.RtlGetVersion()
	version := fmt.Sprintf("%d.%d.%d", info.MajorVersion, info.MinorVersion, info.BuildNumber)
	arch := cmp.Or(os.Getenv("PROCESSOR_ARCHITEW6432"), os.Getenv("PROCESSOR_ARCHITECTURE"))
	setAll(g, "kernel", "Windows", "os", "Windows", "os_family", "Windows", "init", "Windows", "ps", "tasklist.exe", "cpuarch", arch,
		"kernelrelease", version, "kernelversion", version, "osversion", version, "osmanufacturer", "Microsoft Corporation")
	windowsRelease(g, registryText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion`, "ProductName"), int(info.BuildNumber))
}

func hardware(g *value.Map) {
	const bios = `HARDWARE\DESCRIPTION\System\BIOS`
	maker, product := registryText(bios, "SystemManufacturer"), registryText(bios, "SystemProductName")
	setAll(g, "manufacturer", maker, "productname", product, "biosversion", registryText(bios, "BIOSVersion"),
		"num_cpus", int(windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS)),
		"cpu_model", registryText(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString"))
	kind, subtype := hypervisor(maker + " " + product)
	setVirtual(g, strings.Replace(kind, "VirtualPC", "HyperV", 1), subtype)
	var status struct { // MEMORYSTATUSEX
		length, _ uint32
		physical  uint64
		_         [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	if ok, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status))); ok != 0 {
		g.Set("mem_total", int(status.physical>>20))
	}
}

func account(g *value.Map) {
	g.Set("shell", cmp.Or(os.Getenv("COMSPEC"), `C:\Windows\system32\cmd.exe`))
	if u, err := user.Current(); err == nil {
		g.Set("username", u.Username[strings.LastIndexByte(u.Username, '\\')+1:])
	}
}

func domain(g *value.Map) {
	var name *uint16
	var status uint32
	if windows.NetGetJoinInformation(nil, &name, &status) != nil {
		return
	}
	defer func() { _ = windows.NetApiBufferFree((*byte)(unsafe.Pointer(name))) }()
	kinds := map[uint32]string{windows.NetSetupUnjoined: "Unjoined", windows.NetSetupWorkgroupName: "Workgroup", windows.NetSetupDomainName: "Domain"}
	setAll(g, "windowsdomain", windows.UTF16PtrToString(name), "windowsdomaintype", cmp.Or(kinds[status], "Unknown"))
}
