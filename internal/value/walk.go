package value

// Walk calls visit for every entry and item below v that is not itself a list or map, and puts
// what it returns in that place. key is the nearest map key above the value, and origin may be nil.
func Walk(v Value, visit func(key, v Value, origin *Origin) Value) { walk(nil, v, nil, visit, 0) }

func walk(key, v Value, origin *Origin, visit func(key, v Value, origin *Origin) Value, depth int) Value {
	if depth > MaxDepth {
		return v
	}
	switch v := v.(type) {
	case *Map:
		for i, e := range v.Entries() {
			v.entries[i].Value = walk(e.Key, e.Value, e.Origin, visit, depth+1)
		}
		return v
	case *List:
		for i, item := range v.Items {
			v.Items[i] = walk(key, item, v.Origin(i), visit, depth+1)
		}
		return v
	}
	return visit(key, v, origin)
}
