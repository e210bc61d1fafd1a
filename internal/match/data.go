package match

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

const maxDelimiters = 64

// dataTarget is KEY:PATTERN over grains, pillar or trusted facts. Both a key and a pattern can
// hold the delimiter, so each place to split it is tried.
type dataTarget struct {
	kind      Kind
	delimiter string
	parts     []part
}

// part is the text between two delimiters, and the pattern that begins there.
type part struct {
	key     string
	pattern string
	test    func() (textTest, error)
}

func parseData(text string, kind Kind, delimiter string) (node, error) {
	delimiter = cmp.Or(delimiter, ":")
	switch count := strings.Count(text, delimiter); {
	case count == 0:
		return nil, fmt.Errorf("want KEY%sVALUE, not %q", delimiter, text)
	case count > maxDelimiters:
		return nil, fmt.Errorf("it has more than %d keys", maxDelimiters)
	}
	t := &dataTarget{kind: kind, delimiter: delimiter}
	for key := range strings.SplitSeq(text, delimiter) {
		pattern := text
		t.parts = append(t.parts, part{key, pattern, sync.OnceValues(func() (textTest, error) { return valueTest(pattern, kind) })})
		text = strings.TrimPrefix(text[len(key):], delimiter)
	}
	var err error
	for _, p := range t.parts[1:] {
		if _, err = p.test(); err == nil {
			return t, nil
		}
	}
	return nil, err
}

// valueTest ignores case, as Salt does.
func valueTest(pattern string, kind Kind) (textTest, error) {
	if kind == GrainPCRE || kind == PillarPCRE {
		return regexpTest(pattern, pyre.IgnoreCase)
	}
	if kind == PillarExact {
		return func(text string) (bool, error) { return strings.EqualFold(text, pattern), nil }, nil
	}
	test := globTest(strings.ToLower(pattern))
	return func(text string) (bool, error) { return test(strings.ToLower(text)) }, nil
}

func (t *dataTarget) matches(h *Host) (bool, error) {
	s := search{dataTarget: t}
	var found bool
	switch t.kind {
	case Grain, GrainPCRE:
		found = s.below(h.Grains, 0)
	case Trusted:
		// A requested extension never stands in for a fact of the certificate's own, such as certname.
		facts := h.Trusted
		if !facts.Has(t.parts[0].key) {
			facts, _ = facts.At("extensions").(*value.Map)
		}
		found = s.below(facts, 0)
	default:
		if h.Pillar == nil {
			return false, nil
		}
		pillar, err := h.Pillar()
		if err != nil {
			return false, err
		}
		found = s.below(pillar, 0)
	}
	return found && s.err == nil, s.err
}

// search is one host's match. Each of its methods takes the expression from part i on.
type search struct {
	*dataTarget
	tried map[visit]bool // Without it, the ways to split an expression multiply at each level.
	err   error
}

type visit struct {
	data *value.Map
	part int
}

// below reports whether some keys lead from data to a value that the rest matches.
func (s *search) below(data *value.Map, i int) bool {
	if s.parts[i].key == "*" && i+1 < len(s.parts) {
		return s.inMap(data, i)
	}
	whole := s.parts[i].pattern
	for split := len(s.parts) - 1; split > i; split-- {
		path := whole[:len(whole)-len(s.parts[split].pattern)-len(s.delimiter)]
		if v, ok := value.Traverse(data, path, s.delimiter); ok && s.inValue(v, split) {
			return true
		}
	}
	return false
}

func (s *search) inValue(v value.Value, i int) bool {
	if m, ok := v.(*value.Map); ok {
		return m.Len() > 0 && s.inMap(m, i)
	}
	items, isList := value.Sequence(v)
	if !isList {
		return s.equals(v, i)
	}
	for _, item := range items {
		if m, ok := item.(*value.Map); ok && s.inMap(m, i) || s.equals(item, i) {
			return true
		}
	}
	return false
}

// inMap also matches the name of a key, and takes "*" for any key.
func (s *search) inMap(m *value.Map, i int) bool {
	if s.tried[visit{m, i}] {
		return false
	}
	if s.tried == nil {
		s.tried = map[visit]bool{}
	}
	s.tried[visit{m, i}] = true
	anyKey := s.parts[i].key == "*" && i+1 < len(s.parts)
	if anyKey {
		i++
	}
	if rest := s.parts[i].pattern; rest == "*" || m.Has(rest) || s.below(m, i) {
		return true
	}
	if anyKey {
		for _, v := range m.All() {
			if s.inValue(v, i) {
				return true
			}
		}
	}
	return false
}

func (s *search) equals(v value.Value, i int) bool {
	test, err := s.parts[i].test()
	if err != nil || s.err != nil {
		return false // Split here it is no regular expression; Parse found a split where it is.
	}
	matched, err := test(value.Str(v))
	s.err = err
	return matched
}
