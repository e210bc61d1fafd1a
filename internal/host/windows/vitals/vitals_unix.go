//go:build unix

package vitals

import (
	"time"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Uptime works only on Windows, as does the rest of this package.
func Uptime() time.Duration { return 0 }

// ReadMemory fails.
func ReadMemory() (Memory, error) { return Memory{}, win32.ErrNotWindows }

// ProcessorTime fails.
func ProcessorTime() (busy, total int, err error) { return 0, 0, win32.ErrNotWindows }

// Drives fails.
func Drives() ([]string, error) { return nil, win32.ErrNotWindows }

// SpaceAt fails.
func SpaceAt(string) (Space, error) { return Space{}, win32.ErrNotWindows }

// Processes fails.
func Processes() ([]Process, error) { return nil, win32.ErrNotWindows }
