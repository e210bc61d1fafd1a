package hostname

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// HostsFile is where the system keeps its hosts file.
func HostsFile() string { return filepath.Join(os.Getenv("SystemRoot"), `System32\drivers\etc\hosts`) }

// own has the primary DNS suffix, which a domain gives its members.
func own() (string, error) {
	var name [256]uint16
	size := uint32(len(name))
	err := windows.GetComputerNameEx(windows.ComputerNamePhysicalDnsFullyQualified, &name[0], &size)
	return windows.UTF16ToString(name[:]), err
}
