// Package rubyyaml reads the YAML that is written for Puppet and Facter. It differs from
// Salt's in one thing that matters: a number with a leading zero is octal.
package rubyyaml

import (
	"strconv"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Load reads one document; an empty one is nil.
func Load(file *diag.File) (value.Value, error) {
	v, err := saltyaml.Load(file.Text, file)
	if err != nil {
		return nil, err
	}
	return retype(v, nil), nil
}

func retype(v value.Value, origin *value.Origin) value.Value {
	switch v := v.(type) {
	case *value.Map:
		for i, e := range v.Entries() {
			v.Entries()[i].Value = retype(e.Value, e.Origin)
		}
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = retype(item, v.Origin(i))
		}
	case int:
		if origin != nil {
			if n, err := strconv.ParseInt(origin.Typed, 0, 0); err == nil {
				return int(n)
			}
		}
	}
	return v
}
