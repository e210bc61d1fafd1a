package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func link(t *testing.T, files map[string]string) *Program {
	t.Helper()
	return Load(t.Context(), calltest.New(t, files), []top.Entry{{Environment: "base", SLS: "main"}}).Link()
}

func ids(chunks []*Chunk) (names []string) {
	for _, c := range chunks {
		names = append(names, c.ID)
	}
	return names
}

func TestMistakesNameTheLineThatTheUserWrote(t *testing.T) {
	for sls, want := range map[string]string{
		"a:\n  - pkg:\n    - installed":                                    `main.sls:1: the id "a" must hold states`,
		"{% for i in [1] %}\n\n{% endfor %}\na:\n  test.nop:\n":            "main.sls:5: the arguments of test.nop",
		"a:\n  test.nop:\n    - name:x":                                    `main.sls:3: the state "a" has a stray word "name:x"`,
		"a:\n  test:\n    - name: x":                                       `main.sls:2: "test" under the id "a" names no function`,
		"a:\n  test.nop: []\n  test.fail: []":                              `main.sls:3: the id "a" has two test states`,
		"80:\n  test.nop":                                                  "main.sls:1: the id 80 is a int",
		"include:\n  - other\n  - otehr":                                   `main.sls:3: No matching sls found for 'otehr' in env 'base'; did you mean "other"?`,
		"include:\n  - ...x":                                               "main.sls:2: the relative include",
		"include: [other]\no:\n  test.nop":                                 `other.sls:1: the id "o" is already used at main.sls:2`,
		"include: [other]\nextend:\n  o:\n    file:\n      - mode: 600":    `main.sls:3: cannot extend "o": this run has no file state`,
		"a:\n  test.nop:\n    - require: b":                                "main.sls:3: require of the state \"a\" must be a list",
		"a:\n  test.nop:\n    - watch_in:\n      - file: a":                "main.sls:4: watch_in names `file: a`, which is not in this run; that is a test state",
		"a:\n  test.nop: [require: [b]]\nb:\n  test.nop: [onchanges: [a]]": "\"a\" waits for itself (main.sls:2: a has require on `id: b`; main.sls:4: b has onchanges on `id: a`)",
	} {
		if err := link(t, map[string]string{"main.sls": sls, "other.sls": "o:\n  test.nop"}).Problems.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", sls, err, want)
		}
	}
}

func TestARepeatedArgumentFailsItsStateButRepeatedRequisitesAddUp(t *testing.T) {
	p := link(t, map[string]string{"main.sls": `
a:
  test.nop:
    {% for n in 'xy' %}
    - name: {{ n }}
    {% endfor %}
b: {test.nop: [require: [c], require: [d], comment: same, comment: same]}
c: test.nop
d: test.nop`})
	if err := p.Chunks[0].Problems.Err(); err == nil || !strings.HasPrefix(err.Error(), `main.sls:5: the state "a" gives "name" more than once`) {
		t.Errorf("got %v", err)
	}
	if got := ids(p.Sequence); !slices.Equal(got, []string{"a", "c", "d", "b"}) || len(p.Chunks[1].Problems)+len(p.Problems) > 0 {
		t.Errorf("ran %v with %v", got, p.Chunks[1].Problems)
	}
}

