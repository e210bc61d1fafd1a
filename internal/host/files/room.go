package files

import "fmt"

// RequireRoom fails unless this process can write that many more bytes on a folder's disk.
func RequireRoom(folder string, bytes uint64) error {
	free, err := freeBytes(folder)
	if err == nil && free < bytes {
		return fmt.Errorf("the disk of %s is full: %d KiB are free, and %d MiB must be", folder, free>>10, bytes>>20)
	}
	return err
}
