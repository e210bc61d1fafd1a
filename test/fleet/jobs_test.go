//go:build unix

package fleet

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/test/process"
)

func TestEachKindOfTargetIsResolvedOnTheMaster(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "nodegroups: {front: 'G@role:web and not web2'}", "web1", "web2", "db1")
	f.write("pillar/top.sls", "base: {'db*': [db]}")
	f.write("pillar/db.sls", "engine: {name: postgres}")
	for _, c := range []struct{ kind, target, want string }{
		{"glob", "web*", "web1 web2"}, {"glob", "db1", "db1"}, {"glob", "nobody", ""}, {"list", "db1,web2,db1", "db1 web2"},
		{"pcre", `w.b[2-9]`, "web2"}, {"grain", "role:db", "db1"}, {"grain_pcre", "role:w.*", "web1 web2"},
		{"pillar", "engine:name:post*", "db1"}, {"ipcidr", "127.0.0.0/8", "db1 web1 web2"}, {"nodegroup", "front", "web1"},
		{"compound", "N@front or I@engine:name:postgres", "db1 web1"},
	} {
		var want []string
		for id := range strings.FieldsSeq(c.want) {
			want = append(want, id, "True")
		}
		f.finish(f.start(client.Job{Kind: c.kind, Target: c.target, Request: request("test.ping")}, nil)).want(t, want...)
	}
	f.exec("L@web1", "test.ping").want(t, "web1", "True")
	f.finish(f.start(client.Job{Kind: "list", Target: "web1,wbe2", Request: request("test.ping")}, nil)).
		want(t, "web1", "True", "wbe2", "failed: *no accepted key")
	if _, err := f.start(client.Job{Kind: "nodegroup", Target: "back", Request: request("test.ping")}, nil)(); err == nil {
		t.Error("an unknown nodegroup is no error")
	}
	if got, want := f.run("manage.versions"), fmt.Sprintf("{'Up to date': {'db1': '%s', 'web1': '%[1]s', 'web2': '%[1]s'}, 'Master': '%[1]s'}", version.Number()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnOfflineMinionIsReportedAtOnce(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.minions["b"].Kill()
	process.Eventually(t, "b is down", func() bool { return f.run("manage.status") == "{'up': ['a'], 'down': ['b']}" })
	f.exec("*", "test.ping").want(t, "a", "True", "b", "offline")
	f.minions["b"].start()
	f.awaitUp("a", "b")
	f.exec("*", "test.ping").want(t, "a", "True", "b", "True")
}

func TestABusyMinionIsWaitedForAndTakesOtherJobs(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "gather_job_timeout: 1.5", "a")
	job := compound("a", "cmd.run", "sleep 2.5; echo done")
	job.Timeout = 100 * time.Millisecond
	g := f.gate()
	slow, held := f.start(job, nil), f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	f.exec("a", "test.ping").want(t, "a", "True")
	g.open()
	f.finish(held).want(t, "a", "through")
	f.finish(slow).want(t, "a", "done")
}

func TestAMinionThatDiesInMidJobIsLostUntilItSaysThatItWasInterrupted(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	f.minions["a"].Kill()
	got := f.finish(wait)
	got.want(t, "a", "lost")
	f.minions["a"].start()
	f.awaitStatus(got["a"].Job, "{'a': 'interrupted'}")
	if runs := g.entries(); runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestAFrozenMinionIsLostAndDoesNotRunTheJobWhenItThaws(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "gather_job_timeout: 0.3", "a")
	f.minions["a"].freeze()
	job := compound("a", "cmd.run", "touch "+f.path("ran"))
	job.Timeout = 100 * time.Millisecond
	f.finish(f.start(job, nil)).want(t, "a", "lost")
	f.exec("a", "test.ping").want(t, "a", "offline")
	if got := f.run("manage.down"); got != "['a']" {
		t.Errorf("down: %s", got)
	}
	f.minions["a"].Signal(syscall.SIGCONT)
	f.awaitUp("a")
	process.Eventually(t, "the job is refused", func() bool { return strings.Contains(f.minions["a"].Log(), "expired") })
	if exists(f.path("ran")) {
		t.Error("the job ran")
	}
}

// relay passes connections on to a port, and returns its own port and a function that cuts them.
func relay(t *testing.T, port int) (int, func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	var open sync.Map
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
				open.Store(near, nil)
				go func() { _, _ = io.Copy(near, far); near.Close() }()
				go func() { _, _ = io.Copy(far, near); far.Close() }()
			} else {
				near.Close()
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, func() {
		for conn := range open.Range {
			conn.(net.Conn).Close()
		}
	}
}

func TestAJobSurvivesABrokenConnectionAndRunsOnce(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	var cut func()
	f.port, cut = relay(t, f.port)
	f.minion("a", "a").start()
	f.awaitUp("a")
	g := f.gate()
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	cut()
	g.open()
	f.finish(wait).want(t, "a", "through")
	if runs := g.entries(); runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestMinionsComeBackToARestartedMasterWhichKeptTheirGrains(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.exec("b", "grains.setval", "rack", "r7").want(t, "b", "{'rack': 'r7'}")
	f.exec("G@rack:r7", "test.ping").want(t, "b", "True")
	f.minions["b"].Stop()
	g := f.gate()
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()
	f.master.Kill()
	g.open()
	f.resume()
	f.finish(wait).want(t, "a", "through")
	f.awaitUp("a")
	f.exec("G@rack:r7 or a", "test.ping").want(t, "a", "True", "b", "offline")
}

func TestAJobGoesOnWhenItsOperatorLeaves(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	f.start(compound("a", "cmd.run", g.command()+"; touch "+f.path("ran")), nil)
	g.awaitEntry()
	f.operator.Close()
	g.open()
	process.Eventually(t, "the job ends", func() bool { return exists(f.path("ran")) })
}

func TestASecondDaemonThatComesAndGoesLeavesTheFirstInService(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	must(t, os.CopyFS(f.path("hosts", "twin", "etc"), os.DirFS(f.path("hosts", "a", "etc"))))
	second := f.minion("twin", "a").start()
	process.Eventually(t, "both have connected", func() bool { return strings.Count(f.master.Log(), "a minion has connected") == 2 })
	second.Kill()
	process.Eventually(t, "the first answers", func() bool {
		job := compound("a", "test.ping")
		job.Timeout = 100 * time.Millisecond
		return describe(f.finish(f.start(job, nil))["a"]) == "True"
	})
}

func TestJobsAndResultsLargerThanTheBrokersLimitArrive(t *testing.T) {
	t.Parallel()
	f, text := startFleet(t, "", "a", "b"), strings.Repeat("abcdefg", 500_000)
	job := compound("*", "test.echo")
	job.Request.Args = append(job.Request.Args, text)
	f.finish(f.start(job, nil)).want(t, "a", text, "b", text)
}

func TestStatesAreReportedAsTheyFinish(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	g := f.gate()
	f.write("srv/two.sls", fmt.Sprintf("first: test.nop\nsecond:\n  cmd.run: [name: '%s']\n", g.command()))
	job := compound("a", "state.apply", "two")
	job.Progress = true
	f.finish(f.start(job, func(event client.Event) {
		if event.Key == "test_|-first_|-first_|-nop" && event.State.At("result") == true {
			os.Remove(g.path)
		}
	})).want(t, "a", "{*'stdout': 'through'")
}
