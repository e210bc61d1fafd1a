//go:build linux

package wide

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/bench/rig"
)

// formula is laid out as public ones are: defaults, a map that merges pillar into them, templates and a service.
func formula() map[string]string {
	const head = "{% from 'f§/map.jinja' import settings %}\n"
	return map[string]string{
		"pillar/f§.sls":         "f§: {key1: tuned}\n",
		"salt/f§/defaults.yaml": repeat(30, "key§: value§\n"),
		"salt/f§/map.jinja": "{% import_yaml 'f§/defaults.yaml' as defaults %}\n" +
			"{% set settings = salt['grains.filter_by']({'default': defaults}, merge=salt['pillar.get']('f§', {})) %}\n",
		"salt/f§/conf.jinja": head + "# {{ grains.id }}\n{% for key, value in settings.items() %}{{ key }} = {{ value }}\n{% endfor %}",
		"salt/f§/init.sls": head + `package§: pkg.installed
{% for i in range(8) %}
/etc/f§/{{ i }}.conf:
  file.managed:
    - source: salt://f§/conf.jinja
    - template: jinja
    - require: [pkg: package§]
    - watch_in: [service: service§]
{% endfor %}
service§: service.running
`,
	}
}

// measureFormulas gives each host the ten formulas of its role, and the host "all" every one.
func measureFormulas(h *host) error {
	formulas, top, hosts := h.count(50), "base:\n", "version: 1\nhosts:\n  all: {platform: Debian}\n"
	names := collect(formulas, func(i int) string { return fmt.Sprint("f", i) })
	for i := range formulas {
		for name, text := range formula() {
			number := strings.NewReplacer("§", fmt.Sprint(i)).Replace
			h.Write("repo/"+number(name), number(text))
		}
		if i%10 == 0 {
			top += fmt.Sprintf("  'role%d-*': [%s]\n", i/10, strings.Join(names[i:i+10], ", "))
			hosts += repeat(4, fmt.Sprintf("  role%d-§: {platform: Debian}\n", i/10))
		}
	}
	top += "  all: [" + strings.Join(names, ", ") + "]\n"
	h.Write("repo/salt/top.sls", top)
	h.Write("repo/pillar/top.sls", top)
	h.Write("hosts.yaml", hosts)
	const commit = "git init -q && git add -A && git -c user.name=bench -c user.email=bench@localhost commit -qm tree"
	if _, err := h.Run("/bin/sh", "repo", "-c", commit); err != nil {
		return err
	}
	h.Write("repo/pillar/f1.sls", "f1: {key1: retuned}\n")
	natron := func(want, command string, words ...string) rig.Sample {
		return func() (time.Duration, error) {
			o, err := h.Run("natron", "repo", append([]string{command, "--inventory", h.Path("hosts.yaml")}, words...)...)
			if err == nil && !bytes.Contains(o.Output, []byte(want)) {
				err = fmt.Errorf("natron %s does not say %q: %.300s", command, want, o.Output)
			}
			return o.Took, err
		}
	}
	h.time("`validate` of 50, for 21 hosts", natron(fmt.Sprint(formulas/10*4+1, " hosts"), "validate", "--strict"))
	h.time("`diff` of one pillar value", natron("+key1 = retuned", "diff", "--base", "HEAD"))
	h.time("`render` of 500 states", natron(fmt.Sprintf("/etc/f%d/7.conf", formulas-1), "render", "all"))
	h.time("`explain` of one of them", natron("/etc/f1/7.conf", "explain", "all", "state:service1"))
	return nil
}
