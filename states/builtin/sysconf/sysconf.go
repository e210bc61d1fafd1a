// Package sysconf owns the state types for the host's own settings, with a file for each family:
// cron, mounts, the kernel, names, firewalls, SELinux, and the smaller choices such as the time zone.
package sysconf

import (
	"cmp"
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	const linux, freeBSD = "Linux", "FreeBSD"
	return []states.Type{
		states.Define[CronPresent]("cron.present", linux, freeBSD),
		states.Define[CronAbsent]("cron.absent", linux, freeBSD),
		states.Define[CronEnvPresent]("cron.env_present", linux, freeBSD),
		states.Define[CronEnvAbsent]("cron.env_absent", linux, freeBSD),
		states.Define[CronFile]("cron.file", linux, freeBSD),
		states.Define[SysctlPresent]("sysctl.present", linux, freeBSD),
		states.Define[KmodPresent]("kmod.present", linux, freeBSD),
		states.Define[KmodAbsent]("kmod.absent", linux, freeBSD),
		states.Define[Mounted]("mount.mounted", linux, freeBSD),
		states.Define[Unmounted]("mount.unmounted", linux, freeBSD),
		states.Define[Swap]("mount.swap", linux, freeBSD),
		states.Define[FstabPresent]("mount.fstab_present", linux, freeBSD),
		states.Define[FstabAbsent]("mount.fstab_absent", linux, freeBSD),
		states.Define[HostPresent]("host.present"),
		states.Define[HostAbsent]("host.absent"),
		states.Define[HostOnly]("host.only"),
		states.Define[AliasPresent]("alias.present", linux, freeBSD),
		states.Define[AliasAbsent]("alias.absent", linux, freeBSD),
		states.Define[Timezone]("timezone.system", linux, freeBSD),
		states.Define[LocaleSystem]("locale.system", linux),
		states.Define[LocalePresent]("locale.present", linux, freeBSD),
		states.Define[SysrcManaged]("sysrc.managed", freeBSD),
		states.Define[SysrcAbsent]("sysrc.absent", freeBSD),
		states.Define[AlternativesInstall]("alternatives.install", linux),
		states.Define[AlternativesRemove]("alternatives.remove", linux),
		states.Define[AlternativesSet]("alternatives.set", linux),
		states.Define[AlternativesAuto]("alternatives.auto", linux),
		states.Define[DebconfSet]("debconf.set", linux),
		states.Define[DebconfSetFile]("debconf.set_file", linux),
		states.Define[FirewalldPresent]("firewalld.present", linux),
		states.Define[FirewalldService]("firewalld.service", linux),
		states.Define[IptablesAppend]("iptables.append", linux),
		states.Define[IptablesInsert]("iptables.insert", linux),
		states.Define[IptablesDelete]("iptables.delete", linux),
		states.Define[ChainPresent]("iptables.chain_present", linux),
		states.Define[ChainAbsent]("iptables.chain_absent", linux),
		states.Define[IptablesPolicy]("iptables.set_policy", linux),
		states.Define[IptablesFlush]("iptables.flush", linux),
		states.Define[SELinuxMode]("selinux.mode", linux),
		states.Define[SELinuxBoolean]("selinux.boolean", linux),
		states.Define[SELinuxModule]("selinux.module", linux),
		states.Define[SELinuxModuleInstall]("selinux.module_install", linux),
		states.Define[SELinuxModuleRemove]("selinux.module_remove", linux),
		states.Define[FileContextPresent]("selinux.fcontext_policy_present", linux),
		states.Define[FileContextAbsent]("selinux.fcontext_policy_absent", linux),
		states.Define[FileContextApplied]("selinux.fcontext_policy_applied", linux),
		states.Define[PortPresent]("selinux.port_policy_present", linux),
		states.Define[PortAbsent]("selinux.port_policy_absent", linux),
	}
}

// add gives a plan a step for each change. The last one reports for them all.
func add(plan *states.Plan, described *value.Map, changes conf.Changes) {
	for i, change := range changes {
		step := plan.Add(nil, change.Apply)
		if step.Foresee = change.Foresee; i == len(changes)-1 {
			step.Changes = described
		}
	}
}

// wording is a state's comment if it has nothing to do, in a dry run, and once it is done.
type wording struct{ already, pending, done string }

// about fills in all three. Each refers to the operands by index, as %[1]s, and so may leave some out.
func (w wording) about(operands ...any) wording {
	fill := func(format string) string {
		if format == "" {
			return ""
		}
		return fmt.Sprintf(format, operands...)
	}
	return wording{fill(w.already), fill(w.pending), fill(w.done)}
}

// plan is that of a state with one thing to do, or none.
func (w wording) plan(described *value.Map, changes conf.Changes) states.Plan {
	if len(changes) == 0 {
		return states.Plan{Comment: w.already}
	}
	plan := states.Plan{Comment: w.done, Pending: w.pending}
	add(&plan, described, changes)
	return plan
}

// join adds another plan's steps and comments to a plan.
func join(plan *states.Plan, separator string, more states.Plan) {
	if plan.Comment != "" {
		plan.Comment, plan.Pending = plan.Comment+separator, plan.Pending+separator
	}
	plan.Comment, plan.Pending = plan.Comment+more.Comment, plan.Pending+cmp.Or(more.Pending, more.Comment)
	plan.Steps = append(plan.Steps, more.Steps...)
}

// Template holds the arguments that render a source.
type Template struct {
	Engine   string     `arg:"template"` // The engine that renders the source: jinja or pongo2.
	Context  *value.Map `arg:"context"`  // Variables for the template, which override defaults.
	Defaults *value.Map `arg:"defaults"` // Variables for the template.
}

func (t Template) fetch(ctx context.Context, env states.Env, spec source.Spec) (string, error) {
	spec.Template, spec.Vars = t.Engine, value.NewMap(0)
	spec.Vars.Update(t.Defaults)
	spec.Vars.Update(t.Context)
	spec.Vars = spec.Vars.Copy()
	content, err := source.Fetch(ctx, env.Scope, spec)
	if err != nil {
		return "", err
	}
	data, err := content.Read(ctx)
	if err != nil {
		return "", err
	}
	return textfile.Clean(env.Self.Name, data)
}
