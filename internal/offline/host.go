package offline

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Host is a machine to compile for. Nothing in it is changed once it is made.
type Host struct {
	ID                 string
	Platform           string // One of Platforms.
	Grains, Trusted    *value.Map
	Pillar             *value.Map // Laid over what the files give.
	Answers            *value.Map // For calls that need a live host, by function, or by function and arguments.
	Saltenv, Pillarenv string

	// Target is the top file entry that the host was made up for, or "" for a host of the inventory.
	Target string
	// Vague is set if the host may well get pillar files that the pillar top file does not give it.
	Vague bool
}

// String names the host for people.
func (h *Host) String() string {
	if h.Target == "" {
		return h.ID
	}
	return h.Target + " on " + h.Platform
}

// Platforms names the built-in sets of grains.
func Platforms() []string { return []string{"Debian", "RHEL", "FreeBSD", "Windows"} }

//go:embed platforms.yaml
var platformsYAML string

var platformGrains = sync.OnceValue(func() *value.Map {
	all, err := saltyaml.Load(platformsYAML, nil)
	if err != nil {
		panic(err)
	}
	return all.(*value.Map)
})

// platformFor picks the platform that is nearest to some grains.
func platformFor(grains *value.Map) string {
	var said strings.Builder
	for _, key := range []string{"os", "os_family", "kernel", "osfinger", "osfullname"} {
		said.WriteString(strings.ToLower(grains.Text(key)) + " ")
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(said.String(), word) })
	}
	switch {
	case mentions("windows"):
		return "Windows"
	case mentions("bsd"):
		return "FreeBSD"
	case mentions("redhat", "red hat", "centos", "rocky", "alma", "fedora", "amazon", "oracle", "oel"):
		return "RHEL"
	}
	return "Debian"
}

// newHost lays grains over those of a platform.
func newHost(id, platform string, grains *value.Map) *Host {
	short, domain, _ := strings.Cut(id, ".")
	all := value.MapOf("fqdn", id, "host", short, "nodename", short, "localhost", short, "domain", domain)
	all.Update(platformGrains().At("common").(*value.Map))
	all.Update(platformGrains().At(platform).(*value.Map))
	all.Update(grains)
	all.Set("id", id)
	return &Host{ID: id, Platform: platform, Grains: all, Trusted: value.MapOf("certname", id, "hostname", short, "domain", domain)}
}

// InventoryVersion is the version of the inventory's format.
const InventoryVersion = 1

type inventoryFile struct {
	Version  int        `arg:"version" default:"1"`
	Hosts    *value.Map `arg:"hosts,required"`
	StandIns *value.Map `arg:"stand_ins"`
}

type inventoryHost struct {
	Platform  string     `arg:"platform"`
	Grains    *value.Map `arg:"grains"`
	Trusted   *value.Map `arg:"trusted"`
	Pillar    *value.Map `arg:"pillar"`
	StandIns  *value.Map `arg:"stand_ins"`
	Saltenv   string     `arg:"saltenv"`
	Pillarenv string     `arg:"pillarenv"`
}

func readInventory(path string) ([]*Host, error) {
	document, source, err := saltyaml.LoadFile(path)
	if err != nil {
		return nil, err
	}
	var file inventoryFile
	var problems diag.List
	given, _ := document.(*value.Map)
	switch problems.Add(source.Locate(1, 0), args.Bind(&file, nil, given)); {
	case problems != nil:
		return nil, problems
	case file.Version != InventoryVersion:
		return nil, diag.Errorf(given.Entry("version").Origin.Pos(), "this is version %d of the inventory's format, and Natron reads version %d", file.Version, InventoryVersion)
	case file.Hosts.Len() == 0:
		return nil, diag.Errorf(given.Entry("hosts").Origin.Pos(), "the inventory has no hosts")
	}
	hosts := make([]*Host, file.Hosts.Len())
	for i, e := range file.Hosts.Entries() {
		hosts[i], err = file.host(e)
		problems.Add(e.Origin.Pos(), err)
	}
	return hosts, problems.Err()
}

func (f inventoryFile) host(e value.Entry) (*Host, error) {
	var given inventoryHost
	fields, ok := e.Value.(*value.Map)
	if !ok && e.Value != nil {
		return nil, fmt.Errorf("a host is a mapping with keys such as platform and grains, not a %s", value.TypeName(e.Value))
	}
	if err := args.Bind(&given, nil, fields); err != nil {
		return nil, err
	}
	platform := platformFor(given.Grains)
	if given.Platform != "" {
		i := slices.IndexFunc(Platforms(), func(name string) bool { return strings.EqualFold(name, given.Platform) })
		if i < 0 {
			return nil, diag.Errorf(fields.Entry("platform").Origin.Pos(), "the platform must be one of %s", strings.Join(Platforms(), ", "))
		}
		platform = Platforms()[i]
	}
	h := newHost(value.Str(e.Key), platform, given.Grains)
	h.Trusted.Update(given.Trusted)
	h.Pillar, h.Saltenv, h.Pillarenv, h.Answers = given.Pillar, given.Saltenv, given.Pillarenv, f.StandIns.Clone()
	h.Answers.Update(given.StandIns)
	return h, nil
}

// HasInventory reports whether the hosts are real ones.
func (s *Site) HasInventory() bool { return s.inventory != nil }

// Hosts returns those of the inventory, or else stand-ins for the entries of the top files.
func (s *Site) Hosts(ctx context.Context) []*Host {
	if s.HasInventory() {
		return s.inventory
	}
	return s.standIns(ctx)
}

// Host finds a host of the inventory by name. With no inventory it makes one of that name on
// Debian, or on the platform that follows an @.
func (s *Site) Host(name string) (*Host, error) {
	if !s.HasInventory() {
		id, platform, named := strings.Cut(name, "@")
		if !named {
			platform = "Debian"
		}
		return inventoryFile{}.host(value.Entry{Key: id, Value: value.MapOf("platform", platform)})
	}
	ids := make([]string, len(s.inventory))
	for i, h := range s.inventory {
		if ids[i] = h.ID; h.ID == name {
			return h, nil
		}
	}
	return nil, diag.Errorf(diag.Pos{}, "the inventory has no host %q", name).WithHelp(diag.DidYouMean(name, slices.Values(ids)))
}
