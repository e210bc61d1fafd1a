package file_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/states/builtin/archive"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
	"github.com/natron-cm/natron/test/windows/wintest"
)

const noDACLs = "Wine does not keep the DACLs of files"

func zipOf(t *testing.T, names ...string) string {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range names {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o400)
		member, err := w.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(member, "z")
		must(t, err)
	}
	must(t, w.Close())
	return data.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func windowsHost(t *testing.T, work texts) *statetest.Host {
	h := statetest.New(t, texts{
		"site/Index.html": "i\n", "site/стили/样式.css": "c\n", "app.zip": zipOf(t, "app/данные.txt", `app\bin\run.cmd`), "stream.zip": zipOf(t, "app/a.txt:hidden"),
	}, file.Types(), archive.Types())
	h.Grains.Set("kernel", "Windows")
	calltest.WriteFiles(t, h.Work, work)
	return h
}

func TestTypesConformOnWindows(t *testing.T) {
	long := strings.Repeat("очень-длинное-имя/", 18) + "f.txt"
	for name, c := range map[string]struct {
		before texts
		states string
		after  texts
	}{
		"any script": {nil, `
			file.managed Отчёты/设置.ini: contents: "а=1\nб=2", makedirs: true, replace: false
			file.append Отчёты/设置.ini: text: в=3
			file.copy Отчёты/копия.ini: source: '~/Отчёты/设置.ini'
			file.serialize Отчёты/d.json: dataset: 1, serializer: json`, texts{"Отчёты/копия.ini": "а=1\r\nб=2\r\nв=3\r\n", "Отчёты/d.json": "1\r\n"}},
		"long paths": {nil, "file.managed " + long + ": contents: x, makedirs: true\nfile.copy " + long + "2: source: '~/" + long + "'", texts{long + "2": "x\r\n"}},
		"edits keep line ends": {texts{"crlf": "a=1\r\nb=2\r\n", "lf": "a=1\nb=2\n"}, `
			file.replace crlf: pattern: '^a=1$', repl: a=3, backup: .bak
			file.line lf: content: c=4, mode: ensure, after: b=2
			file.comment crlf: regex: ^b=2, backup: false`, texts{"crlf": "a=3\r\n#b=2\r\n", "crlf.bak": "a=1\r\nb=2\r\n", "lf": "a=1\nb=2\nc=4\n"}},
		"a dry run ignores case": {nil, `
			file.directory Папка
			file.managed ПАПКА/Имя: contents: x
			file.append папка/ИМЯ: text: x`, texts{"Папка/Имя": "x\r\n"}},
		"cleaning ignores case": {texts{"www/INDEX.HTML": "i\n", "www/СТИЛИ/样式.css": "old", "www/stray": "", "www/Keep.LOG": "k"}, `
			file.recurse www: source: salt://site, clean: true, exclude_pat: '*.log'`,
			texts{"www/index.html": "i\n", "www/стили/样式.css": "c\n", "www/stray": gone, "www/keep.log": "k"}},
		"moving and removing": {texts{"a/f": "x", "b/c/f": "", "h": "h"}, `
			file.rename moved: source: '~/a'
			file.absent B
			file.hardlink second: target: '~/h'
			file.touch t: mtime: 1000000000`, texts{"moved/f": "x", "b": gone, "second": "h", "t": ""}},
		"the other types": {texts{"c": "#a\r\nk=1\r\n", "t/old.log": "", "p/e/f": ""}, `
			file.uncomment c: regex: a, backup: false
			file.keyvalue c: key: k, value: 2
			file.prepend c: text: top
			file.blockreplace c: marker_start: '# <', marker_end: '# >', content: in, append_if_not_found: true, backup: false
			file.decode d: encoded_data: eA==
			file.tidied t: matches: ['.*log']
			file.absent p/e/f
			file.pruned p: recurse: true
			file.exists d
			file.missing p`, texts{"c": "top\r\na\r\nk=2\r\n# <\r\nin\r\n# >\r\n", "d": "x", "t/old.log": gone, "p": gone}},
		"gathering and caching": {texts{"b": "<\r\n>\r\n", "r/2020-01-01": "", "r/2020-01-02": ""}, `
			file.accumulated a: filename: '~/b', text: я, require_in: [file: s1]
			file.blockreplace b: marker_start: '<', marker_end: '>', content: first, backup: false
			file.retention_schedule r: retain: {first_of_month: all}, strptime_format: '%Y-%m-%d'
			file.not_cached salt://app.zip
			file.cached salt://site/Index.html`, texts{"b": "<\r\nfirst\r\nя\r\n>\r\n", "r/2020-01-01": "", "r/2020-01-02": gone}},
		"a forced copy settles": {texts{"from/d/f": "new", "to/f": "old"}, `file.copy to: source: '~/from', force: true`, texts{"to/d/f": "new", "to/f": gone}},
		"archives":              {nil, `archive.extracted x: source: salt://app.zip`, texts{"x/app/данные.txt": "z", "x/app/bin/run.cmd": "mode -rw-rw-rw-"}},
		"check_cmd":             {nil, `file.managed f: contents: x, check_cmd: type`, texts{"f": "x\r\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := windowsHost(t, c.before)
			h.Conform(sls(c.states))
			wantFiles(t, h, c.after)
		})
	}
}

