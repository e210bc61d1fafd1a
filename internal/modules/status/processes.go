package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

type process struct {
	pid, uid      int
	name, command string
}

// processes lists them by id. On Linux it needs no ps, which small images lack.
func processes(ctx context.Context, s *call.Scope) (all []process, err error) {
	if onWindows {
		return windowsProcessesOf("")
	}
	if runtime.GOOS == "linux" {
		all, err = fromProc()
	} else {
		var text string
		text, err = s.Host.Output(ctx, command.Tool("ps", "-axww", "-o", "pid=", "-o", "ruid=", "-o", "ucomm=", "-o", "args="))
		for line := range strings.Lines(text) {
			if fields := strings.Fields(line); len(fields) > 2 {
				all = append(all, process{number(fields[0]), number(fields[1]), fields[2], strings.Join(fields[3:], " ")})
			}
		}
	}
	slices.SortFunc(all, func(a, b process) int { return a.pid - b.pid })
	return all, err
}

// processesOf gives everyone's for "".
func processesOf(ctx context.Context, s *call.Scope, name string) ([]process, error) {
	if onWindows {
		return windowsProcessesOf(name)
	} else if name == "" {
		return processes(ctx, s)
	}
	user, err := accounts.RequireUser(ctx, s.Host, name)
	if err != nil {
		return nil, err
	}
	all, err := processes(ctx, s)
	return slices.DeleteFunc(all, func(p process) bool { return p.uid != user.UID }), err
}

func fromProc() (all []process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if !isNumber(entry.Name()) {
			continue
		}
		status, err := os.ReadFile("/proc/" + entry.Name() + "/status")
		if err != nil {
			continue // It has ended.
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(string(status), "Name:\t"), "\n")
		_, ids, _ := strings.Cut(string(status), "\nUid:\t")
		uid, _, _ := strings.Cut(ids, "\t")
		line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		// The kernel cuts a name at 15 bytes.
		if program, _, _ := strings.Cut(string(line), "\x00"); len(name) == 15 && strings.HasPrefix(path.Base(program), name) {
			name = path.Base(program)
		}
		all = append(all, process{number(entry.Name()), number(uid), name, strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))})
	}
	return all, err
}

// Processes returns each process's user and command line, by id.
type Processes struct{}

func (Processes) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return windowsProcesses()
	}
	all, err := processes(ctx, s)
	byID := value.NewMap(len(all))
	for _, p := range all {
		name := strconv.Itoa(p.uid)
		if user, found, _ := accounts.UserByID(ctx, s.Host, p.uid); found {
			name = user.Name
		}
		byID.Set(strconv.Itoa(p.pid), value.MapOf("user", name, "cmd", cmp.Or(p.command, "["+p.name+"]")))
	}
	return byID, err
}

// PIDList returns the id of every process.
type PIDList struct{}

func (PIDList) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all, err := processes(ctx, s)
	ids := value.NewList()
	for _, p := range all {
		ids.Append(p.pid)
	}
	return ids, err
}

// PID returns the ids of the processes whose command line a regular expression is found in, one to a line.
type PID struct {
	Pattern string `arg:"sig,required"` // The regular expression.
}

func (f PID) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	ids, err := Pgrep{Pattern: f.Pattern, Full: true, IsRegexp: true}.find(ctx, s)
	lines := make([]string, len(ids))
	for i, id := range ids {
		lines[i] = strconv.Itoa(id)
	}
	return strings.Join(lines, "\n"), err
}

// Pgrep returns the ids of the other processes whose name holds a text, or None.
type Pgrep struct {
	Pattern  string `arg:"pattern,required"` // The text.
	User     string `arg:"user"`             // Only this user's processes.
	Full     bool   `arg:"full"`             // Search the whole command line.
	IsRegexp bool   `arg:"pattern_is_regex"` // Take the text as a regular expression.
}

func (f Pgrep) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	ids, err := f.find(ctx, s)
	if len(ids) == 0 {
		return nil, err
	}
	return value.ListOf(ids), err
}

func (f Pgrep) find(ctx context.Context, s *call.Scope) (ids []int, err error) {
	if !f.IsRegexp {
		f.Pattern = pyre.Escape(f.Pattern)
	}
	pattern, err := pyre.Compile(f.Pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := processesOf(ctx, s, f.User)
	for _, p := range all {
		if f.Full {
			p.name = p.command
		}
		found, err := pattern.Search(p.name)
		if err != nil {
			return nil, err
		}
		if found != nil && p.pid != os.Getpid() {
			ids = append(ids, p.pid)
		}
	}
	return ids, err
}

// Pkill signals the other processes whose name holds a text. It returns their ids under killed, or None.
type Pkill struct {
	Pattern string `arg:"pattern,required"`    // The text.
	User    string `arg:"user"`                // Only this user's processes.
	Signal  int    `arg:"signal" default:"15"` // The signal's number.
	Full    bool   `arg:"full"`                // Search the whole command line.
}

func (f Pkill) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	if f.Pattern == "" {
		return nil, errors.New("an empty pattern would match every process")
	}
	ids, err := Pgrep{Pattern: f.Pattern, User: f.User, Full: f.Full}.find(ctx, s)
	killed := value.NewList()
	for _, id := range ids {
		sent, failure := signal(id, f.Signal)
		if err = errors.Join(err, failure); sent {
			killed.Append(id)
		}
	}
	if killed.Len() == 0 {
		return nil, err
	}
	return value.MapOf("killed", killed), err
}

// KillPID signals one process, and says whether it was there.
type KillPID struct {
	PID    int `arg:"pid,required"`        // The process's id.
	Signal int `arg:"signal" default:"15"` // The signal's number.
}

func (f KillPID) Run(context.Context, *call.Scope, host.Writer) (value.Value, error) {
	return signal(f.PID, f.Signal)
}

func signal(pid, number int) (sent bool, err error) {
	if pid <= 0 { // To the kernel these mean whole groups of processes.
		return false, fmt.Errorf("%d is not the id of a process", pid)
	}
	if onWindows && number == int(syscall.SIGTERM) {
		number = int(syscall.SIGKILL) // A process there cannot be asked.
	}
	p, err := os.FindProcess(pid)
	const noSuchProcess = syscall.Errno(87) // ERROR_INVALID_PARAMETER
	if onWindows && errors.Is(err, noSuchProcess) {
		return false, nil
	}
	if err == nil {
		defer func() { _ = p.Release() }()
		err = p.Signal(syscall.Signal(number))
	}
	if errors.Is(err, os.ErrProcessDone) {
		return false, nil
	}
	return err == nil, err
}
