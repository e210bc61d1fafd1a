// Package names owns the tables of names: the hosts file, mail aliases, and the computer's own name.
package names

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
)

// HostsPath is where the system keeps its hosts file.
func HostsPath(h host.Reader) string {
	if h.Platform.Kernel == "Windows" {
		return filepath.Join(os.Getenv("SystemRoot"), `System32\drivers\etc\hosts`)
	}
	return "/etc/hosts"
}

// Host is an address and its names.
type Host struct {
	IP      string
	Names   []string
	Comment string
}

func parseHost(line string) Host {
	line, comment, _ := strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return Host{}
	}
	return Host{fields[0], fields[1:], strings.TrimSpace(comment)}
}

func (h Host) String() string {
	line := h.IP + "\t\t" + strings.Join(h.Names, " ")
	if h.Comment != "" {
		line += "\t\t# " + h.Comment
	}
	return line
}

// Hosts is the lines of a hosts file. Its methods rewrite only the lines that they change.
type Hosts []string

// All lists each address once, with the names of all its lines.
func (t Hosts) All() (all []Host) {
	index := map[string]int{}
	for _, line := range t {
		entry := parseHost(line)
		if at, seen := index[entry.IP]; seen {
			all[at].Names, all[at].Comment = append(all[at].Names, entry.Names...), cmp.Or(entry.Comment, all[at].Comment)
		} else if entry.IP != "" {
			index[entry.IP], all = len(all), append(all, entry)
		}
	}
	return all
}

func hasAddress(ip string) func(string) bool {
	return func(line string) bool { return strings.Contains(line, ip) && parseHost(line).IP == ip }
}

// Find returns what the file says of an address.
func (t Hosts) Find(ip string) Host {
	has := hasAddress(ip)
	if found := slices.DeleteFunc(slices.Clone(t), func(line string) bool { return !has(line) }).All(); len(found) > 0 {
		return found[0]
	}
	return Host{IP: ip}
}

// Addresses lists those that have a name.
func (t Hosts) Addresses(name string) (ips []string) {
	for _, line := range t {
		if !strings.Contains(line, name) {
			continue
		} else if entry := parseHost(line); slices.Contains(entry.Names, name) && !slices.Contains(ips, entry.IP) {
			ips = append(ips, entry.IP)
		}
	}
	return ips
}

// Set gives an address one line, or with no names, none.
func (t *Hosts) Set(entry Host) error {
	if _, err := netip.ParseAddr(entry.IP); err != nil {
		return fmt.Errorf("Invalid IP Address for %s (%s)", strings.Join(entry.Names, " "), entry.IP)
	} else if err := cmp.Or(conf.CheckWords("host name", entry.Names...), conf.CheckLine("comment", entry.Comment)); err != nil {
		return err
	} else if line := entry.IP + " " + strings.Join(entry.Names, " "); strings.Contains(line, "#") {
		return fmt.Errorf("%q has a #, which would start a comment", line)
	}
	if len(entry.Names) == 0 {
		*t = slices.DeleteFunc(*t, hasAddress(entry.IP))
	} else {
		*t = conf.Replace(*t, hasAddress(entry.IP), entry.String())
	}
	return nil
}

// Add gives an address a further name, or several between spaces, and reports whether it lacked any.
func (t *Hosts) Add(ip, names string) (bool, error) {
	entry := t.Find(ip)
	lacking := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return slices.Contains(entry.Names, name) })
	if len(lacking) == 0 {
		return false, conf.CheckLine("name", names)
	}
	entry.Names = append(entry.Names, lacking...)
	return true, cmp.Or(conf.CheckLine("name", names), t.Set(entry))
}

// Remove takes a name from an address, and reports whether it had it.
func (t *Hosts) Remove(ip, name string) (had bool) {
	var kept Hosts
	for _, line := range *t {
		if entry := parseHost(line); entry.IP == ip && slices.Contains(entry.Names, name) {
			had, entry.Names = true, slices.DeleteFunc(entry.Names, func(other string) bool { return other == name })
			if line = entry.String(); len(entry.Names) == 0 {
				continue
			}
		}
		kept = append(kept, line)
	}
	*t = kept
	return had
}

// EditHosts returns what makes a change to a hosts file. Terms are as for conf.Edit: the addresses and names that it is about.
func EditHosts(h host.Reader, path string, change func(*Hosts) error, terms ...string) (conf.Changes, error) {
	var failure error
	changes, err := conf.Edit(h, path, func(lines []string) []string {
		table := Hosts(lines)
		failure = change(&table)
		return table
	}, terms...)
	return changes, cmp.Or(failure, err)
}
