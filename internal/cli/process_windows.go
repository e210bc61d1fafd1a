package cli

import (
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/config"
)

// Detach makes a command outlive the console that started it.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// takesEscapes asks a console to obey escape sequences, and reports whether it will.
func takesEscapes(fd uintptr) bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(fd), &mode) == nil &&
		windows.SetConsoleMode(windows.Handle(fd), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// BecomeUser refuses the user setting: a Windows process cannot change its account.
func BecomeUser(cfg *config.Common) error {
	if cfg.User != "" {
		return errors.New(`the setting "user" does not work on Windows: set the service's account`)
	}
	return nil
}
