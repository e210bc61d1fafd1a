package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingIsWrittenAmongSaltsFilesByDefault(t *testing.T) {
	dir := folder(t, "minion", "id: a\n")
	master, err := LoadMaster(dir)
	if err != nil {
		t.Fatal(err)
	}
	for role, c := range map[string]*Common{"master": &master.Common, "minion": &minionFrom(t, "minion", "id: a\n").Common} {
		for _, path := range []string{c.PKIDir, c.CacheDir, c.SockDir, c.LogFile, c.PIDFile} {
			if rest := strings.TrimPrefix(path, c.RootDir); !strings.Contains(rest, "natron-"+role) || strings.Contains(rest, "salt") {
				t.Errorf("the %s writes to %s", role, path)
			}
		}
	}
}

func TestSaltsConfigurationIsReadUntilNatronHasItsOwn(t *testing.T) {
	root, usual := t.TempDir(), thisLayout()
	if got := usual.configUnder(root); got != filepath.Join(root, usual.config) {
		t.Errorf("at first: %s", got)
	}
	own := filepath.Join(root, usual.ownConfig)
	if err := os.MkdirAll(own, 0o700); err != nil {
		t.Fatal(err)
	}
	if got := usual.configUnder(root); got != own {
		t.Errorf("with a folder of its own: %s", got)
	}
}