func TestRequisitesFindWhatUsersMean(t *testing.T) {
	for sls, want := range map[string]string{
		"a: {test.nop: [require: ['b[0]']]}\nb[0]: test.nop":                            "b[0] a",
		"a1: {test.nop: [require: [test: a*]]}\na2: test.nop":                           "a2 a1",
		"include: [bundle]\na: {test.nop: [order: 1, require: [sls: bundle]]}":          "o a",
		"a: {test.nop: [names: [x, y]]}\nb: {test.nop: [require_in: [test: y]]}":        "a b a",
		"exclude: [id: a]\na: test.nop\nb: {test.nop: [watch_in: [test: a], use_in: ]}": "b",
		"a: {test.nop: [require: [c]]}\nb: {test.nop: [prereq: [a]]}\nc: test.nop":      "c b a",
		"a: {test.nop: [require: [b]]}\nb: {test.nop: [prereq: [a]]}":                   "b a",
		"a: test.nop\nb: {test.nop: [prereq: [a]]}\nc: {test.nop: [prereq: [b]]}":       "c b a",
	} {
		p := link(t, map[string]string{"main.sls": sls, "bundle.sls": "include: [other]", "other.sls": "o: test.nop"})
		for _, c := range p.Chunks {
			p.Problems = append(p.Problems, c.Problems...)
		}
		if got := strings.Join(ids(p.Sequence), " "); got != want || len(p.Problems) > 0 {
			t.Errorf("%s\nran %s, want %s; %v", sls, got, want, p.Problems)
		}
	}
}

func TestTheOrderHonoursEveryRequisiteAndNeverVaries(t *testing.T) {
	scope := calltest.New(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		// A state may only need those of a lower rank, so there is no cycle.
		ranks := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}).Draw(t, "ranks")
		arguments, needs := make([]string, len(ranks)), [][2]string{}
		for range rapid.IntRange(0, 15).Draw(t, "edges") {
			late := rapid.IntRange(1, len(ranks)-1).Draw(t, "late")
			early := rapid.IntRange(0, late-1).Draw(t, "early")
			kind := rapid.SampledFrom([]string{"require", "watch", "onchanges", "onfail"}).Draw(t, "kind")
			if needs = append(needs, [2]string{fmt.Sprint("s", early), fmt.Sprint("s", late)}); rapid.Bool().Draw(t, "inward") {
				arguments[early] += fmt.Sprintf("%s_in: [test: s%d], ", kind, late)
			} else {
				arguments[late] += fmt.Sprintf("%s: [s%d], ", kind, early)
			}
		}
		var sls string
		var written []string
		for _, rank := range ranks {
			sls, written = sls+fmt.Sprintf("s%d: {test.nop: [%s]}\n", rank, arguments[rank]), append(written, fmt.Sprint("s", rank))
		}
		rendered, err := saltyaml.Load(sls, &diag.File{})
		if err != nil {
			t.Fatal(err)
		}
		high := LoadValue(t.Context(), scope, &File{}, rendered)
		p := high.Link()
		order := ids(p.Sequence)
		if len(p.Problems) > 0 || len(order) != len(ranks) || !slices.Equal(order, ids(high.Link().Sequence)) || !slices.Equal(ids(p.Chunks), written) {
			t.Fatalf("ran %v: %v", order, p.Problems)
		}
		for _, need := range needs {
			if slices.Index(order, need[0]) > slices.Index(order, need[1]) {
				t.Fatalf("%s ran before %s in %v", need[1], need[0], order)
			}
		}
		if len(needs) == 0 && !slices.Equal(order, written) {
			t.Fatalf("with no requisites ran %v", order)
		}
	})
}

func TestNamesOnBothSidesOfAnInwardRequisiteShareOneLink(t *testing.T) {
	p := link(t, map[string]string{"main.sls": `
late: {test.nop: [names: {{ range(100) | map('string') | list }}]}
other: test.nop
early:
  test.nop:
    - names: [a, b: [comment: own], c: [require_in: [other]]]
    - require_in: [late]`})
	for _, c := range p.Chunks[:101] {
		want := map[string]string{"late": "a b c", "other": "c"}[c.ID]
		var got []string
		for ref := range c.Required {
			got = append(got, ref.Name)
		}
		if strings.Join(got, " ") != want || len(c.Requisites) != 1 || c.ID == "late" && c.Requisites[0].Targets != p.Chunks[0].Requisites[0].Targets {
			t.Fatalf("%s requires %v through %d links, want %s through one that is shared", c.Name, got, len(c.Requisites), want)
		}
	}
	if got := ids(p.Sequence[:4]); p.Problems.Err() != nil || !slices.Equal(got, []string{"early", "early", "early", "late"}) {
		t.Errorf("the run starts with %v: %v", got, p.Problems.Err())
	}
}

