//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/test/built"
)

func replacing(pattern, with string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
}

func asUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return text
	}
}

func TestSavedFilesGiveTheCleanResult(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":            strings.Clone,
		"CRLF":             replacing(`\n`, "\r\n"),
		"BOM":              replacing(`^`, "\ufeff"),
		"no final newline": replacing(`\n$`, ""),
		"blank lines":      replacing(`\n$`, "\n\n  \n"),
		// Blanks are part of a block scalar's text, so its lines are left out.
		"trailing blanks": replacing(`(?m)^((?:\S|.*(?:: |:$|- )).*)$`, "$1 \t "),
		"UTF-16LE":        asUTF16(unicode.LittleEndian),
		"UTF-16BE":        asUTF16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			params := scriptParams()
			params.Files = []string{"testdata/saved.txtar"}
			params.Cmds["resave"] = func(ts *testscript.TestScript, _ bool, names []string) {
				for _, top := range names {
					ts.Check(filepath.WalkDir(ts.MkAbs(top), func(path string, entry fs.DirEntry, err error) error {
						if err != nil || entry.IsDir() {
							return err
						}
						return os.WriteFile(path, []byte(save(ts.ReadFile(path))), 0o600)
					}))
				}
			}
			testscript.Run(t, params)
		})
	}
}

func TestUTF16WithoutAMarkIsNamed(t *testing.T) {
	for file, command := range map[string]string{
		"minion": "test.ping", "grains": "test.ping", "salt/top.sls": "state.show_top", "salt/a.sls": "state.show_sls a",
		"salt/map.jinja": "state.show_sls a", "pillar/top.sls": "pillar.items", "pillar/hiera.yaml": "pillar.items",
	} {
		dir := t.TempDir()
		files := map[string]string{"minion": "id: a\nroot_dir: " + dir, "salt/a.sls": "{% import 'map.jinja' as map %}"}
		files[file] = "a\x00:\x00 \x00b\x00\n\x00"
		calltest.WriteFiles(t, dir, files)
		call := exec.Command(built.Program("compat/salt-call"), append([]string{"--local", "-c", ".", "--file-root=salt", "--pillar-root=pillar"}, strings.Fields(command)...)...)
		call.Dir = dir
		if said, _ := call.CombinedOutput(); !strings.Contains(string(said), "UTF-16") || !strings.Contains(string(said), filepath.Base(file)) {
			t.Errorf("%s: %s", file, said)
		}
	}
}
