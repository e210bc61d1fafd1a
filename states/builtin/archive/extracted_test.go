//go:build unix

package archive_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/states/builtin/archive"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

// tarball packs members written as "name=text", "name->target" (a symlink) or "name<-original" (a hard link).
func tarball(t *testing.T, members ...string) string {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	w := tar.NewWriter(zipper)
	for _, member := range members {
		name, text, _ := strings.Cut(member, "=")
		header := &tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}
		for arrow, kind := range map[string]byte{"->": tar.TypeSymlink, "<-": tar.TypeLink} {
			if name, target, ok := strings.Cut(member, arrow); ok {
				header = &tar.Header{Name: name, Linkname: target, Typeflag: kind}
			}
		}
		if err := w.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if w.Close() != nil || zipper.Close() != nil {
		t.Fatal("the tarball could not be finished")
	}
	return out.String()
}

func extracted(arguments string) string {
	return "x:\n  archive.extracted: [name: '@WORK@/opt', " + arguments + "]\n"
}

func wantText(t *testing.T, h *statetest.Host, name, want string) {
	t.Helper()
	if data, _ := os.ReadFile(filepath.Join(h.Work, name)); string(data) != want {
		t.Errorf("%s: got %q, want %q", name, data, want)
	}
}

func TestExtractedConformsAndLaterStatesSeeItsFiles(t *testing.T) {
	app := tarball(t, "app-1/etc/conf=stale", "app-1/etc/conf=a", "app-1/same<-app-1/etc/conf", "app-1/link->etc", "app-1/doc/x=x")
	h := statetest.New(t, map[string]string{"app.tgz": app}, archive.Types(), file.Types())
	h.Conform(extracted("source: salt://app.tgz, options: 'z --strip-components=1 --exclude doc', enforce_toplevel: False") +
		"y:\n  file.replace: [name: '@WORK@/opt/link/conf', pattern: a, repl: b]\n")
	for name, want := range map[string]string{"opt/etc/conf": "b", "opt/same": "a", "opt/doc/x": ""} {
		wantText(t, h, name, want)
	}
}

func TestGoingBackToAnEarlierArchiveExtractsItAgain(t *testing.T) {
	h := statetest.New(t, map[string]string{"1.tar": tarball(t, "tool/v=1"), "2.tar": tarball(t, "tool/v=2")}, archive.Types())
	for _, version := range []string{"1", "2", "1"} {
		h.Conform(extracted("source_hash_update: True, source: salt://" + version + ".tar"))
		wantText(t, h, "opt/tool/v", version)
	}
}

func TestNothingIsWrittenOutsideTheTarget(t *testing.T) {
	for name, members := range map[string][]string{
		"dots":                 {"../kept/f=x"},
		"inner dots":           {"a/../../kept/f=x"},
		"below its own link":   {"a->../kept", "a/f=x"},
		"hard link out":        {"a<-../kept/f", "a=x"},
		"hard link to a link":  {"l->../kept/f", "a<-l"},
		"a link already there": {"out/f=x"},
	} {
		h := statetest.New(t, map[string]string{"a.tar": tarball(t, members...)}, archive.Types())
		calltest.WriteFiles(t, h.Work, map[string]string{"kept/f": "precious", "opt/x": ""})
		if err := os.Symlink("../kept", filepath.Join(h.Work, "opt/out")); err != nil {
			t.Fatal(err)
		}
		if r := h.Apply(extracted("source: salt://a.tar, enforce_toplevel: False, overwrite: True"))[0]; r.Status != engine.Failed {
			t.Errorf("%s: %s", name, statetest.Describe(r))
		}
		wantText(t, h, "kept/f", "precious")
	}
}

func TestAZipOpensOnlyWithItsPassword(t *testing.T) {
	if _, err := exec.LookPath("zip"); err != nil {
		t.Skip("there is no zip program to make one with")
	}
	h, text := statetest.New(t, nil, archive.Types()), strings.Repeat("text ", 100)
	calltest.WriteFiles(t, h.Work, map[string]string{"top/f": text})
	zip := exec.CommandContext(t.Context(), "zip", "-rP", "open sesame", "a.zip", "top")
	zip.Dir = h.Work
	if err := zip.Run(); err != nil {
		t.Fatal(err)
	}
	if r := h.Apply(extracted("source: '@WORK@/a.zip'"))[0]; r.Status != engine.Failed || !strings.Contains(r.Comment, "password") {
		t.Error(statetest.Describe(r))
	}
	h.Conform(extracted("source: '@WORK@/a.zip', password: open sesame"))
	wantText(t, h, "opt/top/f", text)
}
