package trust

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/enrolment"
)

func TestAPendingMinionIsToldOfItsAcceptanceWithoutAskingAgain(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	host := m.minion("web")
	host.cfg.AcceptanceWaitTime = 3600
	outcome := host.waiting()
	process.Eventually(t, "the key is pending", func() bool { return m.Keys.Entry("web").Holder != nil })
	host.refused("waiting for `natron key accept`") // As `natron call` beside the daemon.
	m.run("key.reject", "match", "web")
	m.run("key.accept", "match", "w*", "include_rejected", true)
	m.connect(outcome().TLS())
}

func TestAMinionWaitsForItsMasterAndKeysOutliveARestart(t *testing.T) {
	t.Parallel()
	m := startMaster(t, func(m *master) { m.cfg.Autosign = []string{"web*"} })
	early := m.minion("web1")
	early.enrolled()
	m.minion("db").refused("waiting")
	m.Close()
	identity := early.enrolled()
	if m.server == nil { // An external one keeps it waiting.
		m.minion("web2").refused("connection refused")
	}
	outcome := m.minion("web2").waiting()
	m.start()
	m.connect(identity.TLS())
	m.connect(outcome().TLS())
	m.wantState("db", keys.Pending)
}

func TestAnOperatorAcceptsOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	host := m.minion("web", "extension_requests: {pp_role: web}")
	host.refused("waiting")
	write(t, host.cfg.Dir, "csr_attributes.yaml", asksDB)
	host.refused("waiting")
	shown, err := trust.ReadAnswer[trust.Listing](m.run("key.show"))
	check(t, err)
	m.run("key.accept", "match", "*", "tags", shown.Keys[0].Tag)
	m.wantFacts("web", "{'pp_role': 'web'}")

	m.run("key.delete", "match", "web")
	host.refused("waiting")
	m.run("key.accept", "match", "*", "tags", shown.Keys[0].Tag)
	m.wantState("web", keys.Pending)
}

func TestGlobsAcceptNamesButGrantNoFacts(t *testing.T) {
	t.Parallel()
	m := startMaster(t, func(m *master) {
		m.cfg.Autosign = []string{"app?"}
		m.cfg.AutosignFile = write(t, m.cfg.Dir, "autosign.conf", "\ufeff*.dev\r\n# comment\r\n\r\n  db\\d+ \r\nhost.lan")
		m.cfg.AutorejectFile = write(t, m.cfg.Dir, "autoreject.conf", "bad*\n")
	})
	for _, id := range []string{"app1", "é.dev", "db12", "host.lan"} {
		m.minion(id, asksDB).enrolled()
		m.wantFacts(id, "{}")
	}
	for _, id := range []string{"app12", "db1x", "hostxlan", "# comment", "a.dev.evil"} {
		m.minion(id).refused("waiting")
	}
	m.minion("bad.dev").refused("rejected")
	m.minion("bad2").withToken(m.run("key.token")).refused("rejected")

	check(t, os.Chmod(m.cfg.AutosignFile, 0o666)) // The fault under test.
	m.minion("new.dev").refused("waiting")
}

func TestThePolicyGetsTheNameAndTheRequest(t *testing.T) {
	t.Parallel()
	needOpenSSL(t)
	m := startMaster(t, func(m *master) {
		write(t, m.cfg.Dir, "policy", "#!/bin/sh\n[ $# = 1 ] && [ \"$1\" = 'a $(b)' ] && openssl req -verify -noout -text | grep -q 'challengePassword *:sesame'\n")
		m.cfg.AutosignPolicy = "policy"
	})
	knows := asksDB + "custom_attributes:\n  1.2.840.113549.1.9.7: sesame\n"
	m.minion("other", knows).refused("waiting")
	host := m.minion("a $(b)", asksDB)
	host.refused("waiting")
	write(t, host.cfg.Dir, "csr_attributes.yaml", knows)
	host.enrolled()
	m.wantFacts("a $(b)", "{'pp_role': 'db'}")

	check(t, os.Remove(filepath.Join(m.cfg.Dir, "policy")))
	m.minion("late", knows).refused("waiting")
}

func TestNoRuleReplacesAnAcceptedKey(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]func(*master){
		"auto_accept": autoAccept,
		"glob":        func(m *master) { m.cfg.Autosign = []string{"*"} },
		"policy":      func(m *master) { m.cfg.AutosignPolicy = write(t, m.cfg.Dir, "policy", "#!/bin/sh\n") },
	} {
		m := startMaster(t, rule)
		holder := m.minion("web").enrolled()
		m.minion("web").refused("another key")
		rival := m.minion("web").withToken(m.run("key.token"))
		rival.refused("another key")
		m.connect(holder.TLS())
		if m.run("key.tokens").(*value.Map).Len() != 1 {
			t.Errorf("%s: a denied request used the token up", name)
		}
		m.run("key.accept", "match", "web", "include_denied", true)
		m.connect(rival.enrolled().TLS())
		m.wantShutOut(holder.TLS())
	}
}

