//go:build unix

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/natron-cm/natron/internal/config"
)

// Detach makes a command outlive the terminal that started it.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// takesEscapes reports whether a terminal obeys escape sequences.
func takesEscapes(uintptr) bool { return os.Getenv("TERM") != "dumb" }

// BecomeUser gives up root for the account in the user setting. It first makes those of
// Natron's folders that are missing, which that account could not.
func BecomeUser(cfg *config.Common) error {
	if cfg.User == "" {
		return nil
	}
	account, err := user.Lookup(cfg.User)
	if err != nil {
		return fmt.Errorf("setting \"user\": %w", err)
	}
	uid, _ := strconv.Atoi(account.Uid) // On Unix, os/user gives decimal numbers.
	gid, _ := strconv.Atoi(account.Gid)
	if uid == os.Geteuid() {
		return nil
	}
	if os.Geteuid() != 0 {
		return fmt.Errorf("the setting \"user\" is %s: run this as that user or as root", cfg.User)
	}
	for _, folder := range []string{cfg.CacheDir, cfg.PKIDir, cfg.SockDir, filepath.Dir(cfg.LogFile)} {
		if err := makeFolderFor(folder, uid, gid); err != nil {
			return err
		}
	}
	names, err := account.GroupIds()
	if err != nil {
		return err
	}
	groups := make([]int, len(names))
	for i, name := range names {
		groups[i], _ = strconv.Atoi(name)
	}
	return errors.Join(syscall.Setgroups(groups), syscall.Setgid(gid), syscall.Setuid(uid),
		os.Setenv("HOME", account.HomeDir), os.Setenv("USER", account.Username))
}

// makeFolderFor leaves alone a folder that is there, such as one that a starting daemon has just made.
func makeFolderFor(folder string, uid, gid int) error {
	if err := makeParent(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Lchown(folder, uid, gid)
}
