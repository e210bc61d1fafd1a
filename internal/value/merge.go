package value

import (
	"fmt"
	"slices"
)

// MergeOptions say how two mappings merge, under the names of Salt's settings.
type MergeOptions struct {
	// Strategy is recurse (also smart, none and ""): mappings merge at every depth;
	// overwrite: a top-level key is replaced whole; or list: a top-level key that both
	// have becomes the list of both values.
	Strategy string
	Lists    bool // Add the items that a list lacks, and do not replace it.
}

// Merge merges src into dst, which may then share parts of src.
func Merge(dst, src *Map, options MergeOptions) error {
	switch options.Strategy {
	case "", "smart", "recurse", "none":
		return mergeDeep(dst, src, options.Lists, 0)
	case "overwrite":
		dst.Update(src)
	case "list":
		for i, e := range dst.Entries() {
			if other, both := src.Get(e.Key); both {
				dst.entries[i].Value = NewList(e.Value, other)
			}
		}
	default:
		return fmt.Errorf("merge strategy %q is not one of smart, recurse, overwrite, list and none", options.Strategy)
	}
	return nil
}

func mergeDeep(dst, src *Map, lists bool, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	for _, e := range src.Entries() {
		old, _ := dst.Get(e.Key)
		switch old := old.(type) {
		case *Map:
			if inner, ok := e.Value.(*Map); ok {
				if err := mergeDeep(old, inner, lists, depth+1); err != nil {
					return err
				}
				continue
			}
		case *List:
			if added, ok := e.Value.(*List); ok && lists {
				e.Value = joinLists(old, added)
			}
		}
		dst.Put(e)
	}
	return nil
}

func joinLists(old, added *List) *List {
	had := NewMap(old.Len())
	for _, item := range old.Items {
		if isScalar(item) {
			had.Set(item, nil)
		}
	}
	joined := &List{Items: slices.Clone(old.Items)}
	for i := range old.Items {
		joined.Origins = append(joined.Origins, old.Origin(i))
	}
	for i, item := range added.Items {
		// A deferred value is never a repeat, as only its host can know what it is.
		_, isDeferred := item.(*Deferred)
		repeats := func(v Value) bool { return !isDeferred && TypeName(v) == TypeName(item) && Equal(v, item) }
		if isScalar(item) && had.Has(item) || !isScalar(item) && slices.ContainsFunc(old.Items, repeats) {
			continue
		}
		joined.Items, joined.Origins = append(joined.Items, item), append(joined.Origins, added.Origin(i))
	}
	return joined
}

func isScalar(v Value) bool {
	_, isObject := v.(Object)
	return !isObject && Hashable(v)
}
