//go:build unix

package formats

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAMasterAndItsMinionGoOn(t *testing.T) {
	eachFixture(t, func(s site) {
		audit := s.read("single" + cacheDir + "audit.jsonl")
		s.wantFleet(s.master("single", "").start())
		added, kept := strings.CutPrefix(s.read("single"+cacheDir+"audit.jsonl"), audit)
		if !kept || !strings.HasPrefix(audit, `{"version":`) || !strings.Contains(added, `"operator":"ana"`) {
			s.t.Errorf("the audit log was not added to:\n%s", added)
		}
	})
}

func TestABackupRestores(t *testing.T) {
	eachFixture(t, func(s site) {
		s.must(os.RemoveAll(s.path("single/var")))
		master := s.master("single", "")
		master.run("restore", s.path("kept/backup.tar.gz"))
		s.wantFleet(master.start())
	})
}

func TestAClusterGoesOn(t *testing.T) {
	eachFixture(t, func(s site) {
		masters := s.cluster()
		for _, m := range masters {
			m.start()
		}
		masters[1].await("cluster status", `"copies":{"m1":"current","m2":"current","m3":"current"}`)
		s.wantFleet(masters[1])
	})
}

// wantFleet checks all that TestWriteAFixture left with a master and its minion.
func (s site) wantFleet(master *machine) {
	answer := func(job string) string { return "run jobs.lookup_jid " + s.read("kept/"+job) }
	master.await("run manage.down", `["web1"]`)

	// With the minion still down, these can only come from the master's store.
	master.want("key list", `"minions":["web1"]`, `"minions_pre":["waiting"]`, `"minions_rejected":["unwanted"]`, `"minions_denied":["web1"]`)
	master.want("key show web1 --grains", `"pp_role":"web"`, `"tier":"gold"`)
	master.want("exec -G rack:from-a-plugin test.ping", `"web1":`)
	master.want("run mine.get web1 motto", `{"web1":"from-the-mine"}`)
	master.want(answer("state-job"), `"comment":"Success!"`, `"name":"from-a-state"`)
	master.want(answer("echo-job"), `{"web1":"after-the-checkpoint"}`)
	master.want("status --all", s.read("kept/state-job"))
	master.want("run jobs.list_job "+s.read("kept/queued-job"), `"web1":"queued"`, `"stdin":"********"`)

	identity := func() string { return s.read("web1"+pkiDir+"minion.key") + s.read("web1"+pkiDir+"ca.crt") }
	before := identity()
	s.minion("web1", master).start()
	master.await(answer("spooled-job"), `{"web1":"out-of-the-spool"}`)
	master.await(answer("queued-job"), `{"web1":"UNSEALED"}`)
	master.want("exec web1 trusted.items", `"pp_role":"web"`)
	master.want("exec web1 grains.item tier rack", `"tier":"gold"`, `"rack":"from-a-plugin"`)
	master.want("exec web1 pillar.items unmask=True", `"sealed":"from-the-repository"`, `"plan":"gold"`)
	if identity() != before {
		s.t.Error("the minion has changed its key or its pin")
	}

	ana := s.machine("ana", "master", 0, fmt.Sprint("ret_port: ", master.port))
	ana.want("exec web1 test.ping", `{"web1":true}`)

	// The token has admitted one key, and admits one more.
	for _, id := range []string{"web2", "web3"} {
		s.write(id+"/minion.d/token.conf", "join_token: "+s.read("kept/throwaway-token"))
	}
	s.minion("web2", master).start()
	master.await("key list", `"minions":["web1","web2"]`)
	s.minion("web3", master).start()
	master.await("key list", `"minions_pre":["waiting","web3"]`)
}

func TestAnInventoryGivesItsHosts(t *testing.T) {
	eachFixture(t, func(s site) {
		s.write("srv/top.sls", "base: {'G@tier:gold and T@pp_role:web': [absent]}")
		_, err := s.master("single", "").try("validate", "--inventory", "kept/inventory.yaml", "srv")
		if err == nil || !strings.Contains(err.Error(), "absent") || !strings.Contains(err.Error(), "web1") {
			s.t.Error("the top file did not match the host: ", err)
		}
	})
}
