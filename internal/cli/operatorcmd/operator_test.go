package operatorcmd

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/natron-cm/natron/internal/config"
)

func TestANewOperatorsSettingsReachTheAddressThatWasGiven(t *testing.T) {
	own, outside := config.DefaultMaster(t.TempDir()), config.DefaultMaster(t.TempDir())
	own.Interface, own.RetPort, outside.NATSServers = "10.0.0.1", 4600, []string{"n1:4222", "n2:4300"}
	for _, c := range []struct {
		cfg         *config.Master
		given, want string // Nothing is wanted of one that is refused.
	}{
		{own, "", "10.0.0.1:4600"},
		{own, "salt", "salt:4600"},
		{own, "salt:4700", "salt:4700"},
		{own, "fd00::1", "[fd00::1]:4600"},
		{own, "[fd00::1]", "[fd00::1]:4600"},
		{own, "[fd00::1]:4700", "[fd00::1]:4700"},
		{own, "a, b:4700", "a:4600,b:4700"},
		{outside, "", "n1:4222,n2:4300"},
		{outside, "front", "front:4222"},
		{own, "salt:", ""}, {own, "salt:0", ""}, {own, "salt:http", ""}, {own, "salt:70000", ""}, {own, "a:1:2", ""}, {own, "tls://salt:1", ""}, {own, "a,", ""},
	} {
		settings, err := settingsFor(c.cfg, c.given)
		if (err != nil) != (c.want == "") {
			t.Errorf("%q: got %q, %v", c.given, settings, err)
		}
		if err != nil {
			continue
		}
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "master"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := config.LoadMaster(dir); err != nil || cfg.LocalAddress() != c.want {
			t.Errorf("%q: got %q, %v, want %s", c.given, settings, err, c.want)
		}
	}
}
