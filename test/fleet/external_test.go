//go:build unix

package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/backup"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/test/natstest"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/external"
)

func TestOnAnExternalServer(t *testing.T) {
	t.Parallel()
	natstest.Again(t,
		TestAMinionCannotGetAnothersPillar, TestAMinionCannotSeeAnothersJobsNorSpeakAsIt, TestAResultCountsOnlyFromWhereTheJobWasSent,
		TestAMinionCannotMakeAnOperatorsRequests, TestAProtocolMismatchIsAnsweredInWordsAndOnlyToTheSender,
		TestAPendingOrRejectedMinionGetsNothing, TestADeletedKeyGetsNothingEvenWhenItsNameIsAcceptedAgain, TestAMinionRefusesAMasterWithAnotherCA,
		TestLinksInTheRootsAreFollowedButNeverIntoTheMastersOwn, TestALiarGetsNothingThatIsNotItsOwn, TestAChangedGrainGetsNoPillarUntilItIsApproved,
		TestTheMastersEnvironmentIsBinding, TestASecretReachesOnlyTheOperatorWhoUnmasksIt, TestSecretsFromVaultNeverLeaveTheHost,
		TestAnOfflineMinionIsReportedAtOnce, TestAMinionThatDiesInMidJobIsLostUntilItSaysThatItWasInterrupted,
		TestJobsAndResultsLargerThanTheBrokersLimitArrive, TestARunSeesEveryEditBeforeItAndNoneDuringIt)
}

func (f *fleet) settings() *config.Master {
	cfg, err := config.LoadMaster(f.master.dir)
	must(f.t, err)
	return cfg
}

func (f *fleet) awaitPing(id string) {
	f.t.Helper()
	process.Eventually(f.t, id+" answers", func() bool {
		got, err := f.start(compound(id, "test.ping"), nil)()
		return err == nil && describe(got[id]) == "True"
	})
}

func TestAJobOutlastsTheDeathOfTheExternalServerAndOfTheMaster(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fleet, gate){
		"server": func(f *fleet, g gate) { f.server.Kill(); g.open(); f.server.Start() },
		"master": func(f *fleet, g gate) { f.master.Kill(); g.open(); f.resume() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFleet(t, "", "a")
			g := f.gate()
			id := f.submit(compound("a", "cmd.run", g.command()))
			g.awaitEntry()
			fault(f, g)
			f.awaitPing("a")
			if f.watch(id).want(t, "a", "through"); g.entries() != 1 {
				t.Errorf("it ran %d times", g.entries())
			}
		})
	}
}

func TestAnExternalServerThatIsReconfiguredBadlyGetsNoClients(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.server.Kill()
	f.server.Edit(external.AccountsFile, "NATRON_FLEET {", `NATRON_FLEET { exports: [{stream: "to.>"}],`)
	f.server.Start()
	process.Eventually(t, "the master says why", func() bool { return strings.Contains(f.master.Log(), "has exports, imports or mappings") })
	if _, err := f.dialAsA(f.credentials("a")); err == nil {
		t.Error("a minion got in")
	}
	f.server.Provide(f.settings().PKIDir).Reload()
	f.awaitPing("a")
}

func TestAMasterMovesToAnExternalServerAndBackWithItsKeysAndHistory(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	server := f.server
	configure := func(s *natstest.Server, dir string) {
		f.server = s
		f.master = newDaemon(t, "master", f.path(dir), f.broker()) // Both brokers get the same port.
	}
	configure(nil, "master")
	f.resume()
	f.minion("a", "a").start()
	f.awaitKey(keys.Pending)
	f.run("key.accept", "a")
	f.awaitUp("a")
	before := f.submit(compound("a", "test.echo", "before"))
	f.watch(before)

	server.Provide(f.settings().PKIDir) // While it runs.
	f.master.Stop()
	server.Start()
	configure(server, "master")
	f.resume()
	f.run("key.rotate_ca")
	server.Provide(f.settings().PKIDir).Reload()
	f.connect(f.settings())
	f.awaitPing("a")
	during := f.submit(compound("a", "test.echo", "during"))
	f.watch(during)

	var archive bytes.Buffer
	must(t, backup.Write(t.Context(), f.settings(), &archive))
	f.master.Stop()
	server.Kill()
	configure(nil, "restored")
	must(t, backup.Restore(f.settings(), &archive))
	f.resume()
	f.awaitPing("a")
	f.watch(before).want(t, "a", "before")
	f.watch(during).want(t, "a", "during")
}

