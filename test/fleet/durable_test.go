//go:build unix

package fleet

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/process"
)

// marking is a job that leaves a line in the file "ran" of each host's folder, and then runs a command.
func marking(target, mark, then string) client.Job {
	return compound(target, "cmd.run", fmt.Sprintf("cd {{ grains.home }}; echo %s >> ran; %s", mark, then), "template=jinja")
}

func (f *fleet) marks(host string) []string {
	text, _ := os.ReadFile(f.path("hosts", host, "ran"))
	return strings.Fields(string(text))
}

func (f *fleet) wantMarks(host, want string) {
	f.t.Helper()
	if got := strings.Join(f.marks(host), " "); got != want {
		f.t.Errorf("%s ran %q, want %q", host, got, want)
	}
}

func queued(job client.Job, length time.Duration) client.Job {
	job.Queue = length
	return job
}

func (f *fleet) restartMaster() {
	f.master.Kill()
	f.resume()
}

func TestAMinionThatWasOffGetsAQueuedJobOnceAndNeverAnExpiredOne(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.minions["b"].Stop()
	f.awaitUp("a")
	got := f.finish(f.start(queued(marking("*", "kept", "echo done"), time.Hour), nil))
	got.want(t, "a", "done", "b", "queued")
	cancelled := f.submit(queued(marking("b", "cancelled", "true"), time.Hour))
	f.run("jobs.cancel", cancelled)
	expired := f.submit(queued(marking("b", "expired", "true"), 200*time.Millisecond))
	f.restartMaster()
	f.watch(expired).want(t, "b", "offline")
	f.awaitStatus(got["b"].Job, "{'a': 'returned', 'b': 'queued'}")
	f.minions["b"].start()
	f.watch(got["b"].Job).want(t, "a", "done", "b", "done")
	f.watch(cancelled).want(t, "b", "skipped")
	f.minions["b"].Kill()
	f.restartMaster()
	f.minions["b"].start()
	f.awaitUp("a", "b")
	f.finish(f.start(marking("*", "last", "echo done"), nil)).want(t, "a", "done", "b", "done")
	f.wantMarks("a", "kept last")
	f.wantMarks("b", "kept last")
}

func TestAReadingJobWhoseResultIsLostIsSentAgain(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "gather_job_timeout: 600", "a")
	f.minions["a"].freeze()
	job := f.submit(compound("a", "test.echo", "again"))
	f.awaitStatus(job, "{'a': 'running'}")
	f.master.freeze()
	f.minions["a"].Signal(syscall.SIGCONT)
	process.Eventually(t, "it has run", func() bool { return strings.Contains(f.minions["a"].Log(), job) })
	f.restartMaster()
	f.watch(job).want(t, "a", "again")
}

func TestAQueuedJobDoesNotStartOnAHostThatThawsTooLate(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.minions["a"].freeze()
	id := f.submit(queued(marking("a", "late", "true"), 300*time.Millisecond))
	time.Sleep(300 * time.Millisecond)
	f.minions["a"].Signal(syscall.SIGCONT)
	f.watch(id).want(t, "a", "offline")
	f.wantMarks("a", "")
}

func TestAQueuedJobGetsPillarAndFilesAsTheyAreAtDeliveryAndItsSecretsAreNotStored(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "{word: old, password: from-the-pillar}")
	f.write("srv/s.sls", "old: test.fail_without_changes")
	f.exec("a", "pillar.get", "password", "unmask=True").want(t, "a", "from-the-pillar")
	f.exec("a", "pillar.items", "pillar={plain: from-the-line}").want(t, "a", "{*from-the-line")
	f.minions["a"].Stop()
	f.awaitUp()
	id := f.submit(queued(compound("a", "state.apply", "s", "pillar={extra: from-the-argument}"), time.Hour))
	f.restartMaster()
	f.awaitStatus(id, "{'a': 'queued'}")
	f.write("pillar/p.sls", "{word: new, password: from-the-pillar}")
	f.write("srv/s.sls", "{{ pillar.word }}-{{ pillar.extra | length }}: test.fail_without_changes")
	f.minions["a"].start()
	f.watch(id).want(t, "a", "failed: *new-17")
	f.watch(f.retry(id)).want(t, "a", "failed: *new-17")
	if listed := f.run("jobs.list_jobs", "search_function=state.*", "last=1"); !strings.Contains(listed, "['s', {'pillar': '********', '__kwarg__': True}]") {
		t.Errorf("listed: %s", listed)
	}
	f.master.Stop()
	for _, folder := range []string{f.path("master", "var", "cache"), f.path("hosts", "a", "var", "cache")} {
		must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("from-the-")) {
				t.Errorf("%s holds a secret", path)
			}
			return err
		}))
	}
}

