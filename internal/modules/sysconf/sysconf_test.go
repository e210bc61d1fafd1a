//go:build unix

package sysconf

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/kernel"
	"github.com/natron-cm/natron/internal/host/selinux"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/value"
)

func scripted(t *testing.T, kernel string, script ...commandtest.Exchange) *call.Scope {
	setup := calltest.New(t, nil, Functions()).Setup
	setup.Grains.Update(value.MapOf("kernel", kernel, "init", "systemd"))
	setup.Runner = commandtest.Expect(t, script...)
	return call.NewScope(setup)
}

func TestShutdownOnEachKernel(t *testing.T) {
	calltest.Expect(t, scripted(t, "Linux", commandtest.Exchange{Command: "shutdown -r now"}, commandtest.Exchange{Command: "shutdown -h 23:00"}),
		"system.reboot => ''\nsystem.shutdown '23:00' => ''\nsystem.reboot at_time=-c => ERROR not a valid time")
	calltest.Expect(t, scripted(t, "FreeBSD", commandtest.Exchange{Command: "shutdown -p +5"}), "system.poweroff 5 => ''")
}

func TestOffsetsFromUTC(t *testing.T) {
	for offset, want := range map[args.Text]string{"+0600": "+06:00", "-0330": "-03:30", "0": "+00:00"} {
		if got, err := (Offset{offset}).now("-07:00"); got != want {
			t.Errorf("%s gave %v, %v", offset, got, err)
		}
	}
	if _, err := (Offset{"0690"}).now("-07:00"); err == nil {
		t.Error("90 minutes were accepted")
	}
}

// The files of these settings belong to this machine, so the changes are made only in a dry run's forecast.
func TestWhatIsKeptForTheNextBoot(t *testing.T) {
	ctx := t.Context()
	lsmod := commandtest.Exchange{Command: "lsmod", Stdout: "Module Size Used by\nloop 1 0\n"}
	load := func(h host.Reader) (conf.Changes, error) {
		change, err := kernel.Module("loop").Load(ctx, h, true)
		return change.Boot, err
	}
	const modules, loader = "/etc/modules-load.d/salt_managed.conf", "/boot/loader.conf"
	for _, c := range []struct {
		kernel, path, before, after string
		script                      []commandtest.Exchange
		plan                        func(host.Reader) (conf.Changes, error)
	}{
		{"Linux", modules, "# loop\nzram", "loop\nzram", []commandtest.Exchange{lsmod}, load},
		{"FreeBSD", loader, `loop_load="NO"`, `loop_load="YES"`, []commandtest.Exchange{{Command: "kldstat", Stdout: "Id\n2 1 0x1 1 loop.ko"}}, load},
		{"Linux", modules, "loop max_loop=8\nloopy", "#loop max_loop=8\nloopy", []commandtest.Exchange{lsmod}, func(h host.Reader) (conf.Changes, error) {
			change, err := kernel.Module("loop").Unload(ctx, h, true, true)
			return change.Boot, err
		}},
		{"FreeBSD", loader, `kern.hz="1000" # Ticks`, `kern.hz="100"`, nil, func(h host.Reader) (conf.Changes, error) {
			return kernel.Parameter("kern.hz").Persist(ctx, h, "100", loader)
		}},
		{"Linux", "/etc/adjtime", "0.1 2 0\n2\nLOCAL", "0.1 2 0\n2\nUTC", nil, func(h host.Reader) (conf.Changes, error) { return settings.SetClock(h, true) }},
		{
			"Linux", "/etc/selinux/config", "SELINUX=enforcing\nSELINUXTYPE=mls", "SELINUX=disabled\nSELINUXTYPE=mls",
			[]commandtest.Exchange{{Command: "getenforce", Stdout: "Enforcing\n"}},
			func(h host.Reader) (conf.Changes, error) { return selinux.SetMode(ctx, h, selinux.Disabled) },
		},
	} {
		h := scripted(t, c.kernel, c.script...).Host
		foresee := func(changes conf.Changes, err error) int {
			if err != nil {
				t.Fatal(err)
			}
			files.Sequence(changes...).Foresee(h)
			return len(changes)
		}
		foresee(conf.Overwrite(h, c.path, conf.Split(c.before)...))
		foresee(c.plan(h))
		if lines, err := conf.Lines(h, c.path); strings.Join(lines, "\n") != c.after || foresee(c.plan(h)) > 0 {
			t.Errorf("%s has %q (%v), want %q and nothing left to do", c.path, lines, err, c.after)
		}
	}
}
