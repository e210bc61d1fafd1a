//go:build linux

package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const scratchVariable = "NATRON_BENCH_SCRATCH"

// Isolated runs this program again in new network, mount and process namespaces, and there calls work.
// So a suite reaches no other host, its mounts are its own, and no process that it starts outlives it.
func Isolated(work func(scratch string) error) error {
	if scratch := os.Getenv(scratchVariable); scratch != "" && os.Getpid() == 1 {
		if err := furnish(); err != nil {
			return fmt.Errorf("setting up the namespaces: %w", err)
		}
		return work(scratch)
	}
	scratch, err := os.MkdirTemp("", "nb") // Short, as Salt puts sockets under it.
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), scratchVariable+"="+scratch, "AWS_EC2_METADATA_DISABLED=true")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, Namespaces()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make namespaces, which takes root or unprivileged user namespaces: %w", err)
	}
	if cmd.Wait() != nil {
		return errors.New("not everything was measured")
	}
	return nil
}

// Namespaces is how Isolated starts a process.
func Namespaces() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if os.Geteuid() != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}

// furnish ties this process to its parent, makes the mounts private, mounts /proc and brings loopback up.
func furnish() error {
	syscall.Umask(0o022)
	if err := errors.Join(unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// InMemory mounts a tmpfs on a new scratch folder, until unmount is called.
func (b *Bench) InMemory(folder string) (unmount func(), err error) {
	path := b.Path(folder)
	err = errors.Join(os.MkdirAll(path, 0o755), unix.Mount("tmpfs", path, "tmpfs", 0, "mode=0755"))
	return func() { _ = unix.Unmount(path, unix.MNT_DETACH) }, err
}
