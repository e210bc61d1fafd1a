//go:build unix

package formats

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

// These stand for what a later release might store: version 9, in a shape that this one cannot read.
const (
	newerJSON = `{"version": 9, "record": [], "operators": [], "names": 7}`
	newerCBOR = "\xa2\x01\x09\x02\x80" // {1: 9, 2: []}
	newerPEM  = "-----BEGIN NATRON KEY 9-----\nAAAA\n-----END NATRON KEY 9-----\n"
)

// refuses runs a command that must fail with each of the parts in its message.
func (m *machine) refuses(line string, parts ...string) {
	m.t.Helper()
	words := strings.Fields(line)
	_, err := m.try(words[0], words[1:]...)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			m.t.Errorf("%s: got %v, want %q in it", line, err, part)
		}
	}
}

func TestADaemonRefusesANewerFileAndLeavesItAlone(t *testing.T) {
	eachFixture(t, func(s site) {
		master := s.master("single", "")
		web := s.minion("web1", master)
		s.write("single"+cacheDir+"schedule/note", "")
		for _, c := range []struct {
			of            *machine
			pattern, text string
		}{
			{master, pkiDir + "ca.key", newerPEM},
			{master, pkiDir + "keys/*", newerJSON},
			{master, pkiDir + "keys_denied/*", newerJSON},
			{master, pkiDir + "tokens/*.json", newerJSON},
			{master, pkiDir + "tokens/*.uses/*", newerJSON},
			{master, pkiDir + "operators.json", newerJSON},
			{master, cacheDir + "mine/*", newerCBOR},
			{master, cacheDir + "schedule/*", newerCBOR},
			{web, pkiDir + "minion.key", newerPEM},
			{web, pkiDir + "ca.crt", newerPEM},
			{web, pkiDir + "enrolment.json", newerJSON},
			{web, cacheDir + "spool/0", "\x09"},
		} {
			name := s.find(c.of.name + c.pattern)[0]
			old := s.read(name)
			s.write(name, c.text)
			if c.of.refuses(c.of.role, "newer", s.path(strings.TrimSuffix(name, "/0"))); s.read(name) != c.text {
				s.t.Errorf("%s was changed", name)
			}
			s.write(name, old)
		}
		s.wantFleet(master.start())
	})
}

func TestANewerSealingKeyIsNeitherUsedNorReplaced(t *testing.T) {
	eachFixture(t, func(s site) {
		const name = "single" + pkiDir + "jobs.key"
		newer := "\x09" + s.read(name)[1:]
		s.write(name, newer)
		master := s.master("single", "").start()
		master.await("run manage.down", `["web1"]`)
		if master.refuses("exec web1 cmd.run cat stdin=x", "jobs.key", "format 9"); s.read(name) != newer {
			s.t.Error("the key was replaced")
		}
	})
}

func TestNewerBackupsTokensAndInventoriesAreRefused(t *testing.T) {
	eachFixture(t, func(s site) {
		var backup bytes.Buffer
		zipped := gzip.NewWriter(&backup)
		archive := tar.NewWriter(zipped)
		s.must(archive.WriteHeader(&tar.Header{Name: "natron-backup", Size: 2}))
		_, err := archive.Write([]byte("9\n"))
		s.must(errors.Join(err, archive.Close(), zipped.Close()))
		s.write("newer.tar.gz", backup.String())
		master := s.master("empty", "")
		master.refuses("restore newer.tar.gz", `format "9"`, "nothing was restored")

		s.write("web2/minion.d/token.conf", "join_token: "+s.read("kept/throwaway-token")+"?v=9")
		s.minion("web2", master).refuses("minion", `join_token has format "9"`)

		s.write("newer.yaml", regexp.MustCompile(`(?m)^version: \d+`).ReplaceAllString(s.read("kept/inventory.yaml"), "version: 9"))
		master.refuses("validate --inventory newer.yaml srv", "version 9 of the inventory")
	})
}

func TestCachesThatCannotBeReadAreMadeAgain(t *testing.T) {
	eachFixture(t, func(s site) {
		for _, pattern := range []string{"single" + cacheDir + "registry/*", "web1" + cacheDir + "contents/*"} {
			for _, name := range s.find(pattern) {
				s.write(name, newerCBOR)
			}
		}
		s.write("single"+pkiDir+"operator.pem", newerPEM)
		s.write("web1"+pkiDir+"minion.crt", newerPEM)
		s.must(os.Remove(s.path("web1" + cacheDir + "plugin-grains.v1")))
		master := s.master("single", "").start()
		s.minion("web1", master).start()
		master.await("run manage.up", `["web1"]`)
		master.want("exec web1 state.apply greeting", `"name":"from-a-state"`)
		master.want("exec web1 grains.item rack", `"rack":"from-a-plugin"`)
		master.await("exec -G rack:from-a-plugin test.ping", `{"web1":true}`)
	})
}

func TestANewerLedgerOfAnArchiveIsMadeAgain(t *testing.T) {
	eachFixture(t, func(s site) {
		solo := s.minion("solo", &machine{port: 1})
		s.write("srv/unpack.sls", s.path("unpacked")+": {archive.extracted: [source: salt://a.tar.gz, enforce_toplevel: False]}")
		s.write("srv/a.tar.gz", s.read("kept/backup.tar.gz"))
		solo.want("call --local state.apply unpack", `"result":true`, `"extracted_files":`)
		s.write(s.find("solo" + cacheDir + "archives/*")[0], `{"Version": 9, "Archives": 7}`)
		solo.want("call --local state.apply unpack", `"result":true`, `"changes":{}`)
	})
}

func TestANewerEncryptedValueOrAgeKeyFailsItsPillar(t *testing.T) {
	eachFixture(t, func(s site) {
		master := s.master("single", "").start()
		s.minion("web1", master).start()
		master.await("run manage.up", `["web1"]`)
		s.write("pillar/sealed.sls", "sealed: !encrypted "+base64.StdEncoding.EncodeToString([]byte("age-encryption.org/v9\n")))
		master.refuses("exec web1 pillar.items", "sealed.sls", "age-encryption.org/v9")
		s.write("single"+pkiDir+"age.key", "AGE-SECRET-KEY-NEW-1QQQQ\n")
		master.refuses("secret key", "age.key", "unknown identity type")
	})
}
