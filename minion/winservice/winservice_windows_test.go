package winservice

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows/svc"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/test/windows/wintest"
)

// TestMain lets the test binary be the service. That runs the commands in the file "specs" of a
// folder, and marks its progress there.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	mark := func(name, text string) error {
		path := filepath.Join(os.Args[2], name)
		return errors.Join(os.WriteFile(path+"~", []byte(text), 0o644), os.Rename(path+"~", path))
	}
	_ = Run(context.Background(), func(ctx context.Context, events io.Writer) error {
		slog.New(slog.NewTextHandler(events, nil)).Warn("привет")
		if os.Remove(filepath.Join(os.Args[2], "fail")) == nil {
			return errors.New("as asked")
		}
		var specs []command.Spec
		data, _ := os.ReadFile(filepath.Join(os.Args[2], "specs"))
		_ = json.Unmarshal(data, &specs)
		var said strings.Builder
		for _, spec := range specs {
			result, err := command.System{}.Run(ctx, spec)
			fmt.Fprintln(&said, strings.TrimSpace(result.Stdout+result.Stderr), result.Code, err != nil)
		}
		err := mark("started", said.String())
		<-ctx.Done()
		time.Sleep(1500 * time.Millisecond) // Past a checkpoint.
		return errors.Join(err, mark("drained", ""))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, folder, name string) string {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(poll) {
		if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			return string(data)
		}
	}
	t.Fatalf("the service never marked %q", name)
	return ""
}

func install(t *testing.T, folder string) {
	t.Cleanup(func() { must(t, Remove(context.WithoutCancel(t.Context()))) })
	_, err := Install(t.Context(), []string{"serve", folder}, true)
	must(t, err)
}

func TestTheServiceIsInstalledUpgradedStoppedCleanlyAndRemoved(t *testing.T) {
	wintest.Throwaway(t)
	first, second := t.TempDir(), filepath.Join(t.TempDir(), "вторая папка")
	must(t, os.Mkdir(second, 0o755))
	install(t, first)
	await(t, first, "started")
	program, err := Install(t.Context(), []string{"serve", second}, false)
	if must(t, err); !strings.HasPrefix(program, os.Getenv("ProgramFiles")) {
		t.Errorf("it runs from %s", program)
	}
	await(t, first, "drained")
	await(t, second, "started")
	must(t, Remove(t.Context()))
	_, err = os.Stat(filepath.Join(second, "drained"))
	must(t, err)
}

func TestAFailureIsReportedSoThatWindowsRestartsTheService(t *testing.T) {
	changes := make(chan svc.Status, 1)
	if own, code := (handler{run: func() error { return io.EOF }}).Execute(nil, nil, changes); !own || code == 0 {
		t.Errorf("the exit code is %d", code)
	}
	wintest.SkipUnderWine(t, "it has no recovery actions, and keeps no event log")
	wintest.Throwaway(t)
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "fail"), nil, 0o644))
	install(t, folder)
	await(t, folder, "started")
	result, err := command.System{}.Run(t.Context(), command.Spec{Argv: []string{"wevtutil", "qe", "Application", "/uni:true", "/q:*[System[Provider[@Name='" + Name + "']]]"}})
	if must(t, err); !strings.Contains(result.Stdout, "привет") || !strings.Contains(result.Stdout, "as asked") {
		t.Errorf("the event log has %s", result.Stdout)
	}
}

func TestTheServiceRunsCommandsAsOtherAccounts(t *testing.T) {
	wintest.SkipUnderWine(t, "it has one account, and logs no one on")
	wintest.Throwaway(t)
	const user = "натрон"
	folder, password := t.TempDir(), "aA1!"+rand.Text()[:10]
	must(t, exec.Command("net", "user", user, password, "/add").Run())
	t.Cleanup(func() { _ = exec.Command("net", "user", user, "/delete").Run() })
	name := command.Shell("", "echo %USERNAME%")
	sid := []string{"powershell", "-NoProfile", "[Security.Principal.WindowsIdentity]::GetCurrent().User.Value"}
	specs, err := json.Marshal([]command.Spec{
		{Argv: name, RunAs: user, Password: password}, {Argv: name, RunAs: `.\` + user}, {Argv: name, RunAs: user, Password: "wrong"},
		{Argv: sid, RunAs: "Network Service"}, {Argv: sid, RunAs: "SYSTEM"},
	})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, "specs"), specs, 0o644))
	install(t, folder)
	if got, want := await(t, folder, "started"), user+" 0 false\n"+user+" 0 false\n 0 true\nS-1-5-20 0 false\nS-1-5-18 0 false\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

type recorded []string

func (r *recorded) add(kind, text string) error {
	*r = append(*r, fmt.Sprint(kind, len(text) <= maxEvent))
	return nil
}
func (r *recorded) Info(_ uint32, text string) error    { return r.add("I", text) }
func (r *recorded) Warning(_ uint32, text string) error { return r.add("W", text) }
func (r *recorded) Error(_ uint32, text string) error   { return r.add("E", text) }

func TestARecordBecomesAnEventOfItsOwnLevel(t *testing.T) {
	var got recorded
	log := slog.New(slog.NewMultiHandler(slog.NewTextHandler(events{&got}, nil), slog.NewJSONHandler(events{&got}, nil)))
	log.Info("level=ERROR")
	log.Warn("a")
	log.Error(strings.Repeat("я", maxEvent))
	if fmt.Sprint(got) != "[Itrue Itrue Wtrue Wtrue Etrue Etrue]" {
		t.Errorf("got %v", got)
	}
}
