//go:build unix

package fleet

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

type repository struct {
	t   *testing.T
	dir string
}

func newRepository(t *testing.T) repository {
	r := repository{t, t.TempDir() + "/repository"}
	must(t, os.Mkdir(r.dir, 0o755))
	r.git("init", "--initial-branch=master")
	return r
}

func (r repository) git(words ...string) {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, words...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("git %s: %v\n%s", words, err, out)
	}
}

func (r repository) commit(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		write(r.t, r.dir+"/"+pairs[i], pairs[i+1])
	}
	r.git("add", "--all")
	r.git("commit", "--message=change")
}

func TestBranchesAreEnvironmentsAndTheLastGoodCommitIsServed(t *testing.T) {
	r := newRepository(t)
	must(t, os.MkdirAll(r.dir+"/salt", 0o755))
	must(t, os.Symlink("/etc/passwd", r.dir+"/salt/leak"))
	r.commit("salt/word", "one", "salt/main.sls", "a: test.nop", "pillar/top.sls", "base: {'*': [git]}", "pillar/git.sls", "both: git\nremote: 1")
	r.git("checkout", "-b", "dev")
	r.commit("salt/word", "dev")
	r.git("checkout", "master")
	f := startFleet(t, "gitfs_remotes: [{"+r.dir+": [root: salt]}]\next_pillar: [git: [{master "+r.dir+": [root: pillar]}]]", "a")
	f.write("pillar/top.sls", "base: {'*': [own]}")
	f.write("pillar/own.sls", "both: own\nlocal: 1")
	f.exec("a", "cp.get_file_str", "salt://word").want(t, "a", "one")
	f.exec("a", "cp.get_file_str", "salt://word?saltenv=dev").want(t, "a", "dev")
	f.exec("a", "cp.list_master").want(t, "a", "['main.sls', 'word']")
	f.exec("a", "pillar.items").want(t, "a", "{'both': 'git', 'local': 1, 'remote': 1}")

	// A run that began before a push keeps its commit.
	gate := f.gate()
	f.write("srv/slow.sls", "wait: {cmd.run: [name: '"+gate.command()+"']}\n{{ grains.home }}/word: {file.managed: [source: 'salt://late']}")
	r.commit("salt/late", "before")
	f.run("fileserver.update")
	wait := f.start(compound("a", "state.apply", "slow"), nil)
	gate.awaitEntry()
	r.commit("salt/late", "after", "salt/word", "two")
	f.run("fileserver.update")
	f.exec("a", "cp.get_file_str", "salt://word").want(t, "a", "two")
	gate.open()
	f.finish(wait)
	if got, _ := os.ReadFile(f.path("hosts/a/word")); string(got) != "before" {
		t.Errorf("the run saw %q", got)
	}

	must(t, os.Rename(r.dir, r.dir+".gone"))
	f.master.Stop()
	f.resume()
	f.awaitUp("a")
	f.exec("a", "cp.get_file_str", "salt://word").want(t, "a", "two")
	f.exec("a", "state.apply", "main").want(t, "a", "{*its last good commit is used")
}

func TestARemoteThatWasNeverFetchedFailsOnlyTheJobsThatNeedIt(t *testing.T) {
	f := startFleet(t, "ext_pillar: [git: [master "+t.TempDir()+"/none]]", "a")
	f.exec("a", "test.ping").want(t, "a", "True")
	if got := describe(f.exec("a", "pillar.items")["a"]); !strings.HasPrefix(got, "failed") || !strings.Contains(got, "never been fetched") {
		t.Errorf("got %s", got)
	}
}