func TestATokenFixesFactsAndNamesAndRunsOut(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	token := m.run("key.token", "uses", 3, "match", "web*", "facts", value.NewList("pp_role=web"))
	m.minion("db").withToken(token).refused("for names that match web*")

	m.minion("web1").refused("waiting") // Someone else asks for the name first.
	host := m.minion("web1", asksDB+"  pp_zone: a\n").withToken(token)
	host.enrolled()
	m.wantFacts("web1", "{'pp_role': 'web'}")
	host.cfg.JoinToken = ""
	if address := host.enrolled().Address(); address != m.Addr().String() {
		t.Errorf("without its token the minion looks for its master at %s", address)
	}

	m.run("key.delete", "match", "web1")
	wantError(t, host.withToken(token).enrolled().Renew(t.Context()), "admitted this key before")

	m.Close()
	m.start()
	var racers sync.WaitGroup
	for i := range 8 {
		host := m.minion(fmt.Sprint("web-", i)).withToken(token)
		racers.Go(func() { _, _ = host.try() })
	}
	racers.Wait()
	if accepted := m.Keys.Accepted(); len(accepted) != 2 {
		t.Errorf("two uses admitted %v", accepted)
	}
}

func TestATokenThatNamesNoFactsGrantsNone(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	m.minion("web", asksDB).withToken(m.run("key.token")).enrolled()
	m.wantFacts("web", "{}")
}

func TestExpiredRevokedAndMalformedTokensAdmitNobody(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	m.minion("late").withToken(m.run("key.token", "ttl", "1ns")).refused("expired")
	token := m.run("key.token", "ttl", "7d")
	for id := range m.run("key.tokens").(*value.Map).Names() {
		m.run("key.revoke_token", "id", id)
	}
	m.minion("revoked").withToken(token).refused("revoked")
	m.minion("cut").withToken(token.(string)[:60]).refused("not a whole line")
	for _, bad := range [][]value.Value{
		{"ttl", "soon"}, {"ttl", 0}, {"ttl", "-1h"}, {"ttl", "999999999d"}, {"uses", 0}, {"master", "a b"}, {"master", "a:b"},
		{"facts", "pp_rol=db"}, {"facts", "pp_role"}, {"facts", "2.5.29.19=x"},
	} {
		if line, err := m.try("key.token", bad...); err == nil {
			t.Errorf("%v gave %v", bad, line)
		}
	}
}

func TestPendingRequestsAreBounded(t *testing.T) {
	t.Parallel()
	m := startMaster(t, func(m *master) { m.cfg.MaxPendingKeys = 2 })
	a := m.minion("a")
	a.refused("waiting")
	m.minion("a").refused("another key")
	m.minion("b").refused("too many pending keys")
	a.refused("waiting")
	m.minion("c").withToken(m.run("key.token")).enrolled()
	m.run("key.reject", "match", "a")
	m.minion("b").refused("waiting")

	_, err := enrol.Obtain(t.Context(), m.minion("big").cfg, quiet(), enrol.Options{NoWait: true, Grains: make([]byte, enrolment.MaxRequest)})
	wantError(t, err, "the limit is")
}

func TestNamesThatAreAwkwardAsFilesAreStored(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	names := []string{"Web", "web", strings.Repeat("É", 126), strings.Repeat("É", 125) + "x", "a..b", "con"}
	for _, id := range names {
		m.minion(id).enrolled()
	}
	m.Close()
	m.start()
	if got := m.Keys.Accepted(); len(got) != len(names) {
		t.Errorf("after a restart the master has %q", got)
	}
}

func TestAStoreFromANewerVersionOrWithoutItsCAKeyIsRefused(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	_, err := trust.Open(m.cfg, quiet())
	wantError(t, err, trust.ErrInUse.Error())
	m.Close()
	write(t, filepath.Join(m.cfg.PKIDir, "keys"), "web.json", `{"version": 2, "record": []}`)
	_, err = trust.Open(m.cfg, quiet())
	wantError(t, err, "web.json: it has format 2")
	check(t, os.Remove(filepath.Join(m.cfg.PKIDir, "ca.key")))
	_, err = trust.Open(m.cfg, quiet())
	wantError(t, err, "the CA's key is gone")
}

// BenchmarkEnrol has all its minions redeem one token at the same time.
func BenchmarkEnrol(b *testing.B) {
	m := startMaster(b)
	token := m.run("key.token", "uses", b.N)
	var fleet sync.WaitGroup
	for i := range b.N {
		host := m.minion(fmt.Sprint("web", i)).withToken(token)
		fleet.Go(func() { _, _ = enrol.Obtain(b.Context(), host.cfg, quiet(), enrol.Options{}) })
	}
	fleet.Wait()
	if accepted := len(m.Keys.Accepted()); accepted != b.N {
		b.Fatalf("%d of %d minions were accepted", accepted, b.N)
	}
}
