//go:build !linux

package files

import (
	"errors"
	"io"
	"os"
)

func flushing(file *os.File) io.Writer { return file }

func getExtended(_, _ string) ([]byte, error) { return nil, errors.ErrUnsupported }

func setExtended(*os.File, string, []byte) error { return errors.ErrUnsupported }
