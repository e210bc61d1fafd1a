package edit

import (
	"cmp"
	"slices"
	"strings"
)

// Pair is a key and its value.
type Pair struct{ Key, Value string }

// KeyValues sets the values of lines that are a key, a separator and a value.
type KeyValues struct {
	Separator string `arg:"separator" default:"="` // What stands between key and value, spaces included.
	Fallback
	Count           int    `arg:"count" default:"1"` // How many lines a key may have; further ones are removed. With -1, any number.
	Uncomment       string `arg:"uncomment"`         // Characters to take from the start of a key's line, such as "# ".
	KeyIgnoreCase   bool   `arg:"key_ignore_case"`   // Find keys in any case.
	ValueIgnoreCase bool   `arg:"value_ignore_case"` // Leave a value that differs only in case.
}

// Apply returns the changed text.
func (k KeyValues) Apply(text string, pairs []Pair) (string, error) {
	if len(pairs) != 1 || k.KeyIgnoreCase {
		return k.apply(text, pairs)
	}
	return narrowly(text, func(text string) (string, error) { return k.apply(text, pairs) }, pairs[0].Key+k.Separator)
}

func (k KeyValues) apply(text string, pairs []Pair) (string, error) {
	lines := endedLines(text)
	var missing []string
	places := k.places(lines, pairs)
	for _, pair := range pairs {
		if seen := k.set(lines, places[k.fold(pair.Key+k.Separator)], pair, newlineOf(text)); seen < k.Count || k.Count < 0 && seen == 0 {
			missing = append(missing, pair.Key+k.Separator+pair.Value)
		}
	}
	if k.Prepend {
		slices.Reverse(missing) // Salt puts each at the very start in turn.
	}
	return k.add(strings.Join(lines, ""), missing...), k.check()
}

// places finds, in one pass, the lines that start with each key and the separator.
func (k KeyValues) places(lines []string, pairs []Pair) map[string][]int {
	places := make(map[string][]int, len(pairs))
	var lengths []int
	for _, pair := range pairs {
		lead := pair.Key + k.Separator
		if places[k.fold(lead)] = nil; !slices.Contains(lengths, len(lead)) {
			lengths = append(lengths, len(lead))
		}
	}
	for i, line := range lines {
		plain := k.plain(line)
		for _, length := range lengths {
			lead := k.fold(plain[:min(length, len(plain))])
			if found, wanted := places[lead]; wanted && length <= len(plain) {
				places[lead] = append(found, i)
			}
		}
	}
	return places
}

func (k KeyValues) fold(lead string) string {
	if k.KeyIgnoreCase {
		return strings.ToLower(strings.ToUpper(lead))
	}
	return lead
}

func (k KeyValues) plain(line string) string {
	return strings.TrimLeft(line, cmp.Or(k.Uncomment, " \t"))
}

// set returns how many lines hold the key in the end.
func (k KeyValues) set(lines []string, places []int, pair Pair, newline string) (seen int) {
	lead := pair.Key + k.Separator
	for _, i := range places {
		line, plain := lines[i], k.plain(lines[i])
		if len(plain) < len(lead) || !equal(plain[:len(lead)], lead, k.KeyIgnoreCase) {
			continue
		}
		switch commented := plain != line; {
		case commented && (k.Count < 0 || seen >= k.Count):
		case seen == k.Count:
			lines[i] = ""
		case commented || !equal(strings.TrimSpace(plain[len(lead):]), strings.TrimSpace(pair.Value), k.ValueIgnoreCase):
			lines[i] = plain[:len(lead)] + pair.Value + newline
			seen++
		default:
			seen++
		}
	}
	return seen
}

func equal(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
