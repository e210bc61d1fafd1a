//go:build unix

package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion"
	"github.com/natron-cm/natron/test/process"
)

// paperMachine stands in for the machine of every minion here, with files in its folder.
type paperMachine string

func (m paperMachine) Pending(context.Context, host.Reader) (reasons []string, _ error) {
	if exists(filepath.Join(string(m), "pending")) {
		reasons = []string{"an update"}
	}
	return reasons, nil
}

func (m paperMachine) BootID() (string, error) {
	id, _ := os.ReadFile(filepath.Join(string(m), "boot"))
	return string(id), nil
}

func (m paperMachine) Shutdown(_ context.Context, order power.Order) error {
	return files.Append(filepath.Join(string(m), "orders"), fmt.Appendf(nil, "%v %v;", order.Reboot, order.Delay))
}

// boot waits for the order, and then does to the minion what a reboot would.
func (f *fleet) boot(id, order string) {
	f.t.Helper()
	f.holds("hosts/"+id+"/orders", order)
	f.minions[id].Stop()
	must(f.t, os.Remove(f.path("hosts", id, "orders")))
	must(f.t, files.Append(f.path("hosts", id, "boot"), []byte("+")))
	f.minions[id].start()
}

const patching = `
{% set log = grains.home ~ '/log' %}
before: {cmd.run: [name: 'echo -n "before " >> {{ log }}']}
broken: test.fail_without_changes
patch: {system.reboot: [timeout: 30, in_seconds: True]}
after: {cmd.run: [name: 'echo -n "after-{{ pillar.get("word") }} " >> {{ log }}', onchanges: [before]]}
never: {cmd.run: [name: 'echo -n "never " >> {{ log }}', require: [broken]]}
heard: {cmd.wait: [name: 'echo -n heard >> {{ log }}', listen: [before]]}
`

func TestARunRebootsOnlyIfNeededAndGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "web1")
	f.write("srv/patching.sls", patching)
	f.exec("web1", "state.apply", "patching").want(t, "web1", "failed: *skipped because no reboot was pending")
	f.holds("hosts/web1/log", "before after-None heard")
	f.write("hosts/web1/log", "")
	f.write("hosts/web1/pending", "")
	f.exec("web1", "state.apply", "patching", "test=True").want(t, "web1", "failed: *Will attempt to schedule a reboot")
	if exists(f.path("hosts/web1/orders")) {
		t.Fatal("a reboot was ordered")
	}

	job := f.submit(compound("web1", "state.apply", "patching", "pillar={word: x}"))
	f.watch(job).want(t, "web1", "failed: *(an update). The run ends here")
	f.holds("hosts/web1/orders", "true 30s;")
	// A daemon that merely starts again resumes nothing.
	f.minions["web1"].Stop()
	started, returned := f.listen("salt/minion/web1/start"), f.listen("salt/job/*/ret/web1")
	f.minions["web1"].start()
	started()
	f.boot("web1", "true 30s;")
	_, data := returned()
	f.holds("hosts/web1/log", "before after-x heard")
	wantAt(t, data, "schedule", "resume_after_reboot", "metadata:resumes", job, "return:system_|-patch_|-patch_|-reboot:comment", "Finished before the reboot")
}

func TestARebootWaitsUntilTheMasterHasTheResult(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "web1")
	gate := f.gate()
	f.write("srv/a.sls", "wait: {cmd.run: [name: '"+gate.command()+"']}\nnow: {system.reboot: [only_on_pending_reboot: False]}")
	job := f.submit(client.Job{Target: "web1", Kind: "compound", Request: request("state.apply", "a")})
	gate.awaitEntry()
	f.master.Stop()
	gate.open()
	process.Eventually(t, "the run is stored", func() bool { return exists(filepath.Join(f.config("web1").CacheDir, "restart.json")) })
	f.minions["web1"].Stop()
	f.minions["web1"].start()
	process.Eventually(t, "the new daemon misses its master", func() bool { return f.minions["web1"].Log() != "" })
	if exists(f.path("hosts/web1/orders")) {
		t.Fatal("the host went down with its result undelivered")
	}
	f.resume()
	f.holds("hosts/web1/orders", "true 5m0s;")
	f.awaitStatus(job, "{'web1': 'returned'}")
}

func TestAStateCannotRebootItsHostForEver(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	f.write("srv/a.sls", "again: {system.reboot: [timeout: 0, resume: False, max_reboots: 2]}")
	looping := f.minion("web1", "web1")
	f.write("hosts/web1/minion.d/loop.conf", "startup_states: sls\nsls_list: [a]")
	f.write("hosts/web1/pending", "")
	returned := f.listen("salt/job/*/ret/web1")
	looping.start()
	for range 2 {
		returned()
		f.boot("web1", "true 0s;")
	}
	if _, data := returned(); !strings.Contains(value.Repr(data), "2 times in a day") || exists(f.path("hosts/web1/orders")) {
		t.Errorf("the third run: %s", value.Repr(data))
	}
	write(t, filepath.Join(f.config("web1").CacheDir, "restart.json"), `{"Version": 2, "Reboots": 7}`)
	f.exec("web1", "state.apply", "a").want(t, "web1", "failed: *it has version 2")
}

func TestAMasterlessRunGoesOnWhenItIsCalledAgain(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t, dir: t.TempDir(), minions: map[string]*daemon{}}
	f.minion("solo", "solo")
	f.write("hosts/solo/minion.d/roots.conf", "file_roots: {base: ["+f.path("srv")+"]}")
	f.write("hosts/solo/pending", "")
	f.write("srv/inner.sls", patching)
	f.write("srv/outer.sls", "nested: {module.run: [state.apply: [mods: inner]]}")
	for _, want := range []string{"before ", "before after-None heard"} {
		cfg, log, asked := f.config("solo"), slog.New(slog.DiscardHandler), request("state.apply", "outer")
		ctx, goDown := minion.Restartable(power.With(t.Context(), paperMachine(f.path("hosts/solo"))), cfg, log, true, asked)
		_, err := minion.Call(ctx, cfg, log, true, asked, nil)
		must(t, err)
		must(t, goDown())
		f.holds("hosts/solo/log", want)
		f.holds("hosts/solo/orders", "true 30s;")
		f.write("hosts/solo/boot", "next")
	}
}
