package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNATSServersTakeThePlaceOfTheMastersOwnBroker(t *testing.T) {
	for settings, want := range map[string]string{
		"nats_servers: [a, 'b:4300', '::1']":       "a:4222,b:4300,[::1]:4222",
		"nats_servers: a":                          "a:4222",
		"nats_servers: ['nats://a:4222']":          "is not HOST or HOST:PORT",
		"nats_servers: [a]\nret_port: 4506":        `"ret_port" is for the master's own broker`,
		"nats_servers: [a]\ncluster_peers: [b, c]": `"cluster_peers" is for the master's own broker`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "master"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := LoadMaster(dir); err != nil && !strings.Contains(err.Error(), want) || err == nil && cfg.LocalAddress() != want {
			t.Errorf("%q: got %v, want %s", settings, err, want)
		}
	}
}
