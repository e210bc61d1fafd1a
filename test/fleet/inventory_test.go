//go:build unix

package fleet

import (
	"testing"

	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/validate"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func TestAFleetsInventoryServesTheValidator(t *testing.T) {
	f := startFleet(t, "", "db1", "web1")
	result, err := f.operator.Run(t.Context(), request("manage.inventory"))
	must(t, err)
	text, err := saltyaml.Dump(result.Value, saltyaml.Style{})
	must(t, err)
	f.write("hosts.yaml", text)
	f.write("srv/top.sls", "base: {'*': [app]}")
	f.write("srv/app.sls", "{{ {'web': 'nginx'}[grains.role] }}: pkg.installed")

	site, err := offline.Open(t.Context(), offline.Options{States: []string{f.path("srv")}, Inventory: f.path("hosts.yaml")})
	must(t, err)
	report, err := validate.Site(t.Context(), site, nil)
	must(t, err)
	if len(report.Findings) != 1 || len(report.Findings[0].Hosts) != 1 || report.Findings[0].Hosts[0] != "db1" {
		t.Errorf("want one error, for db1, but got %+v", report.Findings)
	}
}