func (f *fleet) retry(id string) string {
	f.t.Helper()
	result, err := f.operator.Run(f.t.Context(), request("jobs.retry", id))
	started, ok := result.Value.(*value.Map)
	if must(f.t, err); !ok {
		f.t.Fatal(result.Value)
	}
	return started.Text("jid")
}

func TestDeletingAKeyDropsItsQueuedJobs(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.minions["a"].Stop()
	f.awaitUp()
	id := f.submit(queued(marking("a", "queued", "true"), time.Hour))
	f.run("key.delete", "a")
	f.watch(id).want(t, "a", "offline")
}

func TestAResultWaitsOnTheMinionsDiskForTheMaster(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	id := f.submit(compound("a", "cmd.run", g.command()))
	g.awaitEntry()
	f.master.Kill()
	g.open()
	process.Eventually(t, "the result is spooled", func() bool {
		data, _ := os.ReadFile(filepath.Join(f.config("a").CacheDir, "spool", "0"))
		return bytes.Contains(data, []byte("through"))
	})
	f.minions["a"].Kill()
	f.minions["a"].start()
	f.resume()
	f.watch(id).want(t, "a", "through")
	f.restartMaster()
	if got := f.run("jobs.lookup_jid", id); got != "{'a': 'through'}" || g.entries() != 1 {
		t.Errorf("got %s after %d runs", got, g.entries())
	}
}

func TestRetryRunsOnlyWhereAJobFailedOrWasMissed(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "good", "bad", "off")
	f.minions["off"].Stop()
	f.awaitUp("good", "bad")
	f.write("hosts/bad/broken", "")
	got := f.finish(f.start(marking("*", "x", "test ! -e broken"), nil))
	got.want(t, "good", "", "bad", "failed: ", "off", "offline")
	must(t, os.Remove(f.path("hosts", "bad", "broken")))
	f.minions["off"].start()
	f.awaitUp("good", "bad", "off")
	f.watch(f.retry(got["good"].Job)).want(t, "bad", "", "off", "")
	f.wantMarks("good", "x")
	f.wantMarks("bad", "x x")
}

func TestKillingAJobEndsItsWholeProcessTree(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("needs setsid")
	}
	f := startFleet(t, "", "a")
	g, pipe := f.gate(), f.path("pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	id := f.submit(compound("a", "cmd.run", fmt.Sprintf("setsid sh -c 'exec 3>%s; %s' & wait", pipe, g.command())))
	closed := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(pipe) // Returns once all that hold it open are gone.
		closed <- err
	}()
	g.awaitEntry()
	if active := f.run("jobs.active"); !strings.Contains(active, "'Running': ['a']") || !strings.Contains(f.run("jobs.lookup_jid", id), "[Running]") {
		t.Errorf("active: %s", active)
	}
	f.exec("a", "saltutil.find_job", id).want(t, "a", "{*'fun': 'cmd.run'")
	f.exec("a", "saltutil.kill_job", id).want(t, "a", "Signal 9 sent to job "+id)
	f.watch(id).want(t, "a", "killed")
	process.Eventually(t, "the grandchild is gone", func() bool { return len(closed) > 0 })
	if result, _ := f.operator.Run(t.Context(), request("jobs.lookup_jid", "20000101000000000000")); result.Retcode == 0 || !strings.Contains(value.Str(result.Value), "unknown") {
		t.Errorf("an unknown job: %v", result)
	}
}

func TestAMinionRestartsItselfFromAStateRunAndStillReports(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	f.write("srv/restart.sls", fmt.Sprintf("restart: {cmd.run: [name: 'kill $PPID']}\nafterwards: {cmd.run: [name: '%s']}", g.command()))
	wait := f.start(compound("a", "state.apply", "restart"), nil)
	g.awaitEntry()
	process.Eventually(t, "it drains", func() bool { return strings.Contains(f.minions["a"].Log(), "stopping once") })
	f.exec("a", "test.ping").want(t, "a", "offline")
	next := f.submit(queued(marking("a", "next", "echo done"), time.Hour))
	old := f.minions["a"].Cmd
	f.minions["a"].start() // As an init script that does not wait would.
	g.open()
	f.finish(wait).want(t, "a", "{*'stdout': 'through'")
	must(t, old.Wait())
	f.watch(next).want(t, "a", "done")
}

