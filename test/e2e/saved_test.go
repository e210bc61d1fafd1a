//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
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
