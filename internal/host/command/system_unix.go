//go:build unix

package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Shell returns the arguments that run a command line in a shell; "" means /bin/sh.
func Shell(shell, line string) []string { return []string{cmp.Or(shell, "/bin/sh"), "-c", line} }

// withSystemPath adds the folders of system tools, which a service's or cron's PATH may lack.
func withSystemPath(search string) string {
	folders := filepath.SplitList(search)
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"} {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, ":")
}

// launch is who a program runs as.
type launch struct {
	credential *syscall.Credential
	env        []string
}

func launchOf(spec Spec) (*launch, error) {
	who := &launch{}
	if spec.RunAs != "" && spec.Password != "" {
		return who, errors.New("a password for runas is only for Windows")
	}
	if spec.RunAs == "" && spec.Group == "" {
		return who, nil
	}
	credential := syscall.Credential{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid()), NoSetGroups: spec.RunAs == ""}
	if spec.RunAs != "" {
		account, err := user.Lookup(spec.RunAs)
		if err != nil {
			return who, missingAccount("user " + spec.RunAs)
		}
		groups, err := account.GroupIds()
		if err != nil {
			return who, fmt.Errorf("groups of user %q: %w", spec.RunAs, err)
		}
		ids, err := numericIDs(append([]string{account.Uid, account.Gid}, groups...)...)
		if err != nil {
			return who, err
		}
		credential.Uid, credential.Gid, credential.Groups = ids[0], ids[1], ids[2:]
		who.env = []string{"HOME=" + account.HomeDir, "USER=" + account.Username, "LOGNAME=" + account.Username}
	}
	if spec.Group != "" {
		group, err := user.LookupGroup(spec.Group)
		if err != nil {
			return who, missingAccount("group " + spec.Group)
		}
		ids, err := numericIDs(group.Gid)
		if err != nil {
			return who, err
		}
		credential.Gid = ids[0]
	}
	if credential.Uid != uint32(os.Geteuid()) || credential.Gid != uint32(os.Getegid()) {
		who.credential = &credential
	}
	return who, nil
}

func numericIDs(texts ...string) ([]uint32, error) {
	ids := make([]uint32, len(texts))
	for i, text := range texts {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, err
		}
		ids[i] = uint32(id)
	}
	return ids, nil
}

func (*launch) environ() []string         { return os.Environ() }
func (*launch) start(cmd *exec.Cmd) error { return cmd.Start() }
func (*launch) close()                    {}

func sameVariable(a, b string) bool { return a == b }

func (who *launch) configure(cmd *exec.Cmd, spec Spec) error {
	// A session of its own: no prompt can reach a terminal, and the group can be killed whole.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: who.credential}
	cmd.Cancel = func() error { return killTree(cmd.Process.Pid) }
	if who.credential != nil && cmd.Dir == "" {
		cmd.Dir = "/" // Ours may be closed to that user.
	}
	if spec.Umask != nil {
		// The umask belongs to the whole process, and other jobs are running in ours.
		script := fmt.Sprintf(`umask %03o && exec "$0" "$@"`, *spec.Umask)
		cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", script, cmd.Path}, cmd.Args[1:])
	}
	return nil
}

// exitCode is negative for a signal, as Python's is.
func exitCode(state *os.ProcessState) int {
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return -int(status.Signal())
		}
	}
	return state.ExitCode()
}

// missingAccount counts as fs.ErrNotExist, without speaking of a file.
type missingAccount string

func (e missingAccount) Error() string {
	return "cannot run as " + string(e) + ", which does not exist"
}
func (missingAccount) Unwrap() error { return fs.ErrNotExist }
