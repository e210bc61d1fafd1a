//go:build hosts && linux

package apps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestApplications(t *testing.T) {
	h := debian.Boot(t, debian.Image{Installed: []string{
		"git", "python3-pip", "python3-venv", "virtualenv", "npm", "ruby", "postgresql", "mariadb-server", "apache2", "locales",
	}})
	h.Ignore = []string{"/var/lib/postgresql", "/var/lib/mysql", "/srv/space", "/root/.npm", "/root/.local", "/home/dev/.cache", "/home/dev/.npm"}
	h.Sh("useradd -m dev; mkdir -p /srv/salt")
	for _, part := range []struct {
		name string
		test func(*testing.T, *debian.Host)
	}{
		{"git", testGit}, {"git over HTTP", testGitLogin}, {"pip", testPip}, {"npm", testNpm}, {"gem", testGem},
		{"postgres", testPostgres}, {"mysql", testMySQL}, {"apache", testApache},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, h.For(t)) })
	}
}

// expectChanges checks one run's changes: a line for each state, as Go prints a map.
func expectChanges(t *testing.T, results debian.Results, want ...string) {
	t.Helper()
	var got []string
	for _, r := range results.Succeed(t, "run") {
		got = append(got, strings.TrimPrefix(fmt.Sprint(r.Changes), "map"))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("the changes are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func testApache(t *testing.T, h *debian.Host) {
	const query = "a2query -m rewrite -q && echo on; ls /etc/apache2/sites-enabled; ls /etc/apache2/conf-enabled | grep charset"
	expectChanges(t, h.Conform("rewrite: apache_module.enabled\n000-default: apache_site.disabled\ncharset.conf: apache_conf.disabled"),
		"[new:rewrite old:<nil>]", "[new:<nil> old:000-default]", "[new:<nil> old:charset.conf]")
	h.Expect(query, "on")
	h.Conform("rewrite: apache_module.disabled\n000-default.conf: apache_site.enabled\ncharset: apache_conf.enabled")
	h.Expect(query, "000-default.conf\ncharset.conf")
	h.Refuses("nosuch: apache_module.enabled", "does not exist")
	h.Refuses("--purge: apache_site.disabled", "is not the name")
}
