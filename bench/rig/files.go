//go:build linux

package rig

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Path joins names to the scratch folder.
func (b *Bench) Path(names ...string) string { return filepath.Join(b.Dir, filepath.Join(names...)) }

// Write makes a file under the scratch folder, with its parents. If it cannot, the next command fails.
func (b *Bench) Write(name, text string) {
	path := b.Path(name)
	b.unready = cmp.Or(b.unready, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// Word is a random word that YAML reads as text.
func (b *Bench) Word() string {
	var random [12]byte
	_, _ = b.Random.Read(random[:]) // It never fails.
	return "w" + hex.EncodeToString(random[:])
}

// Port is where every master listens, in the private network.
const Port = 4506

// Settings are those of a master or a minion. Each is written as JSON.
type Settings map[string]any

// Roots is the value of file_roots or pillar_roots for one scratch folder.
func (b *Bench) Roots(folder string) map[string][]string {
	return map[string][]string{"base": {b.Path(folder)}}
}

// Master configures a master on loopback that accepts every key, in the home "master".
// It serves the scratch folders srv and pillar.
func (b *Bench) Master() {
	b.Configure("master", "master", Settings{
		"interface": "127.0.0.1", "ret_port": Port, "auto_accept": true, "file_roots": b.Roots("srv"), "pillar_roots": b.Roots("pillar"),
	})
}

// Minion configures a minion of that master, with the grain bench_root naming the folder "out" in its home.
func (b *Bench) Minion(home string, more Settings) {
	settings := Settings{"id": filepath.Base(home), "master": "127.0.0.1", "master_port": Port, "grains": Settings{"bench_root": b.Path(home, "out")}}
	maps.Copy(settings, more)
	b.Configure(home, "minion", settings)
}

// Configure writes the file "master" or "minion" in a home, which is a scratch folder and the root_dir.
func (b *Bench) Configure(home, role string, given Settings) {
	settings := Settings{"root_dir": b.Path(home)}
	if b.IsSalt { // To be fair to it: no DNS or lspci probes, no long back-offs, no retry storms on a busy machine.
		maps.Copy(settings, Settings{
			"enable_fqdns_grains": false, "enable_gpu_grains": false, "gather_job_timeout": 1, "acceptance_wait_time": 1,
			"random_reauth_delay": 1, "recon_default": 100, "auth_timeout": 60, "return_retry_timer": 60, "return_retry_timer_max": 90,
		})
	}
	maps.Copy(settings, given)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		encoded, err := json.Marshal(settings[key])
		b.unready = cmp.Or(b.unready, err)
		fmt.Fprintf(&text, "%s: %s\n", key, encoded)
	}
	b.Write(filepath.Join(home, role), text.String())
}
