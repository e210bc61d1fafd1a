package files

import (
	"errors"
	"os"
)

// Append adds a record to one of Natron's own logs, which only its owner can read.
func Append(path string, record []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(record)
	return errors.Join(err, file.Close())
}
