package saltyaml

import (
	"errors"

	"github.com/natron-cm/natron/internal/value"
)

// Encrypted is the text after an !encrypted tag. Package render opens it.
type Encrypted string

// TypeName implements value.Object.
func (Encrypted) TypeName() string { return "encrypted value" }

// Repr implements value.Object.
func (e Encrypted) Repr() string { return "!encrypted " + value.Repr(string(e)) }

const secretTag = "!secret"

// applySecretTag handles Natron's own tags. A !secret scalar is always text, so 0123 stays 0123.
func applySecretTag(tag string, v value.Value) (_ value.Value, handled bool, err error) {
	switch tag {
	case secretTag:
		value.Walk(v, func(_, leaf value.Value, origin *value.Origin) value.Value {
			if origin != nil {
				origin.Secret = true
			}
			return leaf
		})
		return v, true, nil
	case "!encrypted":
		if sealed, ok := v.(string); ok {
			return Encrypted(sealed), true, nil
		}
		return nil, true, errors.New("!encrypted takes the text that `natron secret encrypt` prints")
	case "!deferred":
		if items, _ := value.Sequence(v); len(items) > 0 {
			if function, ok := items[0].(string); ok {
				return &value.Deferred{Function: function, Args: items[1:]}, true, nil
			}
		}
		return nil, true, errors.New("!deferred takes a list of a function and its arguments, such as [vault.read_secret, secret/db, password]")
	}
	return nil, false, nil
}
