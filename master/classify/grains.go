package classify

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/approval"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/registry"
)

// platformGrains is the default of the platform_grains setting. It has none of a host's names
// or serial numbers, as trees use those to look up secrets.
const platformGrains = `os os_family osarch oscodename osfinger osfullname osmajorrelease osmanufacturer osrelease osrelease_info
	osversion lsb_distrib_* kernel kernelparams kernelrelease kernelversion init systemd selinux virtual virtual_subtype
	transactional zfs_support efi efi-secure-boot biosreleasedate biosvendor biosversion
	mem_total swap_total num_cpus cpuarch cpu_flags cpu_model num_gpus gpus disks ssds
	ipv4 ipv6 ip_interfaces ip4_interfaces ip6_interfaces ip_gw ip4_gw ip6_gw fqdn_ip4 fqdn_ip6 hwaddr_interfaces dns
	path systempath shell ps locale_info saltversion saltversioninfo pythonversion`

// Grains is a host's grains at three levels of trust. In each, id is the certificate's name.
type Grains struct {
	Approved *value.Map
	Upgraded *value.Map // Approved, with the platform changes made.
	Claimed  *value.Map

	platform, others approval.Changes
}

func (c *Classifier) sortGrains(key *keys.Key, report *registry.Report) (Grains, error) {
	claimed, err := report.Grains()
	if err != nil {
		return Grains{}, err
	}
	claimed = withID(claimed, key.ID)
	if c.cfg.AutoAccept || bytes.Equal(key.Grains, report.Packed) {
		return Grains{Approved: claimed, Upgraded: claimed, Claimed: claimed}, nil
	}
	g := Grains{Approved: withID(approval.Approved(key), key.ID), Claimed: claimed}
	for _, change := range approval.Diff(g.Approved, claimed) {
		if c.isPlatform(change) {
			g.platform = append(g.platform, change)
		} else {
			g.others = append(g.others, change)
		}
	}
	g.Upgraded = g.platform.Apply(g.Approved)
	return g, nil
}

func withID(grains *value.Map, id string) *value.Map {
	if grains.At("id") != id {
		grains = grains.Clone()
		grains.Set("id", id)
	}
	return grains
}

func (c *Classifier) isPlatform(change approval.Change) bool {
	patterns := c.cfg.PlatformGrains
	if patterns == nil {
		patterns = strings.Fields(platformGrains)
	}
	name, isText := change.Grain.(string)
	return isText && slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, name) })
}

// Reported hears that a minion has sent its grains. Under auto_accept it approves them,
// so that turning that setting off takes no host's pillar away.
func (c *Classifier) Reported(id string) {
	if !c.cfg.AutoAccept {
		return
	}
	h, err := c.Classify(id)
	if err == nil && !bytes.Equal(h.key.Grains, h.report.Packed) {
		err = approval.Amend(c.keys, h.key, func(approved *value.Map) (approval.Changes, error) {
			return approval.Diff(approved, h.Grains.Claimed), nil
		})
	}
	if err != nil {
		c.log.Error("a minion's grains cannot be stored with its key", "minion", id, "error", err)
	}
}

// ChangesGrains reports whether a function is one by which an operator orders a change of grains.
func (c *Classifier) ChangesGrains(function string) bool {
	return strings.HasPrefix(function, "grains.") && c.functions[function].Effect == call.Changes
}

// Order approves the change that a job is about to make to a host's grains. It calls the job's function
// on the approved grains, so nothing that the minion says has a part in what is approved.
func (c *Classifier) Order(ctx context.Context, h *Host, job string, request call.Request) error {
	if c.cfg.AutoAccept || h.memory.lastOrder.Load() == job { // A job may be sent twice, and runs once.
		return nil
	}
	err := approval.Amend(c.keys, h.key, func(approved *value.Map) (approval.Changes, error) {
		ordered := approved.Copy()
		scope := call.NewScope(call.Setup{
			Config: c.cfg.ForHost(h.ID), Grains: ordered, Functions: c.functions, Log: c.log, GrainsInMemory: true,
		})
		scope.Execute(ctx, request) // If it fails, it changes nothing, and the minion will say why.
		return approval.Diff(approved, ordered), nil
	})
	if err != nil {
		return fmt.Errorf("the change of grains cannot be stored with the key: %w", err)
	}
	h.memory.lastOrder.Store(job)
	return nil
}
