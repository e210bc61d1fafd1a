// Package wire owns the messages that masters, minions and operators exchange, and their encoding.
//
// A message is a CBOR map with numbered keys. A receiver skips the keys that it does not know, so
// a field may be added without a new protocol version. A number is never reused.
package wire

import (
	"fmt"
	"math"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/natron-cm/natron/internal/value"
)

// Raw is a message that travels as it is, such as a piece of a file.
type Raw []byte

// Empty is the message of a request or reply that has nothing to say.
type Empty struct{}

var decoding = sync.OnceValues(func() (cbor.DecMode, error) {
	// File names and command output need not be UTF-8. A message's size bounds its arrays.
	return cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
})

// Marshal encodes a message.
func Marshal[T any](message T) ([]byte, error) {
	if raw, ok := any(message).(Raw); ok {
		return raw, nil
	}
	return cbor.Marshal(message)
}

// Unmarshal decodes a message.
func Unmarshal[T any](body []byte) (message T, err error) {
	if raw, ok := any(&message).(*Raw); ok {
		*raw = body
		return message, nil
	}
	mode, err := decoding()
	if err != nil {
		return message, err
	}
	if err := mode.Unmarshal(body, &message); err != nil {
		return message, fmt.Errorf("malformed message: %w", err)
	}
	return message, nil
}

// Data is an encoded value.Value. The master passes results on in this form, unread.
type Data []byte

// Pack encodes a value.
func Pack(v value.Value) (Data, error) { return value.Encode(v) }

// Value decodes the data. No data is None.
func (d Data) Value() (value.Value, error) {
	if len(d) == 0 {
		return nil, nil
	}
	return value.Decode(d)
}

// Map decodes data that must be a dict. None is an empty one.
func (d Data) Map() (*value.Map, error) {
	v, err := d.Value()
	if v == nil || err != nil {
		return value.NewMap(0), err
	}
	m, ok := v.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("malformed message: a %s in place of a dict", value.TypeName(v))
	}
	return m, nil
}
