package sshkeys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/text/textfile"
)

// Grant is a line of an authorized_keys file.
type Grant struct {
	Options []string
	Key
	Comment string
}

// ParseGrant reads "[options] type data [comment]" or "data [comment]". What the text lacks comes from defaults.
func ParseGrant(text string, defaults Grant) (Grant, error) {
	g := defaults
	word, rest := nextWord(text)
	if second, after := nextWord(rest); !isType(word) && isType(second) && after != "" {
		g.Options, word, rest = splitUnquoted(word, ','), second, after
	}
	if isType(word) {
		g.Type = word
		word, rest = nextWord(rest)
	}
	if rest != "" {
		g.Comment = rest
	}
	var err error
	if g.Key, err = ParseKey(word, g.Type); err != nil {
		return g, err
	}
	if options, more := nextWord(strings.Join(g.Options, ",")); more != "" || hasOpenQuote(options) {
		return g, fmt.Errorf("the options %s have a space outside quotes, or an open quote", strings.Join(g.Options, ","))
	}
	if strings.ContainsAny(g.String(), "\r\n\x00") {
		return g, errors.New("a key with its options and comment must be one line")
	}
	return g, nil
}

// ParseGrants reads a file of public keys that a user wrote.
func ParseGrants(name string, data []byte) (grants []Grant, err error) {
	text, err := textfile.Clean(name, data)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(text, "\n") {
		if isRemark(line) {
			continue
		}
		g, err := ParseGrant(line, Grant{})
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		grants = append(grants, g)
	}
	if len(grants) == 0 {
		return nil, fmt.Errorf("%s holds no keys", name)
	}
	return grants, nil
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func (g Grant) String() string {
	return strings.TrimSpace(strings.Join([]string{strings.Join(g.Options, ","), g.Type, g.Data, g.Comment}, " "))
}

// unquotedIndex finds the first of some bytes outside double quotes, and says whether the text ends inside them.
func unquotedIndex(text, wanted string) (at int, open bool) {
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"':
			open = !open
		case !open && strings.IndexByte(wanted, text[i]) >= 0:
			return i, false
		}
	}
	return len(text), open
}

func hasOpenQuote(text string) bool {
	_, open := unquotedIndex(text, "")
	return open
}

func nextWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	at, _ := unquotedIndex(text, " \t")
	return text[:at], strings.TrimSpace(text[at:])
}

func splitUnquoted(text string, separator byte) (parts []string) {
	for {
		at, _ := unquotedIndex(text, string(separator))
		if parts = append(parts, text[:at]); at == len(text) {
			return parts
		}
		text = text[at+1:]
	}
}

// Authorized is a user's authorized_keys file, to be edited and then saved.
type Authorized struct {
	file
	touched map[string]bool // The keys whose lines are no longer as they were read.
}

// OpenAuthorized reads the file that config names for a user. A missing one is empty.
func OpenAuthorized(ctx context.Context, h host.Reader, user, config string) (*Authorized, error) {
	if user == "" {
		return nil, errors.New("the user's name is empty")
	}
	f, err := open(ctx, h, user, config)
	return &Authorized{f, map[string]bool{}}, err
}

func grantOn(line string) (Grant, bool) {
	if isRemark(line) {
		return Grant{}, false
	}
	g, err := ParseGrant(line, Grant{})
	return g, err == nil
}

func grants(data string) func(line string) bool {
	return func(line string) bool {
		if !strings.Contains(line, data) {
			return false
		}
		g, ok := grantOn(line)
		return ok && g.Data == data
	}
}

// Grants lists the file's keys.
func (a *Authorized) Grants() (all []Grant) {
	for _, line := range a.lines() {
		if g, ok := grantOn(line); ok {
			all = append(all, g)
		}
	}
	return all
}

// Edit says what Set did.
type Edit int

// The edits.
const (
	Unchanged Edit = iota
	Added
	Updated
)

// Set makes the grant the only line for its key: another, with fewer restrictions, would undo it.
func (a *Authorized) Set(g Grant) (did Edit) {
	if !a.touched[g.Data] {
		switch _, would := set(a.having(g.Data), g); would {
		case Unchanged:
			return Unchanged
		case Added:
			a.edited, a.touched[g.Data] = append(a.lines(), g.String()), true
			return Added
		case Updated:
		}
	}
	a.touched[g.Data] = true
	a.edited, did = set(a.lines(), g)
	return did
}

func set(lines []string, g Grant) ([]string, Edit) {
	at := slices.IndexFunc(lines, grants(g.Data))
	if at < 0 {
		return append(lines, g.String()), Added
	}
	before := len(lines)
	lines = lines[:at+1+len(slices.DeleteFunc(lines[at+1:], grants(g.Data)))]
	// A line that lacks the type means nothing to sshd, though it parses here.
	if old, _ := grantOn(lines[at]); old.String() == g.String() && len(lines) == before && strings.Contains(lines[at], g.Type) {
		return lines, Unchanged
	}
	lines[at] = g.String()
	return lines, Updated
}

// Remove takes out every line for a key, and reports whether there was one.
func (a *Authorized) Remove(data string) bool {
	if !a.touched[data] && !slices.ContainsFunc(a.having(data), grants(data)) {
		return false
	}
	before := len(a.lines())
	a.edited, a.touched[data] = slices.DeleteFunc(a.edited, grants(data)), true
	return len(a.edited) < before
}

// RemoveWhere takes out every line for the keys that are unwanted, and lists each of those once.
func (a *Authorized) RemoveWhere(unwanted func(data string) bool) (removed []string) {
	listed := map[string]bool{}
	a.edited = slices.DeleteFunc(a.lines(), func(line string) bool {
		g, ok := grantOn(line)
		if ok = ok && unwanted(g.Data); ok && !listed[g.Data] {
			removed, listed[g.Data], a.touched[g.Data] = append(removed, g.Data), true, true
		}
		return ok
	})
	return removed
}
