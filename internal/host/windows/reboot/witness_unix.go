//go:build unix

package reboot

import "github.com/natron-cm/natron/internal/host/windows/win32"

// Witness notes, until the next boot, that something has asked for a restart.
func Witness() error { return win32.ErrNotWindows }
