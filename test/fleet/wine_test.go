//go:build wine && unix

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/process"
)

// wine is the throwaway Windows that test/windows/wine/host has started.
type wine struct{ *testing.T }

func (w wine) path(onC string) string { return filepath.Join(os.Getenv("WINEPREFIX"), "drive_c", onC) }

func (w wine) run(argv ...string) (string, error) {
	out, err := os.CreateTemp(w.TempDir(), "") // A service would keep a pipe open.
	must(w, err)
	defer out.Close()
	cmd := exec.Command(os.Getenv("WINE"), argv...)
	cmd.Stdout, cmd.Stderr = out, out
	err = cmd.Run()
	said, _ := os.ReadFile(out.Name())
	return string(said), err
}

func (w wine) must(argv ...string) string {
	w.Helper()
	said, err := w.run(argv...)
	if err != nil {
		w.Fatalf("%s: %v\n%s", argv, err, said)
	}
	return said
}

func (w wine) read(onC string) string {
	data, _ := os.ReadFile(w.path(onC))
	return string(data)
}

const windowsSite = `
'C:\Сайт\日本語.txt':
  file.managed: [source: salt://страница.j2, template: jinja, makedirs: True]
'C:\Сайт\копия':
  file.recurse: [source: salt://папка]
'HKLM\SOFTWARE\Natron Test\Ключ':
  reg.present: [vname: Имя, vdata: 值]
  win_acl.managed: [deny: [{account: Guests, rights: set_value}], require: [reg: 'HKLM\SOFTWARE\Natron Test\Ключ']]
mark:
  cmd.run: [name: 'echo Привет %WHO%> "метка 1.txt"', cwd: 'C:\Сайт', env: {WHO: мир}, creates: 'C:\Сайт\метка 1.txt']
script:
  cmd.script: [source: salt://run.bat, args: [a b], success_retcodes: [3], unless: 'dir C:\ran.txt']
demo:
  service.present: [bin_path: 'C:\windows\system32\spoolsv.exe', display_name: Demo service]
running:
  service.running: [name: demo, enable: True]
reboot:
  system.reboot: [timeout: 0]
`

// changed counts the states of a run that changed something or would, and fails if any failed.
func changed(t *testing.T, got ends) (n int) {
	t.Helper()
	results, ok := got["win1"].Result.Value.(*value.Map)
	if !ok || got["win1"].Result.Retcode != 0 {
		t.Fatalf("the run ended with %s", describe(got["win1"]))
	}
	for _, result := range results.All() {
		if state := result.(*value.Map); state.At("result") == nil || value.Truthy(state.At("changes")) {
			n++
		}
	}
	return n
}

