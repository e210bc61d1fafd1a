package value

import (
	"iter"
	"maps"
	"math/big"
	"slices"
)

// Up to this size a scan beats an index.
const scanLimit = 16

// Entry is one key of a Map.
type Entry struct {
	Key    Value
	Value  Value
	Origin *Origin // Where the key was written, or nil.
}

// Map is Python's dict: it keeps insertion order, and 1, 1.0 and True are one key.
// The zero Map is ready for use, a nil one reads as empty, and reading never writes.
type Map struct {
	// Ordered marks Python's OrderedDict, as Salt reads pillar and SLS files.
	// Salt's yaml filter keeps its order, and sorts every other map.
	Ordered bool

	entries []Entry
	index   map[string]int32 // By indexKey.
	watcher Watcher
}

// Watcher learns which of a map's own keys a result can depend on.
type Watcher interface {
	Read(key string) // The key was looked up, whether or not it is there.
	ReadAll()
}

// Watch tells w, or nobody if it is nil, of every later use of the map. Copies are not watched.
func (m *Map) Watch(w Watcher) { m.watcher = w }

// NewMap makes a map with room for size entries.
func NewMap(size int) *Map { return &Map{entries: make([]Entry, 0, size)} }

// MapOf makes a map from alternating keys and values.
func MapOf(pairs ...Value) *Map {
	m := NewMap(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		m.Set(pairs[i], pairs[i+1])
	}
	return m
}

// Len counts the entries.
func (m *Map) Len() int { return len(m.Entries()) }

// Entries returns the entries in order. Callers may change values through it, but not keys.
func (m *Map) Entries() []Entry {
	if m == nil {
		return nil
	}
	if m.watcher != nil {
		m.watcher.ReadAll()
	}
	return m.entries
}

// All iterates over keys and values in order.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, e := range m.Entries() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Names iterates over the keys as text.
func (m *Map) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, e := range m.Entries() {
			if !yield(Str(e.Key)) {
				return
			}
		}
	}
}

// Entry returns key's entry, or nil. It is valid until the map next changes.
func (m *Map) Entry(key Value) *Entry {
	if i := m.find(key); i >= 0 {
		return &m.entries[i]
	}
	return nil
}

// Get looks up key.
func (m *Map) Get(key Value) (Value, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].Value, true
	}
	return nil, false
}

// At returns the value under a string key, or nil.
func (m *Map) At(key string) Value {
	if i := m.findString(key); i >= 0 {
		return m.entries[i].Value
	}
	return nil
}

// Text returns the value under a string key if it is a string, or else "".
func (m *Map) Text(key string) string {
	text, _ := m.At(key).(string)
	return text
}

// Has reports whether key is present.
func (m *Map) Has(key Value) bool { return m.find(key) >= 0 }

// Set adds or replaces an entry that no user wrote.
func (m *Map) Set(key, v Value) { m.Put(Entry{Key: key, Value: v}) }

// Put adds or replaces an entry. A replaced one keeps its place in the order.
func (m *Map) Put(e Entry) {
	if i := m.find(e.Key); i >= 0 {
		m.entries[i].Value, m.entries[i].Origin = e.Value, e.Origin
		return
	}
	m.entries = append(m.entries, e)
	switch {
	case m.index != nil:
		m.index[indexKey(e.Key)] = int32(len(m.entries) - 1)
	case len(m.entries) > scanLimit:
		m.index = make(map[string]int32, cap(m.entries))
		m.reindex(0)
	}
}

// Update puts all of other's entries into m.
func (m *Map) Update(other *Map) {
	for _, e := range other.Entries() {
		m.Put(e)
	}
}

// Delete removes key and returns its value.
func (m *Map) Delete(key Value) (Value, bool) {
	i := m.find(key)
	if i < 0 {
		return nil, false
	}
	old := m.entries[i]
	m.entries = slices.Delete(m.entries, i, i+1)
	if m.index != nil {
		delete(m.index, indexKey(old.Key))
		m.reindex(i)
	}
	return old.Value, true
}

// Clear removes every entry.
func (m *Map) Clear() { m.entries, m.index = nil, nil }

// Clone copies the map but not its values.
func (m *Map) Clone() *Map {
	if m == nil {
		return &Map{}
	}
	return &Map{entries: slices.Clone(m.Entries()), index: maps.Clone(m.index), Ordered: m.Ordered}
}

func (m *Map) reindex(from int) {
	for i := from; i < len(m.entries); i++ {
		m.index[indexKey(m.entries[i].Key)] = int32(i)
	}
}

func (m *Map) find(key Value) int {
	if text, ok := key.(string); ok {
		return m.findString(text)
	}
	if m != nil && m.index != nil && m.watcher == nil {
		return m.indexed(indexKey(key))
	}
	return slices.IndexFunc(m.Entries(), func(e Entry) bool { return Equal(e.Key, key) })
}

func (m *Map) findString(key string) int {
	if m == nil {
		return -1
	}
	if m.watcher != nil {
		m.watcher.Read(key)
	}
	if m.index != nil {
		return m.indexed(stringKey(key))
	}
	for i := range m.entries {
		if text, ok := m.entries[i].Key.(string); ok && text == key {
			return i
		}
	}
	return -1
}

func (m *Map) indexed(key string) int {
	if i, ok := m.index[key]; ok {
		return int(i)
	}
	return -1
}

// indexKey gives equal keys the same text. A string stands for itself, so that the usual
// lookup allocates nothing; every other key starts with a NUL.
func indexKey(key Value) string {
	switch key := key.(type) {
	case string:
		return stringKey(key)
	case Tuple:
		text := "\x00("
		for _, item := range key {
			text += Repr(indexKey(item))
		}
		return text
	}
	if number, ok := exactNumber(key); ok && number.IsInt() {
		whole, _ := number.Int(new(big.Int))
		return "\x00#" + whole.String()
	}
	return "\x00=" + Repr(key)
}

func stringKey(key string) string {
	if key != "" && key[0] == 0 {
		return "\x00" + key
	}
	return key
}

// Hashable reports whether Python would take v as a key.
func Hashable(v Value) bool {
	switch v := v.(type) {
	case *List, *Map:
		return false
	case Tuple:
		return !slices.ContainsFunc(v, func(item Value) bool { return !Hashable(item) })
	}
	return true
}
