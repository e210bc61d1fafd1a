package classify

import (
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func FuzzClassifierAnswer(f *testing.F) {
	for _, seed := range []string{"environment: prod\nclasses: [a, 'b::c']\nparameters: {mode: 0644}\n", "---\nclasses: {a: {x: 1}, b: }\n", "parameters: {a: [!encrypted x]}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := parseAnswer(text)
		if err != nil {
			return
		}
		value.Walk(a.parameters, func(key, v value.Value, _ *value.Origin) value.Value {
			if _, sealed := v.(saltyaml.Encrypted); sealed {
				t.Errorf("%v would be decrypted", key)
			}
			return v
		})
	})
}
