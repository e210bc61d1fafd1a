//go:build hosts && linux

package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/natron-cm/natron/transport/pki"
)

// get calls a master's API as an operator.
func (m *master) get(credentials, path string) string {
	secure, err := pki.OperatorTLS(m.path(credentials))
	check(m.t, err)
	return m.fetch("https", ":8443"+path, secure)
}

// fetch returns the status and the body, or else the error.
func (m *master) fetch(scheme, rest string, secure *tls.Config) string {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+m.address(front, m.number)+rest, nil)
	check(m.t, err)
	response, err := (&http.Transport{TLSClientConfig: secure, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(m.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func jobID(said string) string { return regexp.MustCompile(`\d{20}`).FindString(said) }

func TestASingleMasterGrowsIntoAClusterAndItsBackupIsASingleMaster(t *testing.T) {
	s := newSite(t)
	s.addMasters(3, "autosign: ['web*']\napi_address: ':8443'")
	first, second, third := s.masters[0], s.masters[1], s.masters[2]
	s.everywhere("operators.yaml", "ana:\n  - runners: [manage.status]\n")
	first.start()
	s.addMinion("web1", "", 2, 1)
	s.addMinion("web2", "grains: {rack: seven}", 1)
	s.awaitMinions(first)
	first.run("exec", "web2", "mine.send", "grains.get", "rack")
	early := jobID(first.run("exec", "-v", "web*", "test.echo", "before the cluster"))
	s.minions["web2"].Stop()
	first.run("exec", "--async", "--queue=1h", "web2", "cmd.run", "cat > "+s.path("secret"), "stdin=sealed")
	first.run("operator", "add", "ana", "--dir", s.path("ana"))
	token := regexp.MustCompile(`natron://\S+`).FindString(first.run("key", "token", "--master", s.address(front, 3)))

	s.found()
	kept := func(m *master) {
		t.Helper()
		m.want("before the cluster", "run", "jobs.lookup_jid", early)
		m.want("seven", "run", "mine.get", "web2", "grains.get")
		m.want("web2", "run", "manage.down", "rack:seven", "grain")
		m.want("True", "exec", "web1", "test.ping")
		for path, want := range map[string]string{"/v1/minions": "200 ", "/v1/jobs": "403 "} {
			if got := m.get("ana/operator.pem", path); !strings.HasPrefix(got, want) {
				t.Fatalf("%s answered %s with %s", m.name, path, got)
			}
		}
	}
	for _, m := range s.masters {
		kept(m)
	}
	if left, _ := os.ReadDir(s.path("m1/pki/keys")); len(left) > 0 {
		t.Error("the first master still has keys of its own")
	}

	s.write("db/minion", "root_dir: "+s.path("db")+"\nid: db\njoin_token: "+token+"\n")
	s.newDaemon("db", "minion", 0).want("True", "call", "test.ping")
	if line := third.run("key", "token"); !strings.Contains(line, s.address(back, 1)) || !strings.Contains(line, s.address(back, 3)) {
		t.Errorf("a cluster's token does not name each master: %s", line)
	}

	// An edit on one master is never passed over.
	s.everywhere("srv/a.sls", "a: test.nop")
	third.run("exec", "web1", "state.apply", "a")
	for name, complaint := range map[string]string{"srv/a.sls": "a.sls differs in file_roots:base", "pillar/p.sls": "p.sls differs in pillar_roots:base"} {
		s.write("m2/"+name, "b: test.nop")
		third.want(complaint, "exec", "web1", "state.apply", "a")
		third.want(complaint, "cluster", "status")
		s.everywhere(name, "b: test.nop")
	}
	second.want("ID: b", "exec", "web1", "state.apply", "a")

	second.run("run", "key.rotate_ca")
	s.awaitWhole()
	kept(third)
	second.run("backup", s.path("backup.tgz"))

	// A fourth master takes the place of one that is gone for good.
	third.Kill()
	s.addMasters(1, third.settings)
	fourth := s.masters[3]
	s.everywhere("operators.yaml", s.read("m1/operators.yaml"))
	fourth.enlist()
	fourth.start()
	s.until(func() string {
		if said, err := fourth.try("cluster", "remove", "m3"); err != nil {
			return said
		}
		return ""
	})
	s.awaitWhole()
	kept(fourth)

	for _, m := range s.masters {
		m.Stop()
	}
	first.configure("")
	first.want("keys are in a cluster", "master")
	check(t, os.RemoveAll(s.path("m1/pki")))
	check(t, os.RemoveAll(s.path("m1/var")))
	first.run("restore", s.path("backup.tgz"))
	first.start()
	s.awaitMinions(first)
	kept(first)
	first.want("db", "key", "list")
	s.minions["web2"].start()
	s.wantOnce("secret", "sealed")
}