func TestUnderWineTheWindowsServiceEnrolsAndAppliesStates(t *testing.T) {
	if os.Getenv("NATRON_THROWAWAY_WINDOWS") != "1" || os.Getenv("WINE") == "" {
		t.Skip("run it with make test-wine")
	}
	w, f := wine{t}, startMaster(t, "")
	if out, err := exec.Command("../windows/wine/go", "build", "-o", w.path("setup.exe"), "../../cmd/natron-minion").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	write(t, w.path("ProgramData/Natron/conf/minion"), fmt.Sprintf("\ufeffid: win1\r\nmaster: 127.0.0.1:%d\r\nacceptance_wait_time: 1\r\nlog_level_logfile: info\r\n", f.port))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(w.read("ProgramData/Natron/var/log/natron-minion/minion.log"))
		}
	})
	w.must(`C:\setup.exe`, "service", "install", "--start")
	process.Eventually(t, "the key is offered", func() bool { return strings.Contains(f.run("key.show"), "win1") })
	f.run("key.accept", "win1")
	f.awaitUp("win1")

	f.exec("G@os_family:Windows", "cmd.run", `echo Привет 日本 "a & b"`).want(t, "win1", `Привет 日本 "a & b"`)
	f.exec("win1", "cmd.retcode", "exit 3010", "ignore_retcode=True").want(t, "win1", "3010")
	f.exec("win1", "disk.usage").want(t, "win1", `{'C:\\': *'capacity'`)
	f.exec("win1", "status.procs").want(t, "win1", `{*Program Files\\Natron\\natron-minion.exe`)
	f.exec("win1", "status.loadavg").want(t, "win1", "failed: *not available on windows")

	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "word: слово")
	f.write("srv/site.sls", windowsSite)
	f.write("srv/страница.j2", "{{ grains.kernel }} {{ pillar.word }}")
	f.write("srv/папка/вложенная/файл", "текст")
	f.write("srv/run.bat", "@echo %1> C:\\ran.txt\nexit /b 3\n")
	if n := changed(t, f.exec("win1", "state.apply", "site", "test=True")); n != 8 || exists(w.path("Сайт")) {
		t.Fatalf("a dry run foresaw %d changes, or made some", n)
	}
	for _, want := range []int{8, 0} {
		if n := changed(t, f.exec("win1", "state.apply", "site")); n != want {
			t.Errorf("%d states changed something, not %d", n, want)
		}
	}
	for name, want := range map[string]string{"Сайт/日本語.txt": "Windows слово", "Сайт/копия/вложенная/файл": "текст", "Сайт/метка 1.txt": "Привет мир", "ran.txt": `"a b"`} {
		if got := strings.TrimSpace(w.read(name)); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
	// Wine's own tools are the witnesses.
	w.must("reg", "export", `HKLM\SOFTWARE\Natron Test`, `C:\key.reg`)
	if !strings.Contains(w.read("key.reg"), "\x18\x04\x3c\x04\x4f\x04\"\x00=\x00\"\x00\x3c\x50") { // Имя"="值 in UTF-16.
		t.Errorf("the key holds %q", w.read("key.reg"))
	}
	if started := w.must("net", "start"); !strings.Contains(started, "Natron minion") || !strings.Contains(started, "Demo service") {
		t.Errorf("the running services: %s", started)
	}
	if said, err := w.run(`C:\setup.exe`, "call", "state.apply", "site"); err != nil || !strings.Contains(said, "Failed:    0") {
		t.Errorf("a call beside the service: %v\n%s", err, said)
	}

	// A service that is stopped finishes its job, and the next one has the same key.
	write(t, w.path("wait.bat"), "@echo off\r\n@echo.> C:\\entered\r\n:again\r\n@if not exist C:\\open goto again\r\n@echo through\r\n")
	wait := f.start(compound("win1", "cmd.run", `C:\wait.bat`), nil)
	process.Eventually(t, "the job starts", func() bool { return exists(w.path("entered")) })
	upgraded := make(chan error)
	go func() { _, err := w.run(`C:\setup.exe`, "service", "install"); upgraded <- err }()
	process.Eventually(t, "the service drains", func() bool {
		return strings.Contains(w.read("ProgramData/Natron/var/log/natron-minion/minion.log"), "stopping once")
	})
	write(t, w.path("open"), "")
	f.finish(wait).want(t, "win1", "through")
	must(t, <-upgraded)
	f.awaitUp("win1")

	// Wine takes the order to reboot and does nothing, so the test ends the boot: that is, its volatile key.
	f.write("srv/patch.sls", "reboot: system.reboot\nafter: {file.managed: [name: 'C:\\after.txt', contents: resumed]}")
	f.exec("win1", "system.set_reboot_required_witnessed").want(t, "win1", "True")
	f.exec("win1", "state.apply", "patch").want(t, "win1", "{*(Reboot Required Witnessed). The run ends here")
	process.Eventually(t, "the reboot is ordered", func() bool {
		return strings.Contains(w.read("ProgramData/Natron/var/log/natron-minion/minion.log"), "going down")
	})
	w.must(`C:\setup.exe`, "service", "remove")
	if f.awaitUp(); exists(w.path("after.txt")) {
		t.Error("the run went on before the reboot")
	}
	w.must("reg", "delete", `HKLM\SOFTWARE\NatronVolatile`, "/f")
	w.must(`C:\setup.exe`, "service", "install", "--start")
	process.Eventually(t, "the run is resumed", func() bool { return strings.HasPrefix(w.read("after.txt"), "resumed") })
	w.must(`C:\setup.exe`, "service", "remove")
}
