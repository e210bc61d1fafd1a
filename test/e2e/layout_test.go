//go:build unix

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/natron-cm/natron/internal/host/files"
)

// world is one case's folder.
type world struct {
	*testing.T
	top      string
	sections map[string]string // Those that are not files.
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) expand(text string) string {
	return strings.NewReplacer("@WORK@", w.top+"/work", "@CASE@", w.top).Replace(text)
}

func (w world) words(line string) []string {
	words, err := shellquote.Split(w.expand(line))
	w.check(err)
	return words
}

func (w world) lines(section string) []string {
	return strings.FieldsFunc(w.sections[section], func(r rune) bool { return r == '\n' })
}

func layOut(t *testing.T, archive *txtar.Archive) world {
	w := world{T: t, sections: map[string]string{}}
	var err error
	w.top, err = filepath.EvalSymlinks(t.TempDir())
	w.check(err)
	for _, name := range []string{"etc", "home", "pillar", "root", "states", "tmp", "work"} {
		w.check(os.Mkdir(filepath.Join(w.top, name), 0o777))
	}
	for _, file := range archive.Files {
		switch file.Name {
		case "archives", "minion", "grains", "run", "must mention", "must not mention", "expected":
			w.sections[file.Name] = string(file.Data)
		default:
			w.place(w.words(file.Name), string(file.Data))
		}
	}
	for _, line := range w.lines("archives") {
		words := w.words(line)
		w.pack(filepath.Join(w.top, words[0]), os.DirFS(filepath.Join(w.top, words[1])))
	}
	w.configure()
	return w
}

func (w world) place(title []string, body string) {
	path := filepath.Join(w.top, title[0])
	w.check(os.MkdirAll(filepath.Dir(path), 0o777))
	mode := ""
	for _, option := range title[1:] {
		if digits, ok := strings.CutPrefix(option, "mode="); ok {
			mode = digits
		} else if option == "->" {
			w.check(os.Symlink(title[len(title)-1], path))
			return
		} else if option == "escaped" {
			var err error
			body, err = strconv.Unquote(`"` + strings.NewReplacer("\n", "", `"`, `\"`).Replace(body) + `"`)
			w.check(err)
		}
	}
	if strings.HasSuffix(title[0], "/") {
		w.check(os.MkdirAll(path, 0o777))
	} else {
		w.check(os.WriteFile(path, []byte(body), 0o666))
	}
	if mode != "" {
		bits, err := strconv.ParseUint(mode, 8, 12)
		w.check(err)
		w.check(os.Chmod(path, files.FromUnix(uint32(bits))))
	}
}

func (w world) pack(path string, folder fs.FS) {
	var packed bytes.Buffer
	var writer interface {
		AddFS(fs.FS) error
		Close() error
	} = tar.NewWriter(&packed)
	if strings.HasSuffix(path, ".zip") {
		writer = zip.NewWriter(&packed)
	}
	w.check(writer.AddFS(folder))
	w.check(writer.Close())
	if plain := packed; strings.HasSuffix(path, ".gz") {
		packed = bytes.Buffer{}
		zipper := gzip.NewWriter(&packed)
		_, err := plain.WriteTo(zipper)
		w.check(err)
		w.check(zipper.Close())
	}
	w.check(os.WriteFile(path, packed.Bytes(), 0o666))
}

func (w world) configure() {
	text := w.sections["minion"]
	for key, usual := range map[string]string{
		"root_dir": "'@CASE@/root'", "id": "web01.example.test", "file_client": "local",
		"file_roots": "{base: ['@CASE@/states']}", "pillar_roots": "{base: ['@CASE@/pillar']}",
	} {
		if !strings.Contains("\n"+text, "\n"+key+":") {
			text += key + ": " + usual + "\n"
		}
	}
	text += "grains:\n  work: '@WORK@'\n  " + strings.Join(w.lines("grains"), "\n  ") + "\n"
	w.check(os.WriteFile(filepath.Join(w.top, "etc", "minion"), []byte(w.expand(text)), 0o666))
}
