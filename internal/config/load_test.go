package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/natron-cm/natron/internal/value"
)

// folder writes pairs of names and texts, in which @ stands for the folder.
func folder(t *testing.T, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(pair[1], "@", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func minionFrom(t *testing.T, pairs ...string) *Minion {
	t.Helper()
	m, err := LoadMinion(folder(t, pairs...))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestFilesCombineInSaltsOrder(t *testing.T) {
	m := minionFrom(t,
		"minion", "id: a\nmaster: main\ngrains: {lost: 1}\ninclude: [extra/*, absent]\n",
		"minion.d/1.conf", "grains: {roles: [web]}\nmaster: dropped\n",
		"minion.d/2.conf", "grains: {roles: [db], rack: 7}\n",
		"minion.d/.hidden.conf", "id: hidden\n",
		"minion.d/3.conf.bak", "id: backup\n",
		"extra/x", "include: ../nested\n",
		"nested", "master: nested\n")
	if got, want := m.ID+" "+m.Master+" "+value.Repr(m.Grains), "a nested {'roles': ['web', 'db'], 'rack': 7}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0].Error(), "minion:4") {
		t.Errorf("warnings: %v", m.Warnings)
	}
}

func TestPathsGoUnderRootDir(t *testing.T) {
	m := minionFrom(t, "minion", "id: a\nroot_dir: @/r\ncachedir: /c\nsock_dir: @/r/s\nlog_file: l\npidfile: @/rr\n")
	root := filepath.Join(m.Dir, "r")
	want := []string{root + "/c", root + "/s", root + "/l", root + m.Dir + "/rr", filepath.Join(root, thisLayout().config, "pki/minion")}
	if diff := cmp.Diff(want, []string{m.CacheDir, m.SockDir, m.LogFile, m.PIDFile, m.PKIDir}); diff != "" {
		t.Error(diff)
	}
}

func TestRootsExpandGlobs(t *testing.T) {
	m := minionFrom(t, "minion", "id: a\nfile_roots:\n  prod: @/p\n  base: [@/f/*, @/none/*]\n", "f/b/x", "", "f/a/x", "", "f/.git/x", "")
	want := Roots{{Environment: "prod", Folders: []string{m.Dir + "/p"}}, {Environment: "base", Folders: []string{m.Dir + "/f/a", m.Dir + "/f/b"}}}
	if diff := cmp.Diff(want, m.FileRoots); diff != "" {
		t.Error(diff)
	}
}

func TestOptsHoldDefaultsAndOwnKeys(t *testing.T) {
	m := minionFrom(t, "minion", "id: 007\nmysql.host: db\nusers: [ann]\nworker_threads: 9\njoin_token: hush\nmaster: ['[::1]:4600']\n")
	for key, want := range map[string]string{
		"id": "'007'", "mysql.host": "'db'", "users": "['ann']", "worker_threads": "9", "renderer": "'jinja|yaml'",
		"join_token": "None", "__role": "'minion'", "master": "'::1'", "master_port": "4600", "file_roots": "{'base': ['/srv/salt']}",
	} {
		if got := value.Repr(m.Opts.At(key)); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"mastr: x":                               `minion:2: unknown setting "mastr"; did you mean "master"`,
		"Master: x":                              `minion:2: unknown setting "Master"`,
		"file-roots: {}":                         `did you mean "file_roots"`,
		"master_fingerprint: x":                  `did you mean "master_finger"`,
		"autosign_script: x":                     `did you mean "autosign"`,
		"vault: {url: u, auth: {token_file: f}}": `a token needs method: token`,
		"vault: {url: u, auth: {role_id: r}}":    `need method: approle`,
		"tset: True":                             `did you mean "test"`,
		"open_mode: True":                        `minion:2: setting "open_mode" is refused`,
		"disable_modules: [cmd]":                 `minion:2: setting "disable_modules" is refused`,
		"mine_get: {web: [a.b]}":                 `minion:2: setting "mine_get" is refused`,
		"master_port: many":                      `minion:2: setting "master_port": want a whole number`,
		"master_port: 70000":                     `minion:2: setting "master_port": 70000 is not a port`,
		"master: [a, 'b:x']":                     `minion:2: setting "master": "b:x" is not HOST or HOST:PORT`,
		"file_roots: [/srv]":                     `minion:2: setting "file_roots": want a list of folders for each environment`,
		"log_level: loud":                        `minion:2: setting "log_level"`,
		"log_file: udp://h:514":                  `minion:2: setting "log_file" must be a path`,
		"include: minion":                        `includes itself`,
		"id: b":                                  `minion:2`,
	} {
		if _, err := LoadMinion(folder(t, "minion", "id: a\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSaltsOwnDefaultsAreAllAccepted(t *testing.T) {
	for _, r := range []Role{masterRole, minionRole} {
		given := saltDefaults(r)
		given.Set("root_dir", t.TempDir())
		given.Set("schedule", value.MapOf("__mine_interval", value.MapOf("minutes", 60)))
		s := &settings{role: r, given: given}
		var err error
		if r == masterRole {
			_, err = newMaster(s)
		} else {
			_, err = newMinion(s)
		}
		if err != nil {
			t.Errorf("%s: %v", r, err)
		}
	}
}

func TestEveryKeyHasATreatment(t *testing.T) {
	for _, r := range []Role{masterRole, minionRole} {
		for _, key := range r.SaltKeys() {
			readByLoader := slices.Contains([]string{"include", "default_include", "conf_file"}, key.Name)
			if key.Treatment == Read && !readByLoader && r.Settings().Param(key.Name) == nil {
				t.Errorf("%s: nothing reads %s", r, key.Name)
			}
			if _, ok := key.Default(r); !ok && key.defaultText(r) != noDefault && key.defaultText(r) != "" {
				t.Errorf("%s: the default of %s is not JSON", r, key.Name)
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id: café\ngrains:\n  note: |\n    one\n    two\nmaster: m\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n" + strings.TrimSpace(clean) + "  "} {
		if m := minionFrom(t, "minion", text); m.ID != "café" || m.Grains.At("note") != "one\ntwo\n" || m.Master != "m" {
			t.Errorf("%q gave %s, %s, %s", text, m.ID, value.Repr(m.Grains), m.Master)
		}
	}
}

func TestDetectedID(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "Web.example.test",
		"minion_id_lowercase: True":             "web.example.test",
		"minion_id_remove_domain: True":         "Web",
		"minion_id_remove_domain: test":         "Web.example",
		"minion_id_remove_domain: another.test": "Web.example.test",
	} {
		m := minionFrom(t, "minion", "root_dir: @\n"+text)
		if err := m.detectID(func() string { return "Web.example.test" }); err != nil || m.ID != want || m.NewIDFile == "" {
			t.Errorf("%s: got %s, %v", text, m.ID, err)
		}
	}
	m := minionFrom(t, "minion", "root_dir: @\nappend_domain: lan", thisLayout().config+"/minion_id", "\ufeffkept\r\n")
	if m.ID != "kept.lan" || m.NewIDFile != "" {
		t.Errorf("got %q, to be kept in %q", m.ID, m.NewIDFile)
	}
}

func TestHostsDoNotShareOpts(t *testing.T) {
	master := DefaultMaster(t.TempDir())
	a, b := master.ForHost("a"), master.ForHost("b")
	if a.Opts.At("id") != "a" || b.Opts.At("id") != "b" || master.Opts.Has("id") {
		t.Errorf("ids: %v, %v, %v", a.Opts.At("id"), b.Opts.At("id"), master.Opts.At("id"))
	}
}

func BenchmarkLoadMinion(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		if _, err := LoadMinion(dir, value.Entry{Key: "id", Value: "a"}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAutosignTakesPuppetsForms(t *testing.T) {
	dir := folder(t, "policy", "", "list", "")
	if err := os.Chmod(filepath.Join(dir, "policy"), 0o755); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[value.Value]string{
		"*.dev": "[*.dev]||", false: "[]||", "./list": "[]|./list|", "./policy": "[]||./policy", true: "want globs",
		value.NewList("a", "./list"): "must stand alone",
	} {
		m, err := LoadMaster(dir, value.Entry{Key: "autosign", Value: given})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v|%s|%s", m.Autosign, m.AutosignFile, m.AutosignPolicy)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", given, got, want)
		}
	}
}

func TestVaultTakesSaltsFormAndStaysOutOfOpts(t *testing.T) {
	m := minionFrom(t, "minion", "vault: {server: {url: u}, auth: {method: approle, role_id: r, secret_id: s}}")
	if m.Vault.URL != "u" || m.Vault.Auth.SecretID != "s" || m.Opts.Has("vault") {
		t.Errorf("got %+v, and in opts %v", m.Vault, m.Opts.At("vault"))
	}
}
