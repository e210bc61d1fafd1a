package files_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
)

const stranger = 54321

func must(t interface{ Fatal(...any) }, errs ...error) {
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newHost() host.Writer { return host.New(host.Platform{}, nil) }

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || string(data) != want {
		t.Errorf("%s holds %.40q (%v), want %.40q", path, data, err, want)
	}
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
}

// stalling says when the writer has taken its first half, and then waits for its input to end.
type stalling struct{}

func (stalling) Read([]byte) (int, error) {
	fmt.Println("half")
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 0, io.EOF
}

func TestKillInMidWriteLeavesTheOldFile(t *testing.T) {
	half := strings.Repeat("new\n", 1<<18)
	if path := os.Getenv("STALLED_WRITE"); path != "" {
		content := files.Stream(0, nil, func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(half), stalling{}, strings.NewReader(half))), nil
		})
		must(t, files.Write(t.Context(), newHost(), path, content, files.Attributes{Mode: new(fs.FileMode(0o640))}))
		return
	}
	for _, kill := range []bool{true, false} {
		path := filepath.Join(t.TempDir(), "conf")
		must(t, os.WriteFile(path, []byte("old"), 0o644))
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "STALLED_WRITE="+path)
		input, inErr := writer.StdinPipe()
		output, outErr := writer.StdoutPipe()
		must(t, inErr, outErr, writer.Start())
		if line, err := bufio.NewReader(output).ReadString('\n'); line != "half\n" {
			t.Fatalf("the writer said %q: %v", line, err)
		}
		partial, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".natron-*"))
		if len(partial) != 1 {
			t.Fatalf("files being written: %v", partial)
		}
		if stat, err := os.Stat(partial[0]); err != nil || stat.Mode() != 0o640 || stat.Size() != int64(len(half)) {
			t.Errorf("half way, the new file must have its final mode: %v, %v", stat, err)
		}
		if !kill {
			must(t, input.Close(), writer.Wait())
			wantText(t, path, half+half)
			continue
		}
		must(t, writer.Process.Signal(syscall.SIGKILL))
		if writer.Wait() == nil {
			t.Error("the writer outlived the signal")
		}
		wantText(t, path, "old")
	}
}

func TestContentThatFailsItsHashReplacesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "conf")
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	damaged := files.Stream(3, new(sha256.Sum256([]byte("new"))), files.Text("bad").Open)
	if files.Write(t.Context(), newHost(), path, damaged, files.Attributes{}) == nil {
		t.Error("damaged content was accepted")
	}
	wantText(t, path, "old")
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestReplacingKeepsOwnerModeAndExtendedAttributes(t *testing.T) {
	needRoot(t)
	path, w := filepath.Join(t.TempDir(), "tool"), newHost()
	must(t, os.WriteFile(path, nil, 0o644), os.Chown(path, stranger, stranger), os.Chmod(path, 0o750|fs.ModeSetuid))
	if err := unix.Setxattr(path, "user.origin", []byte("here"), 0); err != nil {
		t.Skipf("the file system has no extended attributes: %v", err)
	}
	must(t, files.Write(t.Context(), w, path, files.Text("new"), files.Attributes{}))
	info, statErr := files.Stat(w.Reader, path)
	origin, err := files.Extended(w.Reader, path, "user.origin")
	must(t, statErr, err)
	if files.Octal(info.Mode) != "4750" || info.UID != stranger || info.GID != stranger || string(origin) != "here" {
		t.Errorf("the new file is %+v, with origin %q", info, origin)
	}
}

