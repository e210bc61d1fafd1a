package value

import "strings"

// A stand-in takes the place of a value that cannot be known without a live host. It is text, so
// that it survives being printed into YAML or joined to other text, and is recognised wherever it ends up.
const standInMark = "natron-stand-in("

// StandIn makes the stand-in for what source, such as cmd.run, would give.
func StandIn(source string) string { return standInMark + source + ")" }

// StandsIn reports whether v is text that holds a stand-in, and gives its source.
func StandsIn(v Value) (source string, ok bool) {
	text, _ := v.(string)
	if _, rest, found := strings.Cut(text, standInMark); found {
		source, _, _ = strings.Cut(rest, ")")
		return source, true
	}
	return "", false
}

// StandInWithin is StandsIn for v and the first levels of what it holds.
func StandInWithin(v Value) (source string, ok bool) {
	const levels = 8
	return standInWithin(v, levels)
}

func standInWithin(v Value, levels int) (string, bool) {
	if source, ok := StandsIn(v); ok || levels == 0 {
		return source, ok
	}
	items, _ := Sequence(v)
	for _, item := range items {
		if source, ok := standInWithin(item, levels-1); ok {
			return source, true
		}
	}
	m, _ := v.(*Map)
	for _, e := range m.Entries() {
		if source, ok := StandsIn(e.Key); ok {
			return source, true
		}
		if source, ok := standInWithin(e.Value, levels-1); ok {
			return source, true
		}
	}
	return "", false
}
