package fileserver

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/config"
)

func TestKeysAndSettingsArePrivateWhereverTheyAreKept(t *testing.T) {
	dir := t.TempDir()
	away := func(name string) string { return filepath.Join(dir, "away", name) }
	calltest.WriteFiles(t, dir, map[string]string{
		"etc/master": "include: ../away/more\nexternal_nodes: ../away/classify\nautosign_policy: " + away("policy"),
		"away/more":  "age_key_file: " + away("age") + "\ngpg_keydir: " + away("gpg"),
	})
	cfg, err := config.LoadMaster(filepath.Join(dir, "etc"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"more", "classify", "policy", "age", "gpg"} {
		if !slices.Contains(private(cfg), away(name)) {
			t.Errorf("a link may lead to %s", name)
		}
	}
}