func TestTwoMastersOnThreeExternalServers(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t, dir: t.TempDir(), minions: map[string]*daemon{}}
	servers := natstest.NewCluster(t, 3)
	all := fmt.Sprintf("['%s', '%s', '%s']", servers[0].Address(), servers[1].Address(), servers[2].Address())
	f.write("srv/motd.sls", "{{ grains.home }}/motd: {file.managed: [contents_pillar: word]}")
	f.write("pillar/top.sls", "base: {'*': [word]}")
	f.write("pillar/word.sls", "word: for-{{ grains.id }}")
	member := func(name string) *daemon {
		return newDaemon(t, "master", f.path(name), fmt.Sprintf("cluster_member: %s\nnats_servers: %s\nautosign: [a, b, c]\nfile_roots: {base: [%s]}\npillar_roots: {base: [%s]}\n",
			name, all, f.path("srv"), f.path("pillar")))
	}
	second := member("m2")
	f.master = second
	secondPKI := f.settings().PKIDir
	f.master = member("m1")
	for _, s := range servers {
		s.Provide(f.settings().PKIDir).Start()
	}
	for _, name := range []string{cluster.KeyFile, "ca.crt"} {
		data, err := os.ReadFile(filepath.Join(f.settings().PKIDir, name))
		must(t, err)
		write(t, filepath.Join(secondPKI, name), string(data))
	}
	f.resume()
	second.start()
	for i, id := range []string{"a", "b", "c"} { // Each starts at a server of its own.
		f.minions[id] = newDaemon(t, "minion", f.path("hosts", id), fmt.Sprintf("id: %s\nmaster: ['%s', '%s']\nmaster_type: failover\ngrains: {home: '%s'}\n",
			id, servers[i].Address(), servers[(i+1)%3].Address(), f.path("hosts", id))).start()
	}
	f.awaitUp("a", "b", "c")
	f.exec("*", "state.apply", "motd").want(t, "a", "{*'result': True", "b", "{*'result': True", "c", "{*'result': True")
	if got, _ := os.ReadFile(f.path("hosts/b/motd")); string(got) != "for-b\n" {
		t.Errorf("b has %q", got)
	}

	credentials := f.credentials("c")
	f.minions["c"].Stop()
	var conns []*transport.Conn
	for _, s := range servers {
		conn, err := transport.Dial(t.Context(), transport.Client{
			Master: s.Address(), TLS: credentials, Self: transport.NewAddress(transport.Minion("c")), Log: slog.New(slog.DiscardHandler),
		})
		must(t, err)
		conns = append(conns, conn)
	}
	f.run("key.delete", "c")
	for i, conn := range conns {
		process.Eventually(t, "c is cut off at "+servers[i].Address(), func() bool { return closed(conn.Done()) })
		conn.Close()
	}

	// The leader and a server are lost at once, in mid-job.
	process.Eventually(t, "the second master follows", func() bool { return strings.Contains(second.Log(), "follows another") })
	g := f.gate()
	id := f.submit(compound("a", "cmd.run", g.command()))
	g.awaitEntry()
	f.master.Kill()
	servers[0].Kill()
	g.open()
	f.master = second
	f.connect(f.settings())
	f.awaitPing("a")
	f.awaitPing("b")
	if f.watch(id).want(t, "a", "through"); g.entries() != 1 {
		t.Errorf("it ran %d times", g.entries())
	}
	for _, s := range servers[1:] {
		if _, err := transport.Connect(t.Context(), s.Address(), credentials); !errors.Is(err, transport.ErrRefused) {
			t.Errorf("the deleted key at %s: %v", s.Address(), err)
		}
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
