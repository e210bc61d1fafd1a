//go:build unix

package formats

import (
	"archive/zip"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/pki"
)

var newFixture = flag.String("write", "", "write a fixture to this file, which must be new")

// century is how long all that can expire lasts in a fixture.
const century = "36500d"

func TestWriteAFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("it runs with -write FILE, when a format changes")
	}
	s := site{t, t.TempDir()}
	s.copy(".", os.DirFS("testdata/seed"))
	master := s.master("single", "")
	master.run("key", "finger", "master.pub")
	s.stretchCA("single" + pkiDir + "ca.key")
	master.start().await("run manage.up", "[]")
	encrypt := master.command(t.Context(), "secret", "encrypt")
	encrypt.Stdin = strings.NewReader("from-the-repository")
	sealed, err := encrypt.Output()
	s.must(err)
	s.write("pillar/sealed.sls", "sealed: "+string(sealed))

	web := s.enrol(master)
	s.write("kept/inventory.yaml", master.run("run", "manage.inventory")+"\n")
	s.leaveJobs(master, web)
	s.suspendRun()
	s.must(s.passwordRecord("hunter2").Save())
	master.run("backup", s.path("kept/backup.tar.gz"))
	s.foundCluster()
	s.pack(*newFixture)
}

// stretchCA makes a new CA valid whatever the clock of the machine that tests, and not for the usual 25 years.
func (s site) stretchCA(name string) {
	ca, err := pki.ReadKey(s.path(name), 2)
	s.must(err)
	template := ca.Certificates[0]
	template.NotBefore, template.NotAfter = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	der, err := x509.CreateCertificate(rand.Reader, template, template, ca.Key.Public(), ca.Key)
	s.must(err)
	ca.Certificates = []*x509.Certificate{{Raw: der}, {Raw: der}}
	s.must(ca.Write(s.path(name)))
}

// enrol leaves a key in each state, an operator, and a token with one use left. It returns the minion that is accepted.
func (s site) enrol(master *machine) *machine {
	token := master.run("key", "token", "--ttl", century, "--uses", "2", "--match", "web*", "--fact", "pp_role=web")
	s.write("kept/throwaway-token", token)
	s.write("web1/minion.d/token.conf", "join_token: "+token)
	web := s.minion("web1", master).start()
	master.await("run manage.up", `["web1"]`)
	s.must(os.Remove(s.path("web1/minion.d/token.conf")))
	for folder, id := range map[string]string{"a": "waiting", "b": "unwanted", "c": "web1"} {
		applicant := s.minion(folder, master)
		s.write(folder+"/minion.d/z.conf", "id: "+id)
		applicant.start()
		defer os.RemoveAll(s.path(folder))
		defer applicant.Stop()
	}
	master.await("key list", `"minions_pre":["unwanted","waiting"]`)
	master.await("key list", `"minions_denied":["web1"]`)
	master.run("key", "reject", "unwanted", "-y")
	master.run("operator", "add", "ana")
	master.run("exec", "web1", "grains.setval", "tier", "gold")
	master.run("exec", "web1", "mine.send", "motto", "mine_function=test.echo", "from-the-mine")
	master.run("exec", "web1", "saltutil.sync_grains")
	return web
}

// leaveJobs leaves jobs that have ended, before a checkpoint and after it, one whose result is only in the minion's spool,
// and one that is queued with a secret argument. Their ids are in kept/.
func (s site) leaveJobs(master, web *machine) {
	submit := func(name string, words ...string) string {
		said := strings.Fields(master.run("exec", append([]string{"--async", "web1"}, words...)...))
		s.write("kept/"+name, said[len(said)-1])
		return said[len(said)-1]
	}
	master.run("run", "jobs.watch", submit("state-job", "state.apply", "greeting"))
	web.Stop()    // It writes its cache of files.
	master.Stop() // It writes a checkpoint.
	web.start()
	master.start().await("run manage.up", `["web1"]`)
	master.run("run", "jobs.watch", submit("echo-job", "test.echo", "after-the-checkpoint"))

	s.write("gate", "")
	submit("spooled-job", "cmd.run", "touch entered; while test -e gate; do sleep 0.02; done; echo out-of-the-spool", "cwd="+s.dir)
	process.Eventually(s.t, "the command starts", func() bool { return os.Remove(s.path("entered")) == nil })
	master.Kill()
	s.must(os.Remove(s.path("gate")))
	process.Eventually(s.t, "the result is spooled", func() bool {
		return strings.Contains(s.read("web1"+cacheDir+"spool/0"), "out-of-the-spool")
	})
	web.Kill()
	master.start().await("run manage.down", `["web1"]`)
	submit("queued-job", "--queue", century, "cmd.run", "tr a-z A-Z", "stdin=unsealed")
	master.Kill()
}

// foundCluster makes a cluster out of a copy of the single master.
func (s site) foundCluster() {
	s.copy("m1", os.DirFS(s.path("single")))
	masters := s.cluster()
	masters[0].run("cluster", "init")
	for _, m := range masters[1:] {
		s.copy(m.name, os.DirFS("testdata/seed/single"))
		for _, name := range []string{"cluster.pem", "age.key"} {
			s.write(m.name+pkiDir+name, s.read("m1"+pkiDir+name))
		}
	}
	for _, m := range masters {
		m.start()
	}
	masters[0].await("cluster status", `"copies":{"m1":"current","m2":"current","m3":"current"}`)
	masters[0].await("run manage.down", `["web1"]`)
	for _, m := range masters {
		m.Stop()
	}
}

func (s site) pack(path string) {
	for _, name := range slices.Concat(s.find("*/*.d/"+placement), s.find("*/var/log"), s.find("*/var/run")) {
		s.must(os.RemoveAll(s.path(name)))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.must(err)
	archive := zip.NewWriter(file)
	s.must(errors.Join(archive.AddFS(os.DirFS(s.dir)), archive.Close(), file.Close()))
}
