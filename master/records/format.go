package records

import (
	"errors"
	"fmt"

	"github.com/natron-cm/natron/transport/wire"
)

// ErrNewer marks a record that must be left as it is, for the release that wrote it.
var ErrNewer = errors.New("from a newer Natron")

// CheckFormat fails with ErrNewer if a stored version is past the one that this release writes.
func CheckFormat(stored, current int) error {
	if stored > current {
		return fmt.Errorf("it has format %d, %w; this one reads format %d", stored, ErrNewer, current)
	}
	return nil
}

// Decode reads a CBOR record whose field 1 is its version. That is read first, as a newer record may have any shape.
func Decode[T any](data []byte, current int) (record T, err error) {
	header, err := wire.Unmarshal[struct {
		Version int `cbor:"1,keyasint"`
	}](data)
	if err == nil {
		err = CheckFormat(header.Version, current)
	}
	if err != nil {
		return record, err
	}
	return wire.Unmarshal[T](data)
}
