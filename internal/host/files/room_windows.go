package files

import (
	"strings"

	"golang.org/x/sys/windows"
)

func freeBytes(folder string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(strings.TrimSuffix(folder, `\`) + `\`) // A UNC name must end so.
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