func TestOtherSpellingsOfAPath(t *testing.T) {
	for name, spell := range map[string]func(t *testing.T, path string) string{
		"extended": func(_ *testing.T, path string) string { return `\\?\` + path },
		"slashes":  func(_ *testing.T, path string) string { return strings.ToLower(filepath.ToSlash(path)) },
		"UNC": func(t *testing.T, path string) string {
			wintest.SkipUnderWine(t, "Wine has no shares")
			return `\\localhost\` + path[:1] + "$" + path[2:]
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := windowsHost(t, texts{"d/f": "old"})
			h.Conform("'" + spell(t, h.Work) + `\d\f': {file.managed: [contents: new]}`)
			wantFiles(t, h, texts{"d/f": "new\r\n"})
		})
	}
}

func TestWhatWindowsLacksIsSaid(t *testing.T) {
	for line, want := range map[string]string{
		"file.managed f: mode: 644": "a mode is not supported on Windows", "file.recurse d: source: salt://site, dir_mode: 755": "a mode is not supported",
		"file.managed f: user: нет": "there is no account нет", "file.directory f: win_perms: {нет: {perms: read}}": "there is no account нет",
		"file.managed f: win_perms: {Users: {perms: reed}}": `no right "reed"`, "file.managed f.: contents: x": "does not allow the name",
		"file.managed f:stream: contents: x": "does not allow the name", "file.managed NUL: contents: x": "Windows does not allow",
		"archive.extracted f: source: salt://stream.zip": "a.txt:hidden",
	} {
		h := windowsHost(t, nil)
		if r := h.Apply(sls(line))[0]; r.Status != engine.Failed || !strings.Contains(r.Comment, want) {
			t.Errorf("%s: got %s", line, statetest.Describe(r))
		}
		wantFiles(t, h, texts{"f": gone})
	}
	r := windowsHost(t, nil).Apply(sls("file.directory d: group: root, mode: 755"))[0]
	if r.Status != engine.Succeeded || len(r.Warnings) != 2 {
		t.Errorf("got %s, with the warnings %q", statetest.Describe(r), r.Warnings)
	}
}

func TestReplacingKeepsAttributes(t *testing.T) {
	h := windowsHost(t, texts{"f": "old"})
	path, w := filepath.Join(h.Work, "f"), host.New(host.Platform{}, nil)
	must(t, files.SetFlags(path, files.ReadOnly|files.Hidden).Apply(t.Context(), w))
	h.Conform(sls("file.managed f: contents: new"))
	if info, err := files.Lstat(w.Reader, path); info.Flags&(files.ReadOnly|files.Hidden) != files.ReadOnly|files.Hidden {
		t.Errorf("the attributes are %#x, %v", info.Flags, err)
	}
	h.Conform(sls("file.absent f"))
}

func TestNobodyOpensAFileThatIsBeingWritten(t *testing.T) {
	folder, tried := t.TempDir(), 0
	content := files.Stream(1, nil, func(context.Context) (io.ReadCloser, error) {
		entries, err := os.ReadDir(folder)
		for _, e := range entries {
			if _, err := os.ReadFile(filepath.Join(folder, e.Name())); err == nil {
				t.Errorf("%s could be read", e.Name())
			}
			tried++
		}
		return io.NopCloser(strings.NewReader("x")), err
	})
	if must(t, files.Store(t.Context(), filepath.Join(folder, "f"), content, 0o600)); tried != 1 {
		t.Errorf("%d files were tried", tried)
	}
}

