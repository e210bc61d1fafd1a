//go:build unix

package reboot

import "github.com/natron-cm/natron/internal/host/windows/win32"

// Witness notes, until the next boot, that something has asked for a restart.
func Witness() error { return win32.ErrNotWindows }

// Signs fails.
func Signs() (map[string]bool, error) { return nil, win32.ErrNotWindows }

// PendingName fails.
func PendingName() (string, error) { return "", win32.ErrNotWindows }

// Rename fails.
func Rename(string) error { return win32.ErrNotWindows }

// Abort fails.
func Abort() error { return win32.ErrNotWindows }
