package registry

import (
	"sync"

	"github.com/natron-cm/natron/internal/value"
)

// generationBytes is of encoded values. The pool holds two generations.
const generationBytes = 256 << 10

// pool lets hosts share the grains in which they are alike, which are most. A value that
// one host alone has soon passes out of it. The zero pool is ready for concurrent use.
type pool struct {
	mu         sync.Mutex
	young, old map[string]value.Value // By encoding.
	bytes      int
}

// share replaces the keys and values of newly decoded grains with equal ones that other hosts have.
func (p *pool) share(grains *value.Map) *value.Map {
	p.mu.Lock()
	defer p.mu.Unlock()
	var encoded []byte
	common := func(v value.Value) value.Value {
		var err error
		if encoded, err = value.AppendEncoded(encoded[:0], v); err != nil || len(encoded) > generationBytes/16 {
			return v
		}
		return p.intern(encoded, v)
	}
	shared := value.NewMap(grains.Len())
	shared.Ordered = grains.Ordered
	for _, e := range grains.Entries() {
		shared.Put(value.Entry{Key: common(e.Key), Value: common(e.Value), Origin: e.Origin})
	}
	return shared
}

func (p *pool) intern(encoded []byte, v value.Value) value.Value {
	if found, ok := p.young[string(encoded)]; ok {
		return found
	} else if found, ok = p.old[string(encoded)]; ok {
		v = found
	}
	if p.young == nil || p.bytes > generationBytes {
		p.young, p.old, p.bytes = map[string]value.Value{}, p.young, 0
	}
	p.young[string(encoded)], p.bytes = v, p.bytes+len(encoded)
	return v
}
