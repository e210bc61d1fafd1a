//go:build unix

package hostname

import "os"

// HostsFile is where the system keeps its hosts file.
func HostsFile() string { return "/etc/hosts" }

func own() (string, error) { return os.Hostname() }
