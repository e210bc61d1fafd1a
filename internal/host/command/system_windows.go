package command

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/logon"
)

// withSystemPath adds the folders of Windows' own programs.
func withSystemPath(search string) string {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return search
	}
	present := filepath.SplitList(search)
	for _, folder := range []string{system, filepath.Dir(system), system + `\WindowsPowerShell\v1.0`} {
		if !slices.ContainsFunc(present, func(each string) bool { return strings.EqualFold(filepath.Clean(each), folder) }) {
			search = strings.TrimSuffix(search, ";") + ";" + folder
		}
	}
	return strings.TrimPrefix(search, ";")
}

func pastBash(spec Spec) (Spec, bool) { return spec, false }

func sameVariable(a, b string) bool { return strings.EqualFold(a, b) }

// launch is what a program needs for as long as it runs: its user's session, and a job that holds all its processes.
type launch struct {
	session *logon.Session // Nil if it runs as we do.
	env     []string
	job     windows.Handle
}

func launchOf(spec Spec) (_ *launch, err error) {
	if spec.Group != "" || spec.Umask != nil {
		return nil, errors.New("a command on Windows has no group and no umask")
	}
	l := &launch{}
	if l.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	// Installers ask to leave their job, and cannot start their helpers if that is refused.
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	err = setLimits(l.job, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err == nil && spec.RunAs != "" {
		l.session, err = logon.Open(spec.RunAs, spec.Password)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

//go:uintptrescapes
func setLimits(job windows.Handle, limits uintptr, size uint32) error {
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, limits, size)
	return os.NewSyscallError("SetInformationJobObject", err)
}

// close leaves alone what is still running in the job, such as a daemon that the program started.
func (l *launch) close() {
	_ = windows.CloseHandle(l.job)
	if l.session != nil {
		l.session.Close()
	}
}

func (l *launch) environ() []string {
	if l.session != nil {
		return l.session.Environ
	}
	return os.Environ()
}

func (l *launch) configure(cmd *exec.Cmd, spec Spec) error {
	// A hidden console of its own: no prompt reaches ours, nor a change of code page, nor Ctrl+C.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED}
	cmd.Cancel = func() error {
		killed := cmd.Process.Kill() // First, as it may not be in the job yet.
		if err := windows.TerminateJobObject(l.job, 1); err != nil {
			return err
		}
		return killed
	}
	if l.session != nil {
		cmd.SysProcAttr.Token = syscall.Token(l.session.Token)
	}
	if cmd.Dir == "" && l.session != nil {
		cmd.Dir = lastValue(l.session.Environ, "USERPROFILE")
	}
	return setCommandLine(cmd, spec)
}

// start lets the program run only once it is in the job, so that no child of it can be missed.
func (l *launch) start(cmd *exec.Cmd) error {
	err := cmd.Start()
	if errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) {
		return logon.ErrNotSystem
	} else if err != nil {
		return err
	}
	var assigned error
	err = cmd.Process.WithHandle(func(process uintptr) { assigned = windows.AssignProcessToJobObject(l.job, windows.Handle(process)) })
	if err = errors.Join(err, assigned); err == nil {
		err = resume(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return fmt.Errorf("putting it in a job: %w", err)
	}
	return nil
}

// resume finds a new process's threads again, as package exec keeps no handle to the first.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			continue // A virus scanner's thread, perhaps, that has ended.
		}
		suspensions, err := windows.ResumeThread(thread)
		if _ = windows.CloseHandle(thread); err != nil || suspensions > 0 {
			return err
		}
	}
	return err
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
