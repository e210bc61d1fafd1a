package jinja

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func globals() *value.Map {
	return value.MapOf(
		"range", builtin(newRange), "dict", builtin(newDict), "namespace", builtin(newNamespace),
		"cycler", builtin(newCycler), "joiner", builtin(newJoiner), "lipsum", builtin(lipsum),
	)
}

func newRange(c *Call) (value.Value, error) {
	start, stop, step := 0, 0, 1
	var err error
	if len(c.Args) < 2 {
		err = c.Unpack("stop", &stop)
	} else {
		err = c.Unpack("start", &start, "stop", &stop, "step?", &step)
	}
	if err != nil {
		return nil, err
	}
	if step == 0 || step == math.MinInt {
		return nil, errors.New("a range's step cannot be zero")
	}
	count := python.StepsBetween(start, stop, step)
	if count > MaxRange {
		return nil, fmt.Errorf("the range is longer than the limit of %d numbers", MaxRange)
	}
	return numberRange{python.Stride{Start: start, Step: step, Count: count}, stop}, nil
}

func newDict(c *Call) (value.Value, error) {
	dict := &value.Map{}
	return dict, c.update(dict, c.Args)
}

type namespace struct{ attributes value.Map }

func newNamespace(c *Call) (value.Value, error) {
	ns := &namespace{}
	return ns, c.update(&ns.attributes, c.Args)
}

func (*namespace) TypeName() string           { return "Namespace" }
func (ns *namespace) Names() iter.Seq[string] { return ns.attributes.Names() }
func (ns *namespace) Contents() []value.Value { return []value.Value{&ns.attributes} }

func (ns *namespace) Repr() string { return "<Namespace " + reprInside(&ns.attributes) + ">" }

func (ns *namespace) Attr(name string) (value.Value, bool) { return ns.attributes.Get(name) }

type cycler struct {
	items    value.Tuple
	position int
}

func newCycler(c *Call) (value.Value, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("cycler needs at least one item")
	}
	return &cycler{items: slices.Clone(c.Args)}, c.noNames()
}

func (*cycler) TypeName() string { return "Cycler" }
func (*cycler) Repr() string     { return "<Cycler>" }

func (cy *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "items":
		return cy.items, true
	case "pos":
		return cy.position, true
	case "current":
		return cy.items[cy.position], true
	case "reset":
		return builtin(func(c *Call) (value.Value, error) { cy.position = 0; return nil, c.Unpack() }), true
	case "next":
		return builtin(func(c *Call) (value.Value, error) {
			current := cy.items[cy.position]
			cy.position = (cy.position + 1) % len(cy.items)
			return current, c.Unpack()
		}), true
	}
	return nil, false
}

func newJoiner(c *Call) (value.Value, error) {
	separator, next := value.Value(", "), value.Value("")
	return builtin(func(c *Call) (value.Value, error) {
		current := next
		next = separator
		return current, c.Unpack()
	}), c.Unpack("sep?", &separator)
}

// random is the engine's only source of chance.
func (r *renderer) random(below int) int {
	if r.env.OnRandom != nil {
		r.env.OnRandom()
	}
	return rand.IntN(below) //nolint:gosec // Jinja's random is not for secrets either.
}

func lipsum(c *Call) (value.Value, error) {
	count, asHTML, fewest, most := 5, true, 20, 100
	if err := c.Unpack("n?", &count, "html?", &asHTML, "min?", &fewest, "max?", &most); err != nil {
		return nil, err
	}
	if fewest < 1 || most <= fewest || count < 0 || count > MaxRange/most {
		return nil, fmt.Errorf("lipsum needs 0 < min < max, and makes at most %d words", MaxRange)
	}
	vocabulary := strings.Fields("lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et dolore magna aliqua")
	paragraphs := make([]string, count)
	for i := range paragraphs {
		words := make([]string, fewest+c.frame.random(most-fewest))
		for j := range words {
			words[j] = vocabulary[c.frame.random(len(vocabulary))]
		}
		if paragraphs[i] = python.Capitalize(strings.Join(words, " ")) + "."; asHTML {
			paragraphs[i] = "<p>" + paragraphs[i] + "</p>"
		}
	}
	if asHTML {
		return markup(strings.Join(paragraphs, "\n")), nil
	}
	return strings.Join(paragraphs, "\n\n"), nil
}
