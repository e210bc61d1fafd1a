// Package serialize writes and reads values in the formats of Salt's serializers.
package serialize

import (
	"errors"

	"github.com/natron-cm/natron/internal/value"
)

// Dump writes v in a format, with that serializer's options.
func Dump(format string, v value.Value, options *value.Map) (string, error) {
	return "", errors.ErrUnsupported
}

// Load reads text in a format, with that deserializer's options.
func Load(format, text string, options *value.Map) (value.Value, error) {
	return nil, errors.ErrUnsupported
}
