package serialize

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// keyValueFormat is lines of key=value, as in /etc/default.
type keyValueFormat struct {
	Separator  string `arg:"separator" default:"="`
	LineEnding string `arg:"line_ending" default:"\n"`
	Quoting    *bool  `arg:"quoting"` // True quotes values when writing; false takes quotes off when reading.
}

func (f *keyValueFormat) dump(v value.Value) (string, error) {
	pairs, isList := value.Sequence(v)
	if !isList {
		m, err := mapping("keyvalue", v)
		if err != nil {
			return "", err
		}
		for key, inner := range m.All() {
			pairs = append(pairs, value.Tuple{key, inner})
		}
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := value.Sequence(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("item %d is not a pair of a key and a value", i+1)
		}
		text := value.Str(pair[1])
		if f.Quoting != nil && *f.Quoting {
			text = ShellQuote(text)
		}
		lines[i] = value.Str(pair[0]) + f.Separator + text
	}
	return strings.Join(lines, f.LineEnding), nil
}

func (f *keyValueFormat) load(text string) (value.Value, error) {
	m, number := value.NewMap(0), 0
	for line := range strings.Lines(text) {
		number++
		key, v, found := strings.Cut(strings.TrimRight(line, "\r\n"), f.Separator)
		if !found {
			return nil, fmt.Errorf("line %d has no %q", number, f.Separator)
		}
		if last := len(v) - 1; f.Quoting != nil && !*f.Quoting && last > 0 && v[0] == v[last] && (v[0] == '"' || v[0] == '\'') {
			v = v[1:last]
		}
		m.Set(key, v)
	}
	return m, nil
}

// ShellQuote is Python's shlex.quote.
func ShellQuote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}
