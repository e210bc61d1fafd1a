package jmespath

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

const document = `{"z": {"p": [1, 2], "a b": 0}, "a": {"p": [3]}, "m": [{"n": "x", "v": 2}, {"n": "y", "v": -1.5}, {"v": 0}]}`

func TestSearch(t *testing.T) {
	data, _ := value.ParseJSON(document)
	for expression, want := range map[string]string{
		`z."a b"`: "0", "z.none.deeper": "None", "*.p": "[[1, 2], [3]]", "*.p[]": "[1, 2, 3]", "*.p[0]": "[1, 3]", "*.p | [0]": "[1, 2]",
		"m[*].n": "['x', 'y']", "m[1:].v": "[-1.5, 0]", "m[::-2].v": "[0, 2]", "m[-1].v": "0", "m[5]": "None",
		"m[?v >= `0`].v": "[2, 0]", "m[?n == 'y' || !n].v": "[-1.5, 0]", "m[?v].v": "[2, -1.5, 0]", "(none || a).p": "[3]",
		"{k: keys(@), l: [a.p[0], `true`]}": "{'k': ['z', 'a', 'm'], 'l': [3, True]}", "`1` == `true`": "False",
		"sort_by(m, &v)[].v": "[-1.5, 0, 2]", "[min(z.p), max_by(m, &v).n, sum(z.p), avg(z.p), abs(m[1].v), ceil(m[1].v)]": "[1, 'x', 3, 1.5, 1.5, -1]",
		"[contains(z.p, `2`), starts_with('ab', 'a'), length('é'), reverse('ab'), type(z), to_number('1'), to_string(a)]": `[True, True, 1, 'ba', 'object', 1, '{"p":[3]}']`,
		"[merge(z, a).p, not_null(none, `1`), to_array(`1`), values(a), join('-', m[].n), map(&n, m)]":                    "[[3], 1, [1], [[3]], 'x-y', ['x', 'y', None]]",
		"a.": "incomplete", "a b": "unexpected b", "nope(a)": "no function nope", "length(`1`)": "not number", "m[::0]": "cannot be 0", "keys(a, a)": "takes 1",
	} {
		got, err := Search(expression, data)
		if err == nil && value.Repr(got) != want || err != nil && !strings.Contains(fmt.Sprint(errors.Unwrap(err)), want) {
			t.Errorf("%s gives %s, %v; want %s", expression, value.Repr(got), err, want)
		}
	}
}

func FuzzSearchNeverPanics(f *testing.F) {
	f.Add("m[?v > `0`].{a: [n, length(@)]} | sort_by(@, &a[0])[::-1]")
	f.Add("*.p[] || !(map(&abs(v), m))")
	data, _ := value.ParseJSON(document)
	f.Fuzz(func(t *testing.T, expression string) {
		if got, err := Search(expression, data); err != nil && got != nil {
			t.Errorf("both %v and %v", got, err)
		}
	})
}
