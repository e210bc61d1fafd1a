package names

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
)

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`) })

// Rename returns what gives the computer a name, now and at boot, and puts it in the old one's place in a hosts file.
func Rename(h host.Reader, hostsPath, name string) (conf.Changes, error) {
	if !validName().MatchString(name) {
		return nil, fmt.Errorf("%q is not a valid host name", name)
	}
	old, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	kept := conf.Changes{conf.Run(command.Tool("sysrc", "hostname="+name))}
	if h.Platform.Kernel != "FreeBSD" {
		if kept, err = conf.Overwrite(h, "/etc/hostname", name); err != nil {
			return nil, err
		}
	}
	listed, err := EditHosts(h, hostsPath, func(t *Hosts) error {
		for _, ip := range t.Addresses(old) {
			if old == name || strings.HasPrefix(old, "localhost") {
				break
			} else if _, err := t.Add(ip, name); err != nil {
				return err
			}
			t.Remove(ip, old)
		}
		return nil
	})
	return slices.Concat(conf.Changes{conf.Run(command.Tool("hostname", name))}, kept, listed), err
}
