package validate_test

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/offline/validate"
)

// service is ten states, two of which render a file, all different for each host.
const service = `{% from 'lib/map.jinja' import settings %}
{% set own = pillar['NAME'] %}
NAME-package:
  pkg.installed:
    - name: {{ settings.prefix }}NAME
NAME-group:
  group.present:
    - name: NAME
NAME-user:
  user.present:
    - name: NAME
    - groups: [NAME]
    - require:
      - group: NAME-group
{% for folder in ['data', 'log', 'run', 'cache'] %}
/srv/NAME/{{ grains.host }}/{{ folder }}:
  file.directory:
    - user: NAME
    - mode: 750
    - makedirs: True
{% endfor %}
/etc/NAME.conf:
  file.managed:
    - source: salt://lib/service.conf
    - template: jinja
    - context:
        port: {{ own.port }}
/etc/NAME.env:
  file.managed:
    - contents: HOST={{ grains.id }}
NAME-service:
  service.running:
    - name: NAME
    - enable: True
    - watch:
      - file: /etc/NAME.conf
      - pkg: NAME-package
`

func services(count int, folder string) (files map[string]string, names []string) {
	files = map[string]string{
		folder + "lib/map.jinja":    "{% set settings = salt['grains.filter_by']({'Debian': {'prefix': 'd-'}, 'default': {'prefix': ''}}) %}",
		folder + "lib/service.conf": "listen {{ grains.fqdn }}:{{ port }}\n{% for address in grains.ipv4 %}allow {{ address }}\n{% endfor %}",
	}
	for i := range count {
		names = append(names, fmt.Sprintf("service%d", i))
		files[folder+names[i]+".sls"] = strings.ReplaceAll(service, "NAME", names[i])
	}
	return files, names
}

func benchmark(b *testing.B, files map[string]string) {
	dir := folderOf(b, files)
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // As the command does.
	for b.Loop() {
		if report := check(b, dir); report.Count(validate.Error)+report.Count(validate.Warning) > 0 {
			b.Fatal(describe(report.Findings[0]))
		}
	}
}

func BenchmarkThousandHostsOf200States(b *testing.B) {
	files, names := services(20, "salt/")
	files["salt/top.sls"] = "base:\n  '*': [" + strings.Join(names, ", ") + "]"
	files["pillar/top.sls"], files["hosts.yaml"] = "base: {'*': [ports]}", "hosts:\n"
	for i, name := range names {
		files["pillar/ports.sls"] += fmt.Sprintf("%s: {port: %d, host: {{ grains.id }}}\n", name, 8000+i)
	}
	for i := range 1000 {
		files["hosts.yaml"] += fmt.Sprintf("  host%d.example.com: {platform: %s}\n", i, []string{"Debian", "RHEL"}[i%2])
	}
	benchmark(b, files)
}

func BenchmarkFormulaOf100States(b *testing.B) {
	files, names := services(10, "")
	files["FORMULA"], files["all.sls"] = "name: all", "include: ["+strings.Join(names, ", ")+"]"
	benchmark(b, files)
}
