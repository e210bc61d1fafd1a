package value

// List is Python's list.
type List struct {
	Items   []Value
	Origins []*Origin // One for each item, or else ignored.
}

// NewList makes a list that takes over items.
func NewList(items ...Value) *List { return &List{Items: items} }

// ListOf makes a list from a slice of one kind of value.
func ListOf[T string | int | *Map](items []T) *List {
	list := &List{Items: make([]Value, len(items))}
	for i, item := range items {
		list.Items[i] = item
	}
	return list
}

// Len counts the items. A nil list has none.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	return len(l.Items)
}

// Append adds items at the end.
func (l *List) Append(items ...Value) { l.Items = append(l.Items, items...) }

// Origin says where item i was written, or is nil.
func (l *List) Origin(i int) *Origin {
	if len(l.Origins) != len(l.Items) {
		return nil
	}
	return l.Origins[i]
}

// Sequence returns the items of a list or tuple.
func Sequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// IsContainer reports whether v is a list or a mapping.
func IsContainer(v Value) bool {
	switch v.(type) {
	case *List, *Map:
		return true
	}
	return false
}