func TestAJobThatOutlastsTheDrainIsInterrupted(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	f.minion("a", "a")
	f.write("hosts/a/minion.d/drain.conf", "drain_timeout: 0.1")
	f.minions["a"].start()
	f.awaitUp("a")
	g := f.gate()
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	f.minions["a"].Stop()
	f.finish(wait).want(t, "a", "interrupted")
}

func TestAMasterThatIsStoppingFinishesItsJobsAndTakesNoMore(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "drain_timeout: 60", "a")
	g := f.gate()
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	f.master.Signal(syscall.SIGTERM)
	process.Eventually(t, "jobs are refused", func() bool {
		_, err := f.operator.Submit(t.Context(), compound("a", "test.ping"))
		return err != nil && strings.Contains(err.Error(), "stopping")
	})
	g.open()
	f.finish(wait).want(t, "a", "through")
	must(t, f.master.Cmd.Wait())
	f.master.Cmd = nil
}

func TestAFullDiskRefusesNewJobsAndLosesNoResult(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("needs the right to mount a tmpfs: %s", said)
	}
	t.Cleanup(func() { must(t, exec.Command("umount", disk).Run()) })
	f := startMaster(t, "auto_accept: true")
	f.master.Stop()
	store := f.path("master", "var", "cache", "salt", "master", "store")
	must(t, os.RemoveAll(store))
	must(t, os.Symlink(disk, store))
	f.resume()
	f.minion("a", "a").start()
	f.awaitUp("a")
	before := f.exec("a", "test.echo", "before")["a"].Job
	g := f.gate()
	id := f.submit(compound("a", "cmd.run", g.command()+"; seq 50000"))
	g.awaitEntry()
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 24<<20), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	if _, err := f.operator.Submit(t.Context(), marking("a", "refused", "true")); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("a new job: %v", err)
	}
	g.open()
	process.Eventually(t, "the result is turned away", func() bool { return strings.Contains(f.master.Log(), "results cannot be stored") })
	must(t, os.Remove(filepath.Join(disk, "filler")))
	f.finish(f.start(marking("a", "after", "echo done"), nil)).want(t, "a", "done")
	f.watch(id).want(t, "a", "through*50000")
	f.restartMaster()
	f.watch(before).want(t, "a", "before")
	f.watch(id).want(t, "a", "through*50000")
	f.wantMarks("a", "after")
}

func TestAGigabyteOfOutputIsCutOffAndOthersAreUnaffected(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "greedy", "modest")
	f.write("hosts/greedy/size", "1073741824")
	f.write("hosts/modest/size", "3")
	f.finish(f.start(marking("*", "x", "head -c $(cat size) /dev/zero"), nil)).
		want(t, "greedy", "failed: *the limit is 32 MiB", "modest", "\x00\x00\x00")
	f.exec("*", "test.ping").want(t, "greedy", "True", "modest", "True")
}

func TestTheHistoryIsBoundedButAQueuedJobOutlivesIt(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "keep_jobs_size: 1", "a", "b")
	f.minions["b"].Stop()
	f.awaitUp("a")
	first, waiting := f.exec("a", "test.ping")["a"].Job, f.submit(queued(marking("b", "kept", "echo done"), time.Hour))
	for range 5 {
		f.exec("a", "cmd.run", "seq 50000")
	}
	f.master.Stop()
	f.resume()
	if listed := f.run("jobs.list_jobs"); strings.Contains(listed, first) || !strings.Contains(listed, "seq 50000") {
		t.Errorf("listed: %s", listed)
	}
	f.awaitStatus(waiting, "{'b': 'queued'}")
	f.minions["b"].start()
	process.Eventually(t, "the job runs", func() bool { return len(f.marks("b")) == 1 })
}

func TestOldJobsLeaveTheHistory(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "keep_jobs_seconds: 1", "a")
	f.exec("a", "test.ping").want(t, "a", "True")
	process.Eventually(t, "the history is empty", func() bool { return f.run("jobs.list_jobs") == "{}" })
}

func TestACommandsOutputIsReportedAsItComes(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	job := compound("a", "cmd.run", "echo first; "+g.command())
	job.Progress = true
	f.finish(f.start(job, func(event client.Event) {
		if event.Output == "first\n" {
			os.Remove(g.path)
		}
	})).want(t, "a", "first\nthrough")
}
