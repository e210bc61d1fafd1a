package pillar

import (
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// stack merges layers without changing any of them: they may be in the cache, or shared by a YAML alias.
type stack struct {
	compiler *compiler
	data     *value.Map
	owned    map[*value.Map]bool
}

func (c *compiler) newStack() *stack {
	return &stack{compiler: c, data: value.NewMap(0), owned: map[*value.Map]bool{}}
}

func (s *stack) push(layer *value.Map) {
	settings := s.compiler.scope.Config
	s.own(s.data, layer, 0)
	s.compiler.report(diag.Pos{}, value.Merge(s.data, layer, value.MergeOptions{Strategy: settings.PillarMergeStrategy, Lists: settings.PillarMergeLists}))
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
