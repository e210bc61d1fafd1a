package grains

import (
	"io/fs"
	"strings"
)

// root is a Unix host's files. What cannot be read is empty: most grains are optional.
type root struct{ fs.FS }

func (r root) read(name string) string {
	data, _ := fs.ReadFile(r.FS, name)
	return strings.TrimSpace(strings.ToValidUTF8(string(data), "?"))
}

func (r root) has(name string) bool {
	_, err := fs.Stat(r.FS, name)
	return err == nil
}

// pairs reads lines of a name, a separator and a value that may be quoted. The first of a name wins.
func pairs(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		name, text, ok := strings.Cut(line, separator)
		name = strings.TrimSpace(name)
		if _, seen := found[name]; ok && !seen {
			found[name] = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return found
}

// between returns the text after the first open and before the next end, or "".
func between(text, open, end string) string {
	_, rest, _ := strings.Cut(text, open)
	inner, _, found := strings.Cut(rest, end)
	if !found {
		return ""
	}
	return inner
}
