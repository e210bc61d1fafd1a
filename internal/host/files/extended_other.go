//go:build !linux

package files

import (
	"errors"
	"os"
)

func getExtended(_, _ string) ([]byte, error) { return nil, errors.ErrUnsupported }

func setExtended(*os.File, string, []byte) error { return errors.ErrUnsupported }
