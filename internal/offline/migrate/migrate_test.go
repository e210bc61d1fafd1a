package migrate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/migrate"
	"github.com/natron-cm/natron/internal/offline/validate"
)

func setUp(t *testing.T) string {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("it needs python3")
	}
	dir := t.TempDir()
	calltest.WriteFiles(t, dir, map[string]string{
		"etc/master":            fmt.Sprintf("file_roots: {base: [%s/salt]}\norder_masters: true\nworker_threads: 9\npillar_roots: {base: [%[1]s/pillar]}\n", dir),
		"salt/top.sls":          "base: {'*': [good, old, made, own]}",
		"salt/good.sls":         "/etc/motd: {file.managed: [contents: hi]}",
		"salt/old.sls":          "{# salt['zfs.get']() #}\npool: zpool.present\n{% if false %}{{ salt['zfs.list']() }}{% endif %}",
		"salt/made.sls":         "#!py\ndef run(): return {'made': {'test.nop': []}}",
		"salt/own.sls":          "{{ salt['mine_own.name']() }}: {note.kept: [colour: red]}",
		"salt/_states/note.py":  "def kept(name, color): pass",
		"salt/_modules/bad.py":  "def a():\n  pass\nprint 'two'",
		"salt/_modules/far.py":  "import os, note\nimport no_such_library\ntry:\n  import optional_one\nexcept ImportError: pass\nimport salt\nf = salt.utils.path.islink",
		"salt/_runners/x.py":    "",
		"salt/_modules/lack.py": "import salt.utils.cloud\nfrom salt.utils.files import (fopen as f,\n  wait_lock)\nsalt.utils.path.readlink('x')",
		"salt/_modules/mine_own.py": "from salt.exceptions import CommandExecutionError\nimport salt.utils.path\n" +
			"open('" + filepath.ToSlash(dir) + "/ran', 'w').close()\ndef name(): return 'n'",
	})
	return dir
}

func wantAll(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in\n%s", text, got)
		}
	}
}

func TestTheReportNamesFileAndLineAndRunsNothing(t *testing.T) {
	dir := setUp(t)
	calltest.WriteFiles(t, dir, map[string]string{"etc/master.d/more.conf": "ext_pillar:\n  - cmd_yaml: touch " + dir + "/ran\n  - mongo: {}"})
	items, err := migrate.Read(t.Context(), offline.Options{ConfigDir: filepath.Join(dir, "etc")})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, item := range items {
		got += fmt.Sprintf("%s %s:%d %s\n", item.Status, filepath.Base(item.File), item.Line, item.Message)
	}
	wantAll(t, got, "works master:1 file_roots", "does not work master:2 order_masters", "has no effect master:3 worker_threads",
		"does not work more.conf:3 ext_pillar mongo", "works good.sls", "works mine_own.py", "does not work old.sls:2 zpool.present",
		"does not work old.sls:3 zfs.list", "not checked made.sls:1", "not checked own.sls:1", "does not work x.py:1",
		"lack.py:1 the Python bridge does not have salt.utils.cloud", "lack.py:2 the Python bridge does not have salt.utils.files.wait_lock", "lack.py:4",
		"does not work bad.py:3", "not checked far.py:2 hosts need the Python library no_such_library", "far.py:7 the Python bridge does not have salt.utils.path.islink")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || strings.Contains(got, "zfs.get") || strings.Contains(got, "far.py:1") || strings.Contains(got, "optional_one") || strings.Contains(got, "fopen") || strings.Contains(got, "work more.conf:2") {
		t.Errorf("it ran something, or reports what works:\n%s", got)
	}
}

func TestValidateRunsPluginsOnlyIfAllowed(t *testing.T) {
	dir := setUp(t)
	for _, allowed := range []bool{false, true} {
		site, err := offline.Open(t.Context(), offline.Options{States: []string{filepath.Join(dir, "salt")}, AllowPlugins: allowed})
		if err != nil {
			t.Fatal(err)
		}
		report, err := validate.Site(t.Context(), site, nil)
		if site.Close(); err != nil {
			t.Fatal(err)
		}
		var got string
		for _, f := range report.Findings {
			got += fmt.Sprintf("%s %s %s\n", f.Level, f.Pos, f.Message)
		}
		if _, err := os.Stat(filepath.Join(dir, "ran")); (err == nil) != allowed || strings.Contains(got, "not checked made.sls:1") == allowed {
			t.Errorf("allowed is %v, and the module's trace gives %v:\n%s", allowed, err, got)
		}
		if allowed {
			wantAll(t, got, `error own.sls:1 note.kept has no argument "colour"`)
		}
	}
}
