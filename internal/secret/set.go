// Package secret knows which of a job's values are secret, and keeps them out of what the job puts out.
// It goes by their text, so a secret stays one whatever a template builds around it.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Level says how sure it is that a value is secret.
type Level int

// The levels.
const (
	None    Level = iota
	Guessed       // A pillar string under a key such as password.
	Marked        // Decrypted, or tagged !secret.
	Fetched       // The answer of a deferred call or of Vault. It never leaves the host.
)

// Mask stands in the place of a secret.
const Mask = "********"

// Shorter texts are too common to look for inside other text.
const (
	shortestGuessed = 8
	shortestMarked  = 4
)

// Set holds one job's secrets. The zero Set is ready for concurrent use.
type Set struct {
	mutex     sync.Mutex
	whole     map[string]Level
	words     map[string]Level // Marked secrets too short to look for but as whole words.
	highest   Level
	replacers [Fetched + 1]*strings.Replacer // Each masks its level and those above. Made on first use.
}

// Add makes every text in v a secret.
func (s *Set) Add(v value.Value, level Level) {
	// The short parts of a structure, such as "no" or "tcp", are rarely what makes it secret.
	if text, ok := v.(string); ok && level >= Marked {
		s.addWord(strings.TrimSpace(text), level)
	}
	value.Walk(value.NewList(value.Copy(v)), func(_, leaf value.Value, _ *value.Origin) value.Value {
		switch leaf := leaf.(type) {
		case nil, bool, value.Object:
		case value.Bytes:
			s.addText(string(leaf), level)
		default:
			s.addText(value.Str(leaf), level)
		}
		return leaf
	})
}

func (s *Set) addText(text string, level Level) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if strings.TrimSpace(text) == "" || s.whole[text] >= level {
		return
	}
	if s.whole == nil {
		s.whole = map[string]Level{}
	}
	s.whole[text], s.highest = level, max(s.highest, level)
	clear(s.replacers[:])
}

// Include adds the secrets of another set.
func (s *Set) Include(other *Set) {
	other.mutex.Lock()
	theirs, words := maps.Clone(other.whole), maps.Clone(other.words)
	other.mutex.Unlock()
	for word, level := range words {
		s.addWord(word, level)
	}
	for text, level := range theirs {
		s.addText(text, level)
	}
}

// Learn adds a pillar value if it is marked, or if its key suggests a secret.
func (s *Set) Learn(key, v value.Value, origin *value.Origin) {
	if origin != nil && origin.Secret {
		s.Add(v, Marked)
	} else if text, ok := v.(string); ok && SuggestsSecret(key) {
		s.addText(text, Guessed)
	}
}

// SuggestsSecret reports whether a key ends in a word such as password.
func SuggestsSecret(key value.Value) bool {
	name, _ := key.(string)
	for _, ending := range [...]string{
		"password", "passwd", "passphrase", "_pass", "-pass", "secret", "token", "credentials",
		"private_key", "private-key", "privatekey", "privkey", "secret_key", "secretkey", "secret_access_key", "secret_id", "api_key", "apikey",
	} {
		if len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending) {
			return true
		}
	}
	return name == "pass"
}

// Highest returns the highest level of any secret in the set.
func (s *Set) Highest() Level {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.highest
}

// InValue is In for one text, number or bytes.
func (s *Set) InValue(v value.Value) Level {
	switch v := v.(type) {
	case string:
		return s.In(v)
	case value.Bytes:
		return s.In(string(v))
	case int:
		return s.is(value.Str(v))
	}
	return None
}

// In returns the highest level of the secrets that a file's content holds.
func (s *Set) In(content string) Level {
	for level := s.Highest(); level > None; level-- {
		if s.is(content) == level || s.is(strings.TrimSuffix(content, "\n")) == level || s.within(content, level) != content {
			return level
		}
	}
	return None
}

// Text masks every secret in a text.
func (s *Set) Text(text string) string { return s.text(text, Guessed) }

func (s *Set) text(text string, from Level) string {
	if s.is(text) >= max(from, Marked) {
		return Mask
	}
	return s.within(text, from)
}

// within masks the secrets that are part of a text.
func (s *Set) within(text string, from Level) string {
	return s.maskWords(s.replacer(from).Replace(text), from)
}

func (s *Set) is(text string) Level {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.whole[text]
}

func (s *Set) replacer(from Level) *strings.Replacer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.replacers[from] != nil {
		return s.replacers[from]
	}
	found := map[string]bool{}
	for text, level := range s.whole {
		if text = strings.TrimSpace(text); level >= from && (len(text) >= shortestGuessed || level > Guessed && len(text) >= shortestMarked) {
			for _, form := range forms(text) {
				found[form] = true
			}
			if level > Guessed && len(text) >= shortestGuessed {
				found[strings.ToUpper(text)], found[strings.ToLower(text)] = true, true
			}
		}
	}
	// A Replacer prefers the pair that comes first.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, form, Mask)
	}
	s.replacers[from] = strings.NewReplacer(pairs...)
	return s.replacers[from]
}

// forms lists the ways that a text shows once it is quoted, encoded, or indented line by line.
func forms(text string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	json, _ := value.AppendJSON(nil, text, value.JSONOptions{})
	asciiJSON, _ := value.AppendJSON(nil, text, value.JSONOptions{ASCII: true})
	all := []string{
		text, unquoted(string(json)), unquoted(string(asciiJSON)), unquoted(value.Repr(text)), unquoted(value.Repr(value.Bytes(text))[1:]),
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "'", `'"'"'`), hex.EncodeToString([]byte(text)),
		base64.StdEncoding.EncodeToString([]byte(text)), base64.StdEncoding.EncodeToString([]byte(text + "\n")),
		base64.RawURLEncoding.EncodeToString([]byte(text)), html.EscapeString(text),
	}
	query := url.QueryEscape(text)
	quoted := strings.ReplaceAll(query, "+", "%20")
	all = append(all, query, quoted, strings.ReplaceAll(quoted, "%2F", "/"))
	if yaml, err := saltyaml.Dump(text, saltyaml.Style{}); err == nil && yaml[0] == '"' {
		all = append(all, unquoted(strings.TrimSpace(yaml)))
	}
	// No quoting changes the stretches between line breaks and awkward characters.
	for stretch := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\'' || r == '\\' }) {
		if stretch = strings.TrimSpace(stretch); len(stretch) >= shortestGuessed && !strings.HasPrefix(stretch, "-----") {
			all = append(all, stretch)
		}
	}
	// Within longer base64 the text starts at any of three offsets, and may be broken into lines.
	const piece = 16
	for skipped := range min(3, len(text)) {
		aligned := text[skipped:]
		encoded := base64.StdEncoding.EncodeToString([]byte(aligned[:len(aligned)/3*3]))
		if len(encoded) >= shortestGuessed {
			all = append(all, encoded)
		}
		for ; len(encoded) >= 2*piece; encoded = encoded[piece:] {
			all = append(all, encoded[:piece])
		}
	}
	return all
}
