// Package reboot owns Windows' signs that a restart is pending, and the calls that shut it down.
package reboot

// The signs, under Salt's names.
const (
	ComponentServicing = "Pending Component Servicing"
	ComputerRename     = "Pending Computer Rename"
	DVDReboot          = "Pending DVD Reboot"
	FileRename         = "Pending File Rename"
	JoinDomain         = "Pending Join Domain"
	ServerManager      = "Pending ServerManager"
	Update             = "Pending Update"
	WindowsUpdate      = "Pending Windows Update"
	Witnessed          = "Reboot Required Witnessed"
	UpdateExe          = "Volatile Update Exe"
)
