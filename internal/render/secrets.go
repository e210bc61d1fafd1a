package render

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/secret/seal"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// OpenSecrets finishes data that was read from text: it decrypts !encrypted values (and with gpg set,
// PGP messages), tells the scope of each secret, and marks every value that holds one, so that the
// mark outlives the scope, in a cache or on the way to a minion.
func OpenSecrets(ctx context.Context, s *call.Scope, text string, data value.Value, gpg bool) (value.Value, error) {
	if !gpg && s.Secrets.Highest() < secret.Marked && !strings.Contains(text, "!secret") && !strings.Contains(text, "!encrypted") {
		return data, nil
	}
	var problems diag.List
	open := func(function, sealed string, origin *value.Origin) value.Value {
		result, err := s.Invoke(ctx, call.Request{Function: function, Args: []value.Value{sealed}})
		problems.Add(origin.Pos(), err)
		return result.Value
	}
	whole := value.NewList(data)
	value.Walk(whole, func(_, v value.Value, origin *value.Origin) value.Value {
		switch v := v.(type) {
		case saltyaml.Encrypted:
			return open("secret.decrypt", string(v), origin)
		case string:
			if _, _, _, sealed := seal.CutGPG(v); sealed && gpg {
				return open("secret.decrypt_gpg", v, origin)
			}
		}
		s.Secrets.Learn(nil, v, origin)
		return v
	})
	value.Walk(whole, func(_, v value.Value, origin *value.Origin) value.Value {
		if origin != nil && s.Secrets.InValue(v) >= secret.Marked {
			origin.Secret = true
		}
		return v
	})
	return whole.Items[0], problems.Err()
}

// printSecretBytes keeps a binary secret's bytes: as they are in a file, and as a YAML scalar in an SLS.
// Other bytes print as in Python.
func (r *rendering) printSecretBytes(data value.Bytes) (string, bool) {
	if r.scope.Secrets.InValue(data) < secret.Marked {
		return "", false
	}
	if r.inPipeline {
		return "!!binary " + base64.StdEncoding.EncodeToString([]byte(data)), true
	}
	return string(data), true
}