// sddlOf asks PowerShell, so that the answer owes nothing to the code under test.
func sddlOf(t *testing.T, h *statetest.Host, name string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "powershell", "-NoProfile", "-Command", "[IO.File]::GetAccessControl($env:ASKED).Sddl")
	cmd.Env = append(os.Environ(), "ASKED="+filepath.Join(h.Work, name))
	out, err := cmd.Output()
	must(t, err)
	d, err := security.ParseSDDL(strings.NewReplacer("G:DU", "", "O:LA", "").Replace(string(out)))
	must(t, err)
	d.DACL.AutoInherited = false
	return d.Only(security.OwnerPart | security.DACLPart).String()
}

func TestSaltsPermissionsReachWhatIsPutBelow(t *testing.T) {
	wintest.SkipUnderWine(t, noDACLs)
	h := windowsHost(t, nil)
	h.Conform(sls(`
		file.recurse www: source: salt://site, win_owner: SYSTEM, win_inheritance: false, win_perms_reset: true, win_perms: {Administrators: {perms: full_control}}
		archive.extracted www/x: source: salt://app.zip, user: SYSTEM
		file.managed www/own: contents: x, user: Users, win_deny_perms: {Guests: {perms: write}}`))
	for name, want := range map[string]string{
		"www": "O:SYD:P(A;OICI;FA;;;BA)", "www/стили/样式.css": "O:SYD:(A;ID;FA;;;BA)", "www/x/app/bin/run.cmd": "O:SYD:(A;ID;FA;;;BA)",
		"www/own": "O:BUD:(D;;DCLCRPCR;;;BG)(A;ID;FA;;;BA)",
	} {
		if got := sddlOf(t, h, name); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}

func TestReplacingKeepsTheDescriptor(t *testing.T) {
	wintest.SkipUnderWine(t, noDACLs)
	h := windowsHost(t, nil)
	h.Conform(sls(`
		file.directory closed: win_inheritance: false, win_perms_reset: true, win_perms: {Administrators: {perms: full_control}}
		file.managed closed/f: contents: a, user: SYSTEM
		file.managed own: contents: a, user: SYSTEM, win_inheritance: false, win_perms_reset: true, win_perms: {Administrators: {perms: read}}`))
	must(t, os.Rename(filepath.Join(h.Work, "closed/f"), filepath.Join(h.Work, "moved")))
	moved, own := sddlOf(t, h, "moved"), sddlOf(t, h, "own")
	h.Conform(sls("file.managed moved: contents: b\nfile.replace own: pattern: a, repl: b, backup: .bak"))
	for name, want := range map[string]string{"moved": moved, "own": own, "own.bak": "O:SYD:P(A;;FR;;;BA)"} {
		if got := sddlOf(t, h, name); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}

func TestJunctionsAndSymlinksAreNotFollowed(t *testing.T) {
	wintest.SkipUnderWine(t, "Wine has no symlinks or junctions")
	h := windowsHost(t, texts{"outside/precious": "p", "other/f": "o", "www/f": "", "owned/f": "", "doomed/f": ""})
	for _, link := range []string{"www/j", "owned/j", "doomed/j"} {
		must(t, exec.CommandContext(t.Context(), "cmd", "/c", "mklink", "/J", filepath.Join(h.Work, link), filepath.Join(h.Work, "outside")).Run())
	}
	before := sddlOf(t, h, "outside/precious")
	h.Conform(sls(`
		file.recurse www: source: salt://site, clean: true
		file.directory owned: user: SYSTEM, recurse: [user], win_perms: {Guests: {perms: read}}
		file.absent doomed
		file.symlink link: target: '~/outside'`))
	h.Conform(sls("file.symlink link: target: '~/other'"))
	wantFiles(t, h, texts{"outside/precious": "p", "www/j": gone, "doomed": gone, "link/f": "o"})
	if after := sddlOf(t, h, "outside/precious"); after != before {
		t.Errorf("the ACL behind a junction went from %s to %s", before, after)
	}
}
