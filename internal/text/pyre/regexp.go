// Package pyre owns regular expressions in the syntax of Python's re module,
// with its replacement templates. Every operation has a time limit.
package pyre

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// TimeLimit bounds one operation, such as a Search or a whole Sub. A large text adds a second for each bytesPerSecond.
const TimeLimit = 5 * time.Second

const (
	bytesPerSecond = 2 << 20
	windowBytes    = 16 << 10
)

// ErrTimeLimit reports an operation that ran past TimeLimit.
var ErrTimeLimit = fmt.Errorf("the regular expression took more than %v, and a second for each %d MiB of text; nested repeats such as (a+)+ are the usual cause",
	TimeLimit, bytesPerSecond>>20)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern     string
	groups      []string // Each group's name, or "". Group 0 is the whole match.
	required    string   // Text that every match contains.
	onFirstLine string   // Text that every match contains before any newline.
	breaks      bool     // Some part can match a newline.
	stride      int      // How much text to search at once, if no part can.
	flags       Flags
	limit       time.Duration

	anywhere, onLine, atStart, whole, notEmpty program
}

// A program is compiled when it is first needed.
type program func() (*regexp2.Regexp, error)

// Compile is Python's re.compile.
func Compile(pattern string, flags Flags) (*Regexp, error) { return compile(pattern, flags, TimeLimit) }

func compile(pattern string, flags Flags, limit time.Duration) (*Regexp, error) {
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %w", err)
	}
	between := func(before, after string) program {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			compiled, err := regexp2.Compile(before+"(?:"+string(t.out)+")"+after, t.options())
			if err != nil {
				reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `")
				return nil, fmt.Errorf("bad regular expression: %s", reason)
			}
			compiled.MatchTimeout = limit
			return compiled, nil
		})
	}
	re := &Regexp{
		pattern: pattern, flags: flags, groups: t.groups, limit: limit, breaks: t.breaks, stride: windowBytes,
		onLine:   between(fmt.Sprintf(`\G.*?(?<%d>`, len(t.groups)), ")"),
		anywhere: between("", ""), atStart: between(`\A`, ""), whole: between(`\A`, `\z`), notEmpty: between(`\G`, `(?!\G)`),
	}
	re.required, re.onFirstLine = t.requiredText()
	if _, err := re.anywhere(); err != nil {
		return nil, err
	}
	return re, nil
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// Required gives text that every match contains. It may be "".
func (re *Regexp) Required() string { return re.required }

// Groups counts the capturing groups.
func (re *Regexp) Groups() int { return len(re.groups) - 1 }

// GroupNames gives each group's name, or "", starting with group 0.
func (re *Regexp) GroupNames() []string { return re.groups }

// Search returns the first match, or nil.
func (re *Regexp) Search(text string) (first *Match, err error) {
	err = re.each(text, 1, func(m *Match) { first = m })
	return first, err
}

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(re.atStart, text) }

// FullMatch returns the match of the whole of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(re.whole, text) }

func (re *Regexp) first(p program, text string) (*Match, error) {
	if !strings.Contains(text, re.required) {
		return nil, nil
	}
	return newScanner(re, text).run(p, 0, 0)
}

// FindAll returns the matches that do not overlap, as Python's finditer does.
func (re *Regexp) FindAll(text string) ([]*Match, error) {
	var matches []*Match
	err := re.each(text, 0, func(m *Match) { matches = append(matches, m) })
	return matches, err
}

// Sub replaces the first count matches, or all if count is 0, and says how many it replaced.
// The replacement is a template: \1, \g<name> and \n have Python's meaning.
func (re *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	template, err := re.parseTemplate(replacement)
	if err != nil {
		return "", 0, err
	}
	return re.SubFunc(template.expand, text, count)
}

// SubFunc is Sub with a function that gives each replacement.
func (re *Regexp) SubFunc(replace func(*Match) string, text string, count int) (string, int, error) {
	var out strings.Builder
	done, replaced := 0, 0
	err := re.each(text, count, func(m *Match) {
		if replaced == 0 {
			out.Grow(len(text) + len(text)/16)
		}
		out.WriteString(text[done:m.Start(0)])
		out.WriteString(replace(m))
		done = m.End(0)
		replaced++
	})
	if replaced == 0 || err != nil {
		return text, 0, err
	}
	out.WriteString(text[done:])
	return out.String(), replaced, nil
}

// Split cuts text at the first count matches, or at all if count is 0. The groups of each match
// come between the pieces, with "" for one that took no part.
func (re *Regexp) Split(text string, count int) ([]string, error) {
	var pieces []string
	done := 0
	err := re.each(text, count, func(m *Match) {
		pieces = append(pieces, text[done:m.Start(0)])
		for group := range re.Groups() {
			pieces = append(pieces, m.Group(group+1))
		}
		done = m.End(0)
	})
	return append(pieces, text[done:]), err
}

func (re *Regexp) each(text string, count int, visit func(*Match)) error {
	if !strings.Contains(text, re.required) {
		return nil
	}
	s := newScanner(re, text)
	m, err := s.search(0)
	for found := 0; m != nil && (count == 0 || found < count); found++ {
		if visit(m); found+1 != count {
			m, err = s.after(m)
		}
	}
	return err
}

// Escape is Python's re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if c := text[i]; c < utf8.RuneSelf && strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
