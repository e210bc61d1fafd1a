package config

import (
	"sync"

	"golang.org/x/sys/windows"
)

// programData asks Windows and not the environment, so that the service and a prompt agree on where the keys are.
var programData = sync.OnceValue(func() string {
	folder, _ := windows.KnownFolderPath(windows.FOLDERID_ProgramData, windows.KF_FLAG_DONT_VERIFY) // The caller has a default.
	return folder
})
