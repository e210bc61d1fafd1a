package doctor

import "runtime"

// StartCommand is how the role's service is started on this system.
func (r *Report) StartCommand() string {
	switch runtime.GOOS {
	case "windows":
		return "sc.exe start natron-" + r.Role
	case "freebsd":
		return "service natron_" + r.Role + " onestart"
	}
	return "systemctl enable --now natron-" + r.Role
}

// ClockCommand is how this system is made to take its time from the network.
func ClockCommand() string {
	switch runtime.GOOS {
	case "windows":
		return "w32tm /resync"
	case "freebsd":
		return "sysrc ntpd_enable=YES ntpd_sync_on_start=YES && service ntpd restart"
	}
	return "timedatectl set-ntp true"
}
