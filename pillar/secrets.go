package pillar

import (
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// markedIn lists the secret values of a file that has just been read.
func markedIn(data value.Value) (marked []value.Value) {
	value.Walk(data, func(_, v value.Value, origin *value.Origin) value.Value {
		if origin != nil && origin.Secret {
			marked = append(marked, v)
		}
		return v
	})
	return marked
}

// keepMarks marks every value that holds one of the secrets. A mark lies in a value's origin,
// which joining lists and Hiera's lookups leave behind.
func keepMarks(data *value.Map, marked []value.Value) {
	if len(marked) == 0 {
		return
	}
	secrets := &secret.Set{}
	for _, v := range marked {
		secrets.Add(v, secret.Marked)
	}
	mark(data, nil, secrets, 0)
}

// mark returns the origin that v should have. It changes no origin, as the cache shares them.
func mark(v value.Value, origin *value.Origin, secrets *secret.Set, depth int) *value.Origin {
	if depth > value.MaxDepth {
		return origin
	}
	switch v := v.(type) {
	case *value.Map:
		for i, e := range v.Entries() {
			v.Entries()[i].Origin = mark(e.Value, e.Origin, secrets, depth+1)
		}
	case *value.List:
		origins := make([]*value.Origin, v.Len())
		for i, item := range v.Items {
			origins[i] = mark(item, v.Origin(i), secrets, depth+1)
		}
		v.Origins = origins
	default:
		if secrets.InValue(v) >= secret.Marked {
			var marked value.Origin
			if origin != nil {
				marked = *origin
			}
			marked.Secret = true
			return &marked
		}
	}
	return origin
}
