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

	"github.com/natron-cm/natron/internal/host/windows/vitals"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

func platformCollectors() []collector { return []collector{system, hardware, account, domain, region} }

// registryText gives a string, or the first of a list of them.
func registryText(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer func() { _ = key.Close() }()
	text, _, _ := key.GetStringValue(name)
	if list, _, _ := key.GetStringsValue(name); len(list) > 0 {
		text = list[0]
	}
	return strings.TrimSpace(text)
}

func system(g *value.Map) {
	info := windows.RtlGetVersion()
	version := fmt.Sprintf("%d.%d.%d", info.MajorVersion, info.MinorVersion, info.BuildNumber)
	arch := cmp.Or(os.Getenv("PROCESSOR_ARCHITEW6432"), os.Getenv("PROCESSOR_ARCHITECTURE"))
	setAll(g, "kernel", "Windows", "os", "Windows", "os_family", "Windows", "init", "Windows", "ps", "tasklist.exe", "cpuarch", arch,
		"kernelrelease", version, "kernelversion", version, "osversion", version, "osmanufacturer", "Microsoft Corporation")
	if g.Set("osservicepack", nil); info.ServicePackMajor > 0 {
		g.Set("osservicepack", fmt.Sprint("SP", info.ServicePackMajor))
	}
	windowsRelease(g, registryText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion`, "ProductName"), int(info.BuildNumber))
}

func hardware(g *value.Map) {
	smbios(g, firmwareTable())
	biosString := registryText(`HARDWARE\DESCRIPTION\System`, "SystemBiosVersion")
	setAll(g, "biosstring", biosString, "num_cpus", int(windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS)),
		"cpu_model", registryText(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString"))
	kind, subtype := hypervisor(g.Text("manufacturer") + " " + g.Text("productname"))
	setVirtual(g, strings.Replace(kind, "VirtualPC", "HyperV", 1), subtype)
	if memory, err := vitals.ReadMemory(); err == nil {
		setAll(g, "mem_total", memory.Total>>20, "swap_total", memory.SwapTotal>>20)
	}
}

func firmwareTable() []byte {
	const provider, header = 'R'<<24 | 'S'<<16 | 'M'<<8 | 'B', 8
	size, _, _ := win32.Call("kernel32.dll", "GetSystemFirmwareTable", provider, 0, 0, 0)
	table := make([]byte, max(uint32(size), header))
	_, _, _ = win32.Call("kernel32.dll", "GetSystemFirmwareTable", provider, 0, uintptr(unsafe.Pointer(&table[0])), uintptr(len(table))) // Zeros hold no record.
	return table[header:]
}

// region gives the language, code page and time zone, which Windows keeps in no variable.
func region(g *value.Map) {
	var name [85]uint16 // LOCALE_NAME_MAX_LENGTH
	_, _, _ = win32.Call("kernel32.dll", "GetUserDefaultLocaleName", uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)))
	page := fmt.Sprint("cp", windows.GetACP())
	zone := registryText(`SYSTEM\CurrentControlSet\Control\TimeZoneInformation`, "TimeZoneKeyName")
	setAll(g, "timezone", registryText(`SOFTWARE\Microsoft\Windows NT\CurrentVersion\Time Zones\`+zone, "Display"), "locale_info",
		value.MapOf("defaultlanguage", strings.ReplaceAll(windows.UTF16ToString(name[:]), "-", "_"), "defaultencoding", page, "detectedencoding", page, "timezone", zone))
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
