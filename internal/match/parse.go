package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Limits on one target, with its nodegroups expanded.
const (
	maxNesting = 100
	maxTerms   = 100_000
)

type parser struct {
	exactPillar bool
	nodegroups  *value.Map
	open        []string // The nodegroups that are being expanded.
	words       []string // What is left of the innermost compound expression.
	depth       int
	terms       int
}

func (p *parser) parse(text string, kind Kind, delimiter string) (node, error) {
	switch kind {
	case Compound:
		return p.compound(strings.Fields(text))
	case Nodegroup:
		return p.nodegroup(text)
	case List:
		return newIDList(strings.Split(text, ",")...), nil
	case IPCIDR:
		return parseSubnet(text)
	case PCRE:
		test, err := regexpTest(text, 0)
		return idPattern{test: test}, err
	case Glob:
		// Otherwise a host could match by taking the expression as its name.
		if fact, ok := strings.CutPrefix(text, "T@"); ok && strings.Contains(fact, delimiter) && !strings.Contains(fact, " ") {
			return parseData(fact, Trusted, delimiter)
		}
		if !glob.IsPattern(text) {
			return newIDList(text), nil
		}
		return idPattern{globTest(text), text[:strings.IndexAny(text, "*?[")]}, nil
	default:
		if p.exactPillar && (kind == Pillar || kind == PillarPCRE) {
			kind = PillarExact
		}
		return parseData(text, kind, delimiter)
	}
}

func (p *parser) compound(words []string) (node, error) {
	outer := p.words
	defer func() { p.words = outer }()
	p.words = words
	root, err := p.disjunction()
	switch {
	case err != nil || len(p.words) == 0:
		return root, err
	case p.words[0] == ")":
		return nil, errors.New(`a ")" has no "("`)
	}
	return nil, fmt.Errorf(`want "and" or "or" before %q`, p.words[0])
}

func (p *parser) next(word string) bool { return len(p.words) > 0 && p.words[0] == word }

func (p *parser) take(word string) bool {
	found := p.next(word)
	if found {
		p.words = p.words[1:]
	}
	return found
}

func (p *parser) disjunction() (node, error) {
	return joined(true, p.conjunction, func() bool { return p.take("or") })
}

// As in Salt, "a not b" means "a and not b".
func (p *parser) conjunction() (node, error) {
	return joined(false, p.operand, func() bool { return p.take("and") || p.next("not") })
}

func joined(decisive bool, part func() (node, error), more func() bool) (node, error) {
	var parts []node
	for len(parts) == 0 || more() {
		n, err := part()
		if err != nil {
			return nil, err
		}
		parts = append(parts, n)
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return junction{parts, decisive}, nil
}

func (p *parser) operand() (node, error) {
	p.depth++
	defer func() { p.depth-- }()
	switch p.terms++; {
	case p.depth > maxNesting:
		return nil, fmt.Errorf("it is nested more than %d levels deep", maxNesting)
	case p.terms > maxTerms:
		return nil, fmt.Errorf("it has more than %d terms", maxTerms)
	case len(p.words) == 0:
		return nil, errors.New("it ends where a term should follow")
	case p.take("not"):
		inner, err := p.operand()
		return negation{inner}, err
	case p.take("("):
		inner, err := p.disjunction()
		if err == nil && !p.take(")") {
			err = errors.New(`a "(" has no ")"; brackets need a space on each side`)
		}
		return inner, err
	}
	word := p.words[0]
	p.words = p.words[1:]
	return p.term(word)
}

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

func (p *parser) term(word string) (node, error) {
	const letters = "GPIJTLNSE"
	kinds := [len(letters)]Kind{Grain, GrainPCRE, Pillar, PillarPCRE, Trusted, List, Nodegroup, IPCIDR, PCRE}
	letter := strings.IndexByte(letters, word[0])
	switch {
	case isOperator(word):
		return nil, fmt.Errorf("want a term before %q", word)
	case word[0] == '(':
		return nil, errors.New("brackets need a space on each side")
	case len(word) > 3 && word[2] == '@' && strings.IndexByte("GPIJT", word[0]) >= 0:
		return p.parse(word[3:], kinds[letter], word[1:2])
	case len(word) < 2 || word[1] != '@' || word[0] < 'A' || word[0] > 'Z':
		return p.parse(word, Glob, "")
	case letter < 0:
		return nil, fmt.Errorf("%s is not one of G@, P@, I@, J@, T@, L@, N@, S@ and E@", word[:2])
	case len(word) == 2:
		return nil, fmt.Errorf("nothing follows %s", word)
	}
	return p.parse(word[2:], kinds[letter], ":")
}

func (p *parser) nodegroup(name string) (node, error) {
	definition, found := p.nodegroups.Get(name)
	if !found {
		return nil, errors.New(strings.TrimSuffix(fmt.Sprintf("there is no nodegroup %q; %s", name, diag.DidYouMean(name, p.nodegroups.Names())), "; "))
	}
	if slices.Contains(p.open, name) {
		return nil, fmt.Errorf("nodegroup %q contains itself", name)
	}
	p.open = append(p.open, name)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	var words []string
	switch definition := definition.(type) {
	case string:
		words = strings.Fields(definition)
	case *value.List:
		for _, item := range definition.Items {
			words = append(words, listedWords(value.Str(item))...)
		}
	default:
		return nil, fmt.Errorf("nodegroup %q must be a target or a list, not a %s", name, value.TypeName(definition))
	}
	return p.members(words)
}

// listedWords keeps a list item such as "G@os:Rocky Linux" whole, but splits one that is an expression.
func listedWords(item string) []string {
	words := strings.Fields(item)
	if len(words) > 1 && !slices.ContainsFunc(words, isOperator) {
		return []string{item}
	}
	return words
}

// members guesses, as Salt does, whether a nodegroup is an expression, regular expressions or plain names.
func (p *parser) members(words []string) (node, error) {
	if slices.ContainsFunc(words, func(word string) bool {
		return isOperator(word) || strings.Contains(word, "*") || strings.Contains(word[1:min(len(word), 3)], "@")
	}) {
		return p.compound(words)
	}
	if slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, `([{\?}])`) }) {
		return p.parse(strings.Join(words, "|"), PCRE, "")
	}
	return p.parse(strings.Join(words, ","), List, "")
}

// junction is "or" if a true part decides it, and "and" if a false one does.
type junction struct {
	parts    []node
	decisive bool
}

// A part that fails matters only if no other part decides the answer.
func (j junction) matches(h *Host) (bool, error) {
	var failure error
	for _, part := range j.parts {
		matched, err := part.matches(h)
		if err != nil {
			failure = err
		} else if matched == j.decisive {
			return matched, nil
		}
	}
	return failure == nil && !j.decisive, failure
}

type negation struct{ inner node }

func (n negation) matches(h *Host) (bool, error) {
	matched, err := n.inner.matches(h)
	return err == nil && !matched, err
}
