// Package cliarg types the words of a command line as Salt does.
package cliarg

import (
	"slices"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Parse splits words into positional and key=value arguments, and types each value.
// The values of the keys in verbatim stay text. Of two values for one key, the last counts.
func Parse(words []string, verbatim ...string) (positional []value.Value, named *value.Map) {
	named = &value.Map{}
	for _, word := range words {
		key, text, isNamed := cutKey(word)
		switch {
		case !isNamed:
			positional = append(positional, Value(word))
		case slices.Contains(verbatim, key):
			named.Set(key, text)
		default:
			entry := value.Entry{Key: key, Value: Value(text)}
			switch entry.Value.(type) {
			case int, float64, bool:
				entry.Origin = &value.Origin{Typed: strings.TrimSpace(text)}
			}
			named.Put(entry)
		}
	}
	return positional, named
}

// cutKey takes a word for key=value if the key looks like a name and the sign is not ==.
// As in Salt, a word of several lines is never one: it is likely a script that sets a variable.
func cutKey(word string) (key, text string, ok bool) {
	key, text, ok = strings.Cut(word, "=")
	text = strings.TrimSuffix(text, "\n")
	if !ok || key == "" || strings.HasPrefix(text, "=") || strings.Contains(text, "\n") {
		return "", "", false
	}
	for i, r := range key {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '.' && r != '-' && !unicode.IsNumber(r)) {
			return "", "", false
		}
	}
	return key, text, true
}

// Value reads one word as YAML, unless that would lose something of what was typed.
func Value(word string) value.Value {
	trimmed := strings.TrimSpace(word)
	switch {
	case word == "None":
		return nil
	case trimmed == "", trimmed == "---", trimmed == "...", word == "|", word == ">", word == "!",
		strings.ContainsAny(word, "\t\r\n"),
		strings.Contains(word, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return word
	}
	parsed, err := saltyaml.Load(word, nil)
	if err != nil {
		return word
	}
	keep := false
	switch parsed.(type) {
	case *value.Map:
		keep = word[0] == '{'
	case *value.List:
		keep = word[0] == '['
	case nil, string:
		keep = !strings.Contains(word, "#")
	case value.Bytes, value.Object:
	default:
		keep = true
	}
	if keep {
		return parsed
	}
	return word
}
