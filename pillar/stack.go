package pillar

import (
	"cmp"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// stack merges layers without changing any of them: they may be in the cache, or shared by a YAML alias.
type stack struct {
	options value.MergeOptions
	data    *value.Map
	owned   map[*value.Map]bool
	err     error
}

// Override returns data with a pillar= argument merged over it. The caller owns the result.
func Override(settings *config.Minion, data, override *value.Map) (*value.Map, error) {
	s := newStack(settings)
	s.push(data)
	s.push(override)
	return s.result()
}

func newStack(settings *config.Minion) *stack {
	options := value.MergeOptions{Strategy: settings.PillarMergeStrategy, Lists: settings.PillarMergeLists}
	return &stack{options: options, data: value.NewMap(0), owned: map[*value.Map]bool{}}
}

func (s *stack) push(layer *value.Map) {
	s.own(s.data, layer, 0)
	s.err = cmp.Or(s.err, value.Merge(s.data, layer, s.options))
}

// result returns a copy that shares nothing with the layers.
func (s *stack) result() (*value.Map, error) {
	data := s.data.Copy()
	data.Ordered = true
	return data, s.err
}

// own clones the maps below dst that merging src will change.
func (s *stack) own(dst, src *value.Map, depth int) {
	for key, v := range src.All() {
		inner, isMap := v.(*value.Map)
		if !isMap || depth > value.MaxDepth {
			continue
		}
		if e := dst.Entry(key); e != nil {
			if old, isMap := e.Value.(*value.Map); isMap {
				if !s.owned[old] {
					old = old.Clone()
					e.Value, s.owned[old] = old, true
				}
				s.own(old, inner, depth+1)
			}
		}
	}
}
