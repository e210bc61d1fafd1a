//go:build linux

package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/natron-cm/natron/bench/rig"
)

const (
	serviceCount = 8
	siteCount    = 6
	settingCount = 100
	userCount    = 40
)

const commonPillar = `token: {{ token }}
app: {lookup: {workers: 4}}
settings:
{% for i in range(settings) %}
  key{{ '%03d' | format(i) }}: {{ token }}-{{ i * 7 }}
{% endfor %}
users:
{% for i in range(users) %}
  u{{ i }}: u{{ i }}@{{ grains['id'] }}
{% endfor %}
`

// Pillar is a tree of about 200 values. One file is rendered with each host's id, and each host
// has a line in the top file and a file of its own, with a secret.
type Pillar struct {
	Token    string
	Secrets  map[string]string // By minion.
	settings map[string]string
	services map[string]map[string]int // The port of each site.
}

// WritePillar makes the tree in the scratch folder "pillar".
func WritePillar(b *rig.Bench, minions []string) *Pillar {
	p := &Pillar{Token: b.Word(), Secrets: map[string]string{}, settings: map[string]string{}, services: map[string]map[string]int{}}
	for i := range settingCount {
		p.settings[fmt.Sprintf("key%03d", i)] = fmt.Sprint(p.Token, "-", i*7)
	}
	for service := range serviceCount {
		ports := map[string]int{}
		for site := range siteCount {
			ports[fmt.Sprint("site", site)] = 1024 + int(b.Random.Uint64()%(65536-1024))
		}
		p.services[fmt.Sprint("svc", service)] = ports
	}
	var hosts strings.Builder
	for _, minion := range minions {
		p.Secrets[minion] = b.Word()
		fmt.Fprintf(&hosts, "  %s: [hosts.%[1]s]\n", minion)
		b.Write("pillar/hosts/"+minion+".sls", "secret: "+p.Secrets[minion]+"\n")
	}
	services, _ := json.Marshal(p.services) // Text and numbers always encode.
	b.Write("pillar/top.sls", "base:\n  '*': [common, services]\n"+hosts.String())
	b.Write("pillar/common.sls", fmt.Sprintf("{%% set token, settings, users = '%s', %d, %d %%}\n%s", p.Token, settingCount, userCount, commonPillar))
	b.Write("pillar/services.sls", "services: "+strings.NewReplacer(":", ": ", ",", ", ").Replace(string(services))+"\n")
	return p
}

type pillarItems struct {
	Token, Secret   string
	Settings, Users map[string]string
	Services, App   map[string]map[string]int
}

// check wants exactly a host's pillar.
func (p *Pillar) check(minion string, answer json.RawMessage) error {
	want := pillarItems{p.Token, p.Secrets[minion], p.settings, map[string]string{}, p.services, map[string]map[string]int{"lookup": {"workers": 4}}}
	for i := range userCount {
		want.Users[fmt.Sprint("u", i)] = fmt.Sprint("u", i, "@", minion)
	}
	var got pillarItems
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
		return fmt.Errorf("its pillar is wrong: %s", answer)
	}
	return nil
}
