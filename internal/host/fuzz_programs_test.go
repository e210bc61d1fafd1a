package host_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/host/firewall"
	"github.com/natron-cm/natron/internal/host/kernel"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/host/mounts"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/host/selinux"
	"github.com/natron-cm/natron/internal/host/services"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/value"
)

// parrot is a command.Runner that runs nothing, and gives itself as the output of every program.
type parrot string

func (p parrot) Run(context.Context, command.Spec) (command.Result, error) {
	return command.Result{Stdout: string(p)}, nil
}

func (parrot) LookPath(program string) (string, error) {
	if program == "newaliases" { // It would be a change that cannot be foreseen.
		return "", exec.ErrNotFound
	}
	return program, nil
}

// FuzzProgramOutput has every tool of the host print text, which must give an answer or an error and never a panic.
func FuzzProgramOutput(f *testing.F) {
	for _, seed := range []string{
		"install ok installed\ta\tamd64\t1.0-1\nhold ok config-files\tb\tall\t2\n", "a:\n  Installed: 1\n  Candidate: 2\n  Version table:\n *** 1 100\n",
		"Inst a [1] (2 Debian [amd64])\nRemv b [1]\n", "a.x86_64 1:2-3 base\n", "a-1.0-r0 < 1.1-r0\n", "v | repo | a | 1 | 2 | x86_64\n", "Name : a\nVersion : 1\n",
		"*filter\n:INPUT ACCEPT [0:0]\n-P INPUT DROP\n-A INPUT -m comment --comment \"a b\" -j DROP\nCOMMIT\n",
		"public (active)\n  ports: 22/tcp\n  rich rules:\n\trule family=\"ipv4\" accept\n", "port=1:proto=tcp:toport=2:toaddr=",
		"21 1 8:1 / /a\\040b rw shared:1 - ext4 /dev/a rw\n", "/dev/a / ufs rw 1 1\n", "Filename Type Size Used Priority\n/s file 1 0 -2\n",
		"a (on , off) Allow\nssh_port_t tcp 22, 30-40\n/a all files system_u:object_r:a_t:s0\n", "Relabeled /a from u:r:t:s0 to u:r:v:s0\n",
		"Name: a\nLink: /a\nStatus: auto\nValue: /b\n\nAlternative: /b\nPriority: 1\n", "/etc/rc.conf: a: b\n", "a\ta/q\tstring\tb\n", "en_US.UTF-8 UTF-8\n",
		"LoadState=loaded\nActiveState=active\n", "a.service enabled enabled\n", "net.a = 1\n", "GRANT SELECT (`a`), INSERT ON `d`.* TO 'u'@'h' WITH GRANT OPTION\n",
		`[{"name": "a", "version": "1!2.0rc1.post3.dev4+x"}]`, `{"dependencies": {"a": {"version": "1.2.3"}}}`, "a (1.2, default: 1.0)\n",
	} {
		f.Add(seed, "a>=1.0,!=1.3.*")
	}
	f.Fuzz(func(t *testing.T, text, request string) {
		for _, family := range []string{"Debian", "RedHat", "Suse", "Alpine", "Arch", "FreeBSD"} {
			askPackages(t, family, text)
		}
		askSystem(t, "Debian", text)
		askSystem(t, "FreeBSD", text)
		askApplications(t, text, request)
	})
}

func askPackages(t *testing.T, family, text string) {
	ctx, h := t.Context(), imagine(family, text).Host
	m, err := packages.For(h)
	if err != nil {
		t.Fatal(err)
	}
	if installed, err := m.Database(ctx, h); err == nil && installed.Changes(installed).Len() > 0 {
		t.Errorf("%s: the packages differ from themselves", family)
	}
	_, _ = m.Offer(ctx, h, "a", packages.Options{})
	_, _ = m.Upgrades(ctx, h, false, packages.Options{})
	_, _ = m.Held(ctx, h)
	_, _ = m.Unneeded(ctx, h)
	_, _ = m.Details(ctx, h, "a")
	_, _ = m.Contents(ctx, h, "a")
	_, _ = m.Owner(ctx, h, "/a")
}

func askSystem(t *testing.T, family, text string) {
	ctx := t.Context()
	h := imagine(family, text, "/proc/self/mountinfo", "/proc/swaps", "/proc/modules", "/etc/modules", "/etc/sysctl.conf",
		"/etc/selinux/config", "/etc/default/locale", "/etc/locale.gen", "/usr/share/i18n/SUPPORTED", "/etc/adjtime", "/etc/rules.v4").Host
	_, _ = mounts.Active(ctx, h)
	_, _ = mounts.Swaps(ctx, h)
	_, _ = kernel.Loaded(ctx, h)
	_, _ = kernel.Persistent(h)
	_, _ = kernel.Parameters(ctx, h, "/etc/sysctl.conf")
	_, _ = services.List(ctx, h)
	_, _ = services.Service{Name: "a"}.Properties(ctx, h)
	_, _ = settings.ReadAlternative(ctx, h, "a")
	_, _ = settings.Answers(ctx, h)
	_, _ = settings.RC{}.All(ctx, h, false)
	_, _ = settings.GenerateLocale(ctx, h, "en_US.UTF-8")
	_, _ = settings.HasLocale(ctx, h, text)
	_, _ = settings.ClockIsUTC(h)
	_, _ = selinux.Booleans(ctx, h)
	_, _ = selinux.Modules(ctx, h)
	_, _ = selinux.Configured(h)
	_, _ = selinux.FileSpec{Pattern: "/a", Kind: "a"}.Label(ctx, h, false)
	_, _ = selinux.Port{Protocol: "tcp", Number: "22"}.Types(ctx, h, false)
	selinux.Relabelled(text)
	_, _ = firewall.Zones(ctx, h, true)
	_, _ = firewall.Chain{Table: "filter", Name: "INPUT"}.List(ctx, h)
	_, _ = firewall.Saved{Path: "/etc/rules.v4"}.Update(ctx, h)
	_, _ = firewall.BuildRule(value.MapOf("dport", text, "match", text, "comment", text, "jump", "DROP"))
	_, _ = firewall.Forward(text)
	firewall.DescribeForward(text)
}

func askApplications(t *testing.T, text, request string) {
	ctx, h := t.Context(), imagine("Debian", text).Host
	program := libraries.Program{Argv: []string{"tool"}}
	_, _ = libraries.Pip{Program: program}.Find(ctx, h, request)
	_, _ = libraries.Gem{Program: program}.Find(ctx, h, request)
	_, _ = libraries.Npm{Program: program}.Find(ctx, h, request)
	client := database.MySQL{}.Client(h)
	_, _ = database.Granted(ctx, h, client, "'u'@'h'", "`d`.*")
	if rows, _ := client.Rows(ctx, h, "SELECT 1"); len(rows) > strings.Count(text, "\n")+1 {
		t.Errorf("%d rows are more than there are lines", len(rows))
	}
}
