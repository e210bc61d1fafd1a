// Package hostname finds this machine's full name without asking DNS, which can take seconds.
package hostname

import (
	"os"
	"slices"
	"strings"
)

// FQDN returns the host's name, with its domain if the name or the hosts file gives one.
func FQDN() string {
	name, err := own()
	if err != nil {
		return "localhost"
	}
	hosts, _ := os.ReadFile(HostsFile()) // Without the file, the bare name is the answer.
	return Qualify(name, string(hosts))
}

// Qualify returns the first dotted name that the text of a hosts file lists beside name, or else name.
func Qualify(name, hosts string) string {
	if strings.Contains(name, ".") {
		return name
	}
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) < 2 || !slices.Contains(fields[1:], name) {
			continue
		}
		for _, other := range fields[1:] {
			if strings.Contains(other, ".") && !strings.HasPrefix(other, "localhost") {
				return other
			}
		}
	}
	return name
}