func TestAUsersLinkLeadsOnlyToThatUsersFiles(t *testing.T) {
	needRoot(t)
	top, w := t.TempDir(), newHost()
	at := func(name string) string { return filepath.Join(top, name) }
	must(t, os.Chmod(top, 0o755), os.Mkdir(at("etc"), 0o755), os.WriteFile(at("etc/conf"), []byte("root's"), 0o600), os.MkdirAll(at("home/own"), 0o755),
		os.Symlink("../etc", at("home/out")), os.Symlink("../etc/conf", at("home/conf")), os.Symlink("own", at("home/in")), os.Symlink("etc", at("given")))
	for _, name := range []string{"home", "home/own", "home/out", "home/conf", "home/in", "given"} {
		must(t, os.Lchown(at(name), stranger, stranger))
	}
	for name, change := range map[string]files.Change{
		"write":  files.Put(at("home/out/conf"), files.Text("x"), files.Attributes{}),
		"chown":  files.Set(at("home/out/conf"), files.Attributes{UID: new(stranger)}),
		"remove": files.Remove(at("home/out/conf")),
		"mkdir":  files.MkdirAll(at("home/out/a/b"), files.Attributes{}),
		"rename": files.Rename(at("home/out/conf"), at("home/taken")),
	} {
		if err := change.Apply(t.Context(), w); err == nil || !strings.Contains(err.Error(), "refusing to follow") {
			t.Errorf("%s through the user's link: %v", name, err)
		}
	}
	if _, err := files.Resolve(w.Reader, at("home/conf")); err == nil {
		t.Error("the user's link to root's file was resolved")
	}
	must(t, files.Sequence(
		files.Put(at("home/in/f"), files.Text("a"), files.Attributes{}), files.Put(at("given/f"), files.Text("b"), files.Attributes{}),
		files.Set(at("home/conf"), files.Attributes{Mode: new(fs.FileMode(0o666))}), files.Remove(at("home")),
	).Apply(t.Context(), w))
	wantText(t, at("etc/conf"), "root's")
	if info, _ := files.Stat(w.Reader, at("etc/conf")); info.Mode != 0o600 {
		t.Errorf("root's file has mode %v", info.Mode)
	}
}

func TestAFileSwappedForALinkAfterItWasLookedAtIsNotRead(t *testing.T) {
	path, private, h := filepath.Join(t.TempDir(), "f"), filepath.Join(t.TempDir(), "private"), newHost().Reader
	must(t, os.WriteFile(path, nil, 0o644), os.WriteFile(private, []byte("secret"), 0o600))
	content, _, err := files.Open(h, path)
	must(t, err, os.Remove(path), os.Symlink(private, path))
	if data, err := content.Read(t.Context()); err == nil {
		t.Errorf("read %q", data)
	}
}

func describe(t *rapid.T, h host.Reader, top string) map[string]string {
	found := map[string]string{}
	must(t, files.Walk(h, top, func(path string, info files.Info) error {
		data, _ := files.Read(h, path) // Through links too; a folder has none.
		if info.IsLink() {
			info.Mode = fs.ModeSymlink
		}
		found[path[len(top):]] = fmt.Sprintf("%v %q", info.Mode, data)
		return nil
	}))
	return found
}

func TestTheForecastAgreesWithTheRealChanges(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		done, foreseen := t.TempDir(), t.TempDir()
		w, dry := newHost(), newHost()
		names := rapid.SampledFrom([]string{"a", "b", "c", "a/a", "a/b", "b/a", "a/a/c"})
		onDisk := rapid.IntRange(0, 8).Draw(r, "onDisk")
		for i := range 12 {
			name, other, kind := names.Draw(r, "name"), names.Draw(r, "other"), rapid.IntRange(0, 5).Draw(r, "kind")
			a := files.Attributes{Mode: new(0o700 | fs.FileMode(i))}
			in := func(top string) files.Change {
				path := filepath.Join(top, name)
				return []files.Change{
					files.Put(path, files.Text(other), a), files.Mkdir(path, a), files.Remove(path),
					files.Symlink(path, other, a), files.Set(path, a), files.Rename(path, filepath.Join(top, other)),
				}[kind]
			}
			switch {
			case in(done).Apply(t.Context(), w) != nil:
			case i < onDisk:
				must(r, in(foreseen).Apply(t.Context(), w))
			default:
				in(foreseen).Foresee(dry.Reader)
			}
		}
		if diff := cmp.Diff(describe(r, w.Reader, done), describe(r, dry.Reader, foreseen)); diff != "" {
			r.Fatalf("-done +foreseen:\n%s", diff)
		}
	})
}
