package value

import "slices"

// Copy is Python's deepcopy: the result shares no list or map with v.
func Copy(v Value) Value { return (&copier{}).copy(v, 0) }

// Copy returns a deep copy of the map.
func (m *Map) Copy() *Map { return (&copier{}).copyMap(m, 0) }

// Most values are small, so a copier only remembers containers beyond this many.
// That still ends a cycle, and bounds the work on a value that shares its parts.
const untrackedContainers = 4096

type copier struct {
	containers int
	copies     map[Value]Value
}

func (c *copier) copy(v Value, depth int) Value {
	switch v := v.(type) {
	case *Map:
		if done, ok := c.copies[v]; ok {
			return done
		}
		return c.copyMap(v, depth)
	case *List:
		if done, ok := c.copies[v]; ok {
			return done
		}
		list := &List{Items: slices.Clone(v.Items), Origins: slices.Clip(v.Origins)}
		c.remember(v, list, depth)
		c.copyItems(list.Items, depth)
		return list
	case Tuple:
		tuple := slices.Clone(v)
		c.copyItems(tuple, depth)
		return tuple
	}
	return v
}

func (c *copier) copyMap(m *Map, depth int) *Map {
	clone := m.Clone()
	c.remember(m, clone, depth)
	for i := range clone.entries {
		clone.entries[i].Value = c.copy(clone.entries[i].Value, depth+1)
	}
	return clone
}

func (c *copier) copyItems(items []Value, depth int) {
	for i, item := range items {
		items[i] = c.copy(item, depth+1)
	}
}

func (c *copier) remember(original, clone Value, depth int) {
	if c.containers++; c.containers <= untrackedContainers && depth <= MaxDepth {
		return
	}
	if c.copies == nil {
		c.copies = map[Value]Value{}
	}
	c.copies[original] = clone
}
