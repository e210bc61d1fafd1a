package power

import (
	"encoding/hex"

	"golang.org/x/sys/unix"
)

const powerOffFlag = "-p"

func (system) BootID() (string, error) {
	id, err := unix.SysctlRaw("kern.boot_id")
	return hex.EncodeToString(id), err
}
