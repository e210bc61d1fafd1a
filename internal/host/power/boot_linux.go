package power

import "os"

const powerOffFlag = "-h"

func (system) BootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id), err
}
