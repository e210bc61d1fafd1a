//go:build unix

package fleet

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func (f *fleet) writeSecrets() {
	f.write("pillar/top.sls", "base:\n  a: [a]\n  b: [b]\n")
	f.write("pillar/a.sls", "word: for-a-{{ grains['role'] }}\n")
	f.write("pillar/b.sls", "word: for-b-{{ grains['id'] }}\n")
}

func TestEachHostGetsItsOwnPillarAsItIsNow(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.writeSecrets()
	f.exec("*", "pillar.get", "word").want(t, "a", "for-a-a", "b", "for-b-b")
	large := strings.Repeat("x", 3<<20)
	f.write("pillar/a.sls", "word: "+large)
	f.exec("*", "pillar.get", "word").want(t, "a", large, "b", "for-b-b")
	if got, err := f.call("b", "pillar.get", "word"); err != nil || got.Value != "for-b-b" {
		t.Errorf("natron call: %s, %v", value.Str(got.Value), err)
	}
	f.exec("b", "test.ping").want(t, "b", "True")
}

func TestABrokenPillarFileFailsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.writeSecrets()
	f.write("pillar/b.sls", "fine: 1\nword: {{ missing.key }}\n")
	f.write("srv/one.sls", "one: test.nop")
	f.exec("*", "pillar.items").want(t, "a", "{'word': 'for-a-a'}", "b", "failed: *b.sls:2")
	f.exec("*", "state.apply", "one").want(t, "a", "{*'result': True", "b", "failed: *b.sls:2")
	f.exec("I@word:*", "test.ping").want(t, "a", "True", "b", "failed: *b.sls:2")
	f.exec("b", "test.ping").want(t, "b", "True")
	f.exec("b", "cmd.run", "echo hi").want(t, "b", "hi")
}

func TestGrainsSetByACallReachTheDaemonAndTheMaster(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	_, err := f.call("a", "grains.setval", "rack", "r7")
	must(t, err)
	f.exec("G@rack:r7", "grains.get", "rack").want(t, "a", "r7")
}

func TestASecretReachesOnlyTheOperatorWhoUnmasksIt(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	f := startFleet(t, "", "a")
	f.write("pillar/top.sls", "base: {a: [a]}")
	f.write("pillar/a.sls", "password: "+secret)
	if got := f.exec("a", "pillar.items")["a"]; got.Result.Unmasked || strings.Contains(describe(got), secret) {
		t.Errorf("got %+v", got)
	}
	if got := f.exec("a", "pillar.items", "unmask=True")["a"]; !got.Result.Unmasked || !strings.Contains(describe(got), secret) {
		t.Errorf("got %+v", got)
	}
	f.minions["a"].Stop()
	for _, dir := range []string{f.master.dir, f.minions["a"].dir} {
		must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
				t.Errorf("%s holds the secret", path)
			}
			return err
		}))
	}
}
