// Package jmespath evaluates JMESPath (jmespath.org/specification.html) on template values.
// The Go libraries work on Go maps, so their results come in a different order on each run.
package jmespath

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/value"
)

const (
	maxTokens = 1000
	maxSteps  = 10_000_000
)

// Search returns what an expression picks from data.
func Search(expression string, data value.Value) (value.Value, error) {
	q := &query{}
	q.scan(expression)
	run := q.expression(0)
	if q.peek(0) != "" {
		q.unexpected()
	}
	if q.err == nil {
		data = run(data)
	}
	if q.err != nil {
		return nil, fmt.Errorf("JMESPath %q: %w", expression, q.err)
	}
	return data, nil
}

// A step maps the current value to a result. One that fails sets its query's err.
type step func(current value.Value) value.Value

// query is one expression, as it is parsed and then run.
type query struct {
	tokens []string // Those not yet parsed.
	steps  int
	err    error // The first.
}

func (q *query) fail(format string, operands ...any) value.Value {
	if q.err == nil {
		q.err, q.tokens = fmt.Errorf(format, operands...), nil
	}
	return nil
}

var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[A-Za-z_]\w*|-?\d+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` +
		"`(?:[^`\\\\]|\\\\.)*`" + `|\[[]?]|\|\||&&|[<>=!]=|\S`)
})

func (q *query) scan(expression string) {
	if q.tokens = token().FindAllString(expression, maxTokens+1); len(q.tokens) > maxTokens {
		q.fail("the expression has more than %d parts", maxTokens)
	}
}

// peek is "" at the end.
func (q *query) peek(ahead int) string {
	if ahead >= len(q.tokens) {
		return ""
	}
	return q.tokens[ahead]
}

func (q *query) accept(token string) bool {
	found := q.peek(0) == token
	if found {
		q.tokens = q.tokens[1:]
	}
	return found
}

func (q *query) expect(token string) {
	if !q.accept(token) {
		q.unexpected()
	}
}

func (q *query) unexpected() {
	if q.peek(0) == "" {
		q.fail("the expression is incomplete")
	}
	q.fail("unexpected %s", q.peek(0))
}

// How tightly operators bind. Those from projectionPower up continue a projection.
const (
	pipePower = iota + 1
	orPower
	andPower
	comparisonPower
	flattenPower
	projectionPower
	filterPower
	dotPower
	notPower
	bracketPower
)

func power(token string) int {
	switch token {
	case "|":
		return pipePower
	case "||":
		return orPower
	case "&&":
		return andPower
	case "==", "!=", "<", "<=", ">", ">=":
		return comparisonPower
	case "[]":
		return flattenPower
	case "[?":
		return filterPower
	case ".":
		return dotPower
	case "[":
		return bracketPower
	}
	return 0
}

func identity(current value.Value) value.Value { return current }

func chain(first, then step) step {
	return func(current value.Value) value.Value { return then(first(current)) }
}

func (q *query) expression(above int) step {
	left := q.operand()
	for operator := q.peek(0); power(operator) > above; operator = q.peek(0) {
		q.expect(operator)
		left = q.infix(left, operator)
	}
	return left
}

func (q *query) infix(left step, operator string) step {
	switch operator {
	case ".":
		return chain(left, q.afterDot(dotPower))
	case "[":
		return chain(left, q.subscript())
	case "[]", "[?":
		return chain(left, q.listProjection(operator))
	case "|":
		return chain(left, q.expression(pipePower))
	}
	right := q.expression(power(operator))
	return func(current value.Value) value.Value {
		a := left(current)
		if power(operator) == comparisonPower {
			return compare(operator, a, right(current))
		}
		if isTrue(a) == (operator == "||") {
			return a
		}
		return right(current)
	}
}

func (q *query) operand() step {
	token := q.peek(0)
	switch {
	case q.accept("@"):
		return identity
	case q.accept("*"):
		return q.project(mapValues, projectionPower)
	case q.accept("[]"), q.accept("[?"):
		return q.listProjection(token)
	case q.accept("{"):
		return q.selectMap()
	case q.accept("["):
		if _, err := strconv.Atoi(q.peek(0)); err == nil || q.peek(0) == ":" || q.peek(0) == "*" && q.peek(1) == "]" {
			return q.subscript()
		}
		return q.selectList()
	case q.accept("("):
		defer q.expect(")")
		return q.expression(0)
	case q.accept("!"):
		return chain(q.expression(notPower), func(v value.Value) value.Value { return !isTrue(v) })
	case q.accept("&"):
		reference := q.expression(0)
		return func(value.Value) value.Value { return reference }
	case len(token) > 1 && (token[0] == '\'' || token[0] == '`'):
		q.expect(token)
		v := q.literal(token)
		return func(value.Value) value.Value { return v }
	}
	name := q.name()
	if q.accept("(") {
		return q.call(name)
	}
	return func(current value.Value) value.Value {
		m, _ := current.(*value.Map)
		return m.At(name)
	}
}

func (q *query) literal(token string) value.Value {
	quote := token[:1]
	text := strings.ReplaceAll(token[1:len(token)-1], `\`+quote, quote)
	if quote == "`" {
		if v, err := value.ParseJSON(text); err == nil {
			return v
		}
		return strings.TrimSpace(text) // The older form, `text`, which Python's library still takes.
	}
	return text
}

func (q *query) name() string {
	token := q.peek(0)
	name, isName := token, token != "" && strings.ContainsAny(strings.ToLower(token[:1]), "abcdefghijklmnopqrstuvwxyz_")
	if strings.HasPrefix(token, `"`) {
		parsed, _ := value.ParseJSON(token)
		name, isName = parsed.(string)
	}
	if !isName {
		q.unexpected()
		return ""
	}
	q.expect(token)
	return name
}

func (q *query) afterDot(above int) step {
	switch next := q.peek(0); {
	case q.accept("["):
		return q.selectList()
	case q.accept("{"):
		return q.selectMap()
	case next != "*" && strings.ContainsAny(next[:min(len(next), 1)], "@[(!&'`"):
		q.unexpected()
	}
	return q.expression(above)
}

// list parses expressions up to a closing token.
func (q *query) list(closing string, parse func() step) func(value.Value) []value.Value {
	steps := []step{parse()}
	for q.accept(",") {
		steps = append(steps, parse())
	}
	q.expect(closing)
	return func(current value.Value) []value.Value {
		results := make([]value.Value, len(steps))
		for i, run := range steps {
			results[i] = run(current)
		}
		return results
	}
}

func (q *query) whole() step { return q.expression(0) }

func (q *query) selectList() step {
	items := q.list("]", q.whole)
	return func(current value.Value) value.Value {
		if current == nil {
			return nil
		}
		return value.NewList(items(current)...)
	}
}

func (q *query) selectMap() step {
	var names []string
	values := q.list("}", func() step {
		names = append(names, q.name())
		q.expect(":")
		return q.whole()
	})
	return func(current value.Value) value.Value {
		if current == nil {
			return nil
		}
		m := value.NewMap(len(names))
		for i, v := range values(current) {
			m.Set(names[i], v)
		}
		return m
	}
}
