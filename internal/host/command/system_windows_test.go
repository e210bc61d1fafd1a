package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

const actVariable = "NATRON_TEST_ACT"

// TestMain lets the test binary be the programs that the tests run.
func TestMain(m *testing.M) {
	switch os.Getenv(actVariable) {
	case "":
		os.Exit(m.Run())
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s %s%s", os.Args[1:], input, os.Getenv("GIVEN"), os.Getenv("GONE"))
	case "hold":
		for holds(os.Args[1]) {
		}
	case "daemonize": // Its child outlives it, and keeps its output open.
		child := exec.Command(os.Args[0], os.Args[1])
		child.Env, child.Stdout = append(os.Environ(), actVariable+"=hold"), os.Stdout
		if child.Start() != nil {
			os.Exit(1)
		}
		fmt.Println(child.Process.Pid)
		for holds(os.Args[2]) {
		}
		fmt.Print("last")
	}
}

func holds(path string) bool {
	time.Sleep(10 * time.Millisecond)
	_, err := os.Stat(path)
	return err == nil
}

func acting(t *testing.T, act string, arguments ...string) Spec {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Argv: append([]string{self}, arguments...), Env: []string{actVariable + "=" + act}}
}

func TestArgumentsInputAndVariablesReachTheProgram(t *testing.T) {
	t.Setenv("GONE", "here")
	spec := acting(t, "echo", `a "b\`, "", "я")
	spec.RawArgs, spec.Stdin, spec.Unset, spec.Env = `K="x y"`, strings.NewReader("in"), []string{"gone"}, append(spec.Env, "given=日本")
	if result, err := (System{}).Run(t.Context(), spec); err != nil || result.Stdout != `["a \"b\\" "" "я" "K=x y"] in 日本` {
		t.Errorf("got %+v, %v", result, err)
	}
	spec.Argv, spec.Stdin = Shell("", `"`+spec.Argv[0]+`" "a & b"`), strings.NewReader("in")
	if result, err := (System{}).Run(t.Context(), spec); err != nil || result.Stdout != `["a & b"] in 日本` {
		t.Errorf("through cmd.exe: got %+v, %v", result, err)
	}
}

// watcher calls first with the pid of the daemon, as soon as that is printed.
type watcher struct {
	text  string
	first func(daemon windows.Handle)
}

func (w *watcher) Write(data []byte) (int, error) {
	if w.text == "" {
		pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
		daemon, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
		if err != nil {
			return 0, err
		}
		w.first(daemon)
	}
	w.text += string(data)
	return len(data), nil
}

func TestATimeoutKillsTheChildrenToo(t *testing.T) {
	var child windows.Handle
	spec := acting(t, "daemonize", t.TempDir(), t.TempDir())
	spec.Timeout, spec.Stdout = 6*time.Second, &watcher{first: func(daemon windows.Handle) { child = daemon }}
	result, err := System{}.Run(t.Context(), spec)
	if event, waitErr := windows.WaitForSingleObject(child, 30_000); err != nil || !result.TimedOut || event != windows.WAIT_OBJECT_0 {
		t.Errorf("got %+v, %v; waiting for the child gave %d, %v", result, err, event, waitErr)
	}
}

func TestOutputThatIsReadLateIsKeptAndADaemonIsLeftRunning(t *testing.T) {
	var child windows.Handle
	held, gate := t.TempDir(), t.TempDir()
	out := &watcher{first: func(daemon windows.Handle) {
		child, _ = daemon, os.Remove(gate)
		time.Sleep(2 * outputGrace)
	}}
	spec := acting(t, "daemonize", held, gate)
	spec.Stdout = out
	if _, err := (System{}).Run(t.Context(), spec); err != nil || !strings.HasSuffix(out.text, "\nlast") {
		t.Errorf("got %q, %v", out.text, err)
	}
	if event, _ := windows.WaitForSingleObject(child, 0); event != uint32(windows.WAIT_TIMEOUT) {
		t.Error("the daemon was killed")
	}
}

func TestABatchFileAsTheProgramObeysNoArgument(t *testing.T) {
	batch := filepath.Join(t.TempDir(), "a b.cmd")
	if err := os.WriteFile(batch, []byte("@echo %1\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if result, err := (System{}).Run(t.Context(), Spec{Argv: []string{batch, "x&exit/b9"}}); err != nil || result.Stdout != "\"x&exit/b9\"\r\n" || result.Code != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := (System{}).Run(t.Context(), Spec{Argv: []string{batch, "a\nb"}}); err == nil {
		t.Error("a line break was passed on")
	}
}

func TestOutputIsDecodedLineByLine(t *testing.T) {
	oem := fromCodePage("\x8f", 1)
	for raw, want := range map[string]string{"я\n\x8f": "я\n" + oem, "\xff\xfeO\x04": "я", "\ufeffя": "я", "": ""} {
		if got := decode(raw, Spec{}); got != want || oem == "\x8f" {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
	if got := decode("\x93\xfa", Spec{CodePage: 932}); got != "日" {
		t.Errorf("got %q", got)
	}
}
