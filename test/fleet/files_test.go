//go:build unix

package fleet

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func managed(name, source string) string {
	return fmt.Sprintf("{{ grains['home'] }}/%s:\n  file.managed: [source: 'salt://%s']\n", name, source)
}

func (f *fleet) wantFile(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(f.path("hosts/a", name)); err != nil || string(got) != want {
		f.t.Errorf("%s: got %.40q, %v; want %.40q", name, got, err, want)
	}
}

func TestARunSeesEveryEditBeforeItAndNoneDuringIt(t *testing.T) {
	t.Parallel()
	f, large := startFleet(t, "", "a"), strings.Repeat(rand.Text(), 400_000)
	g := f.gate()
	f.write("srv/app.sls", "wait:\n  cmd.run: [name: '"+g.command()+"']\n"+managed("small", "small")+managed("large", "large"))
	f.write("srv/small", "one")
	f.write("srv/large", large+"one")
	wait := f.start(compound("a", "state.apply", "app"), nil)
	g.awaitEntry()
	f.write("srv/small", "two")
	f.write("srv/large", large+"two")
	f.exec("a", "cp.get_file_str", "salt://small").want(t, "a", "two")
	g.open()
	f.finish(wait).want(t, "a", "{*")
	f.wantFile("small", "one")
	f.wantFile("large", large+"one")
	if got, err := f.call("a", "state.apply", "app"); err != nil || got.Retcode != 0 {
		t.Errorf("natron call: %s, %v", value.Str(got.Value), err)
	}
	f.wantFile("small", "two")
	f.wantFile("large", large+"two")
}

func TestLinksInTheRootsAreFollowedButNeverIntoTheMastersOwn(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "file_ignore_glob: ['*.swp']", "a")
	f.writeSecrets()
	f.write("formulas/ntp/conf", "formula")
	f.write("srv/x.swp", "ignored")
	f.write("beside", "outside")
	link := func(name, target string) { must(t, os.Symlink(target, f.path("srv", name))) }
	link("ntp", "../formulas/ntp")
	link("pillar", "../pillar")
	link("master", f.master.dir)
	refused := []string{"../beside", "ntp/../../beside", "x.swp", "pillar/b.sls", "master/master"}
	must(t, filepath.WalkDir(f.master.dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() { // The configuration, every key, and the stored grains.
			refused = append(refused, fmt.Sprint("own", len(refused)))
			link(refused[len(refused)-1], path)
		}
		return err
	}))
	apply := func(source string) ends {
		return f.exec("a", "state.single", "file.managed", "name="+f.path("hosts/a/got"), "source=salt://"+source)
	}
	for _, source := range refused {
		apply(source).want(t, "a", "failed: *"+strings.Split(source, "/")[0])
		if exists(f.path("hosts/a/got")) {
			t.Fatalf("salt://%s was served", source)
		}
	}
	apply("ntp/conf").want(t, "a", "{*'result': True")
	f.wantFile("got", "formula")
	f.exec("a", "cp.list_master").want(t, "a", "['ntp/conf']")
}

func TestALocalFileClientUsesItsOwnRootsWithAMasterOrWithout(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	f.writeSecrets()
	f.write("own/pillar/top.sls", "base: {a: [a]}")
	f.write("own/pillar/a.sls", "word: own")
	f.write("own/srv/one.sls", "{{ pillar['word'] }}-state: test.nop")
	f.write("hosts/a/minion.d/local.conf", fmt.Sprintf(
		"file_client: local\nfile_roots: {base: [%s]}\npillar_roots: {base: [%s]}\n", f.path("own/srv"), f.path("own/pillar")))
	f.minion("a", "a").start()
	f.awaitUp("a")
	f.exec("a", "state.apply", "one").want(t, "a", "{*own-state")
	f.master.Stop()
	if got, err := f.call("a", "state.apply", "one"); err != nil || !strings.Contains(value.Str(got.Value), "own-state") {
		t.Errorf("natron call: %s, %v", value.Str(got.Value), err)
	}
}
