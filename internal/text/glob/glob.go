// Package glob matches as Python's fnmatch does, which path.Match does not: * and ? also
// match slashes, [!a] negates, a backslash is an ordinary character, and no pattern is invalid.
package glob

import (
	"strings"
	"unicode/utf8"
)

// IsPattern reports whether pattern can match anything but itself.
func IsPattern(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Match reports whether all of name matches pattern. Case matters.
func Match(pattern, name string) bool {
	// After a mismatch only the last star needs to take one more character.
	var afterStar, starEnd string
	starred := false
	for pattern != "" || name != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			if rest == "" {
				return true
			}
			pattern, afterStar, starEnd, starred = rest, rest, name, true
			continue
		}
		if pattern != "" && name != "" {
			r, size := utf8.DecodeRuneInString(name)
			if rest, ok := matchOne(pattern, r); ok {
				pattern, name = rest, name[size:]
				continue
			}
		}
		if !starred || starEnd == "" {
			return false
		}
		_, size := utf8.DecodeRuneInString(starEnd)
		starEnd = starEnd[size:]
		pattern, name = afterStar, starEnd
	}
	return true
}

// matchOne matches r against the start of pattern, and returns the rest of that.
func matchOne(pattern string, r rune) (string, bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' {
		set, negated := strings.CutPrefix(pattern[1:], "!")
		if set != "" {
			if end := strings.IndexByte(set[1:], ']') + 1; end > 0 {
				return set[end+1:], inSet([]rune(set[:end]), r) != negated
			}
		}
	}
	return pattern[size:], first == '?' || first == r
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			i += 2
			high = set[i]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
