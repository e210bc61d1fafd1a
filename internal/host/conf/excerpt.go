package conf

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/memo"
)

// concordance says which entries of a text have each word. An entry is a line and the indented ones after it.
type concordance struct {
	sync.Mutex
	asked  int
	starts []int // Of each entry, and then the end of the text.
	byWord map[string][]int
}

// scansPerIndex is about how many searches of a text cost as much as indexing it.
const scansPerIndex = 4

// Excerpt returns part of a text, in whole lines and in order. It has at least each line in which one of the terms
// stands, in any case, between white space or marks such as commas, together with that line's indented continuation.
// So what asks after one key in thousands need not search them all. The first few who ask get the whole text.
func Excerpt(r *files.Reading, terms ...string) string {
	c := memo.Of[concordance](&r.Derived)
	c.Lock()
	defer c.Unlock()
	if c.asked++; c.asked <= scansPerIndex || len(terms) == 0 {
		return r.Text
	} else if c.byWord == nil {
		c.index(r.Text)
	}
	var entries []int
	for _, term := range terms {
		words := slices.Collect(wordsOf(term))
		if len(words) == 0 {
			return r.Text
		}
		rarest := slices.MinFunc(words, func(a, b string) int { return len(c.byWord[a]) - len(c.byWord[b]) })
		entries = append(entries, c.byWord[rarest]...)
	}
	slices.Sort(entries)
	var excerpt strings.Builder
	for _, i := range slices.Compact(entries) {
		excerpt.WriteString(r.Text[c.starts[i]:c.starts[i+1]])
	}
	return excerpt.String()
}

func (c *concordance) index(text string) {
	c.byWord = map[string][]int{}
	at := 0
	for line := range strings.Lines(text) {
		if at == 0 || line[0] != ' ' && line[0] != '\t' {
			c.starts = append(c.starts, at)
		}
		for word := range wordsOf(line) {
			c.byWord[word] = append(c.byWord[word], len(c.starts)-1)
		}
		at += len(line)
	}
	c.starts = append(c.starts, at)
}

func wordsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return r == ',' || r == '=' || r == ':' || r == '#' || r == '|' || r == '\ufeff' || unicode.IsSpace(r)
	})
}