func TestManyStatesOnEachSideShareOneRequisite(t *testing.T) {
	p := link(t, map[string]string{"big.sls": "{% for i in range(50) %}\nx{{ i }}: test.nop\n{% endfor %}", "main.sls": `
include: [big]
{% for i in range(50) %}
w{{ i }}: {test.nop: [require_in: [sls: big, x0], watch_in: [test: 'x*'], prereq: [asked]]}
{% endfor %}
asked: test.nop`})
	for _, c := range p.Chunks[1:50] {
		if len(c.Requisites) != 2 || c.Requisites[0].Targets != p.Chunks[1].Requisites[0].Targets || len(slices.Collect(c.Required)) != 100 {
			t.Fatalf("%s has %d requisites, want two that are shared", c.ID, len(c.Requisites))
		}
	}
	if asked := p.Chunks[100]; len(asked.Requisites) != 1 || len(slices.Collect(asked.EachRequisite)) != 50 {
		t.Errorf("the target of the prereqs has %d requisites, want one of 50 parts", len(asked.Requisites))
	}
}

func TestSharedRequisitesKeepTheOrderInWhichTheyAreWritten(t *testing.T) {
	scope := calltest.New(t, nil)
	meanings := map[string][]string{"s*": {"s0", "s1", "s2", "s3", "s4", "s5"}, "s[012]": {"s0", "s1", "s2"}, "s[23]": {"s2", "s3"}, "s2": {"s2"}}
	rapid.Check(t, func(t *rapid.T) {
		var sls string
		required, dependents := map[string][]string{}, map[string][]string{}
		for _, id := range rapid.Permutation(strings.Fields("s0 s1 s2 s3 s4 s5 w0 w1 w2 w3")).Draw(t, "ids") {
			patterns := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(meanings))), 0, 2).Draw(t, "patterns")
			sls += fmt.Sprintf("%s: {test.nop: [require_in: %s]}\n", id, value.Repr(value.ListOf(patterns)))
			for _, pattern := range patterns {
				for _, target := range meanings[pattern] {
					if target != id || pattern == id {
						required[target], dependents[id] = append(required[target], id), append(dependents[id], target)
					}
				}
			}
		}
		rendered, err := saltyaml.Load(sls, &diag.File{})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range LoadValue(t.Context(), scope, &File{}, rendered).Link().Chunks {
			var joined, each, depending []string
			for ref := range c.Required {
				joined = append(joined, ref.ID)
			}
			for r := range c.EachRequisite {
				each = append(each, r.Pattern)
			}
			for ref := range c.Dependents {
				depending = append(depending, ref.ID)
			}
			slices.Sort(depending)
			slices.Sort(dependents[c.ID])
			if !slices.Equal(joined, required[c.ID]) || !slices.Equal(each, joined) || !slices.Equal(depending, dependents[c.ID]) {
				t.Fatalf("%s requires %v or %v, want %v; its dependents are %v, want %v", c.ID, joined, each, required[c.ID], depending, dependents[c.ID])
			}
		}
	})
}

func BenchmarkLink(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		rendered := value.NewMap(size)
		for i := range size {
			needs := value.NewList(value.MapOf("test", fmt.Sprint("s", i+1)), value.MapOf("test", fmt.Sprintf("s%d?", (i+size)/10)))
			rendered.Set(fmt.Sprint("s", i), value.MapOf("test.nop", value.NewList(value.MapOf("require", needs))))
		}
		scope := calltest.New(b, nil)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				LoadValue(b.Context(), scope, &File{}, rendered).Link()
			}
		})
	}
}
