//go:build linux

package wide

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/bench/report"
)

// measurePillar has 0.5 MB of users.
func measurePillar(h *host) error {
	users := h.count(2600)
	h.Write("pillar/top.sls", "base: {'*': [users]}\n")
	h.Write("pillar/users.sls", "users:\n"+repeat(users, "  user§:\n    uid: §\n    fullname: User Number §\n    shell: /bin/bash\n"+
		"    groups: [staff, dev]\n    keys:\n      - ssh-ed25519 "+strings.Repeat("A", 68)+" user§\n"))
	h.Write("srv/list.jinja", "{% for name in pillar.users %}{{ name }} {{ salt['pillar.get']('users:' ~ name ~ ':uid') }}\n{% endfor %}")
	h.state("list", "list", "file.managed: [source: 'salt://list.jinja', template: jinja, makedirs: True]")
	h.state("serialize", "users.yaml", "file.serialize: [dataset_pillar: users]")
	return h.eachWay(func() {
		h.time("`pillar.get` in 0.5 MB", call(h, is(7), "pillar.get", "users:user7:uid"))
		h.time("`pillar.items`", call(h, func(pillar struct{ Users map[string]struct{ UID int } }) error {
			return is([2]int{users, 7})([2]int{len(pillar.Users), pillar.Users["user7"].UID})
		}, "pillar.items"))
		h.twice("a template of every user", "list", h.holds("list", repeat(users, "user§ §\n")))
		if h.master == nil {
			h.twice("`file.serialize`", "serialize")
			return
		}
		peak, err := h.master.Peak()
		h.Record(h.name+": the master's peak memory", report.Bytes, peak, err)
	})
}

func measureHiera(h *host) error {
	modules := h.count(1000)
	h.Write("pillar/hiera.yaml", `version: 5
hierarchy:
  - {name: node, path: "nodes/%{facts.id}.yaml"}
  - {name: modules, glob: "modules/*.yaml"}
  - {name: common, path: common.yaml}
`)
	h.Write("pillar/data/common.yaml", "lookup_options: {'^.*::settings$': {merge: deep}}\n"+
		repeat(modules, "m§::port: §\nm§::settings: {port: \"%{lookup('m§::port')}\"}\n"))
	h.Write("pillar/data/nodes/host.yaml", "m7::port: 70\n")
	for i := range modules / 10 {
		h.Write(fmt.Sprintf("pillar/data/modules/%d.yaml", i), fmt.Sprintf("m%d::settings: {host: '%%{facts.id}'}\n", 10*i+7))
	}
	type settings struct{ Host, Port string }
	return h.eachWay(func() {
		h.time("`pillar.get` in 2,000 keys and 100 files", call(h, is(settings{"host", "70"}), "pillar.get", "m7::settings"))
	})
}
