package jinja

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

func anyInteger() *rapid.Generator[value.Value] {
	return rapid.Custom(func(t *rapid.T) value.Value {
		return value.FromBig(new(big.Int).Lsh(big.NewInt(rapid.Int64().Draw(t, "n")), rapid.SampledFrom([]uint{0, 0, 1, 70}).Draw(t, "shift")))
	})
}

func anyValue(depth int) *rapid.Generator[value.Value] {
	choices := []*rapid.Generator[value.Value]{
		rapid.Just[value.Value](nil), rapid.Bool().AsAny(), anyInteger(), rapid.String().AsAny(),
		rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).AsAny(),
	}
	if depth > 0 {
		items := rapid.SliceOfN(anyValue(depth-1), 0, 4)
		choices = append(choices,
			rapid.Map(items, func(items []value.Value) value.Value { return value.NewList(items...) }),
			rapid.Map(items, func(items []value.Value) value.Value { return value.Tuple(items) }),
			rapid.Map(items, func(items []value.Value) value.Value {
				dict := &value.Map{}
				for i, item := range items {
					dict.Set(fmt.Sprint("k", i), item)
				}
				return dict
			}))
	}
	return rapid.OneOf(choices...)
}

func renderIn(t *rapid.T, text string, vars *value.Map) Output {
	output, err := (&Environment{}).Render(t.Context(), &diag.File{Name: "main", Text: text}, vars)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return output
}

func TestAPrintedValueReadsBackAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(3).Draw(t, "value")
		if got := renderIn(t, "{{ ["+value.Repr(v)+"] }}", nil).Text; got != value.Repr(value.NewList(v)) {
			t.Fatalf("%s became %s", value.Repr(v), got)
		}
	})
}

func TestIdentitiesHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vars := value.MapOf("a", anyInteger().Draw(t, "a"), "b", anyInteger().Draw(t, "b"),
			"s", rapid.String().Draw(t, "s"), "i", rapid.IntRange(-9, 9).Draw(t, "i"), "l", value.ListOf(rapid.SliceOf(rapid.Int()).Draw(t, "l")))
		for _, identity := range []string{
			"a + b - b == a", "a * b == b * a", "b == 0 or a // b * b + a % b == a", "b == 0 or (a % b)|abs < b|abs", "a ** 2 == a * a",
			"('%x' % a)|int(base=16) == a", "'{:,}'.format(a).replace(',', '')|int == a",
			"s[:i] ~ s[i:] == s", "s[::-1] == s|reverse", "s|list|join == s", "s.split('a')|join('a') == s", "s.splitlines(true)|join == s",
			"s.encode().decode() == s", "l[:i] + l[i:] == l", "l|sort|reverse|list == l|sort(true)", "l|batch(3)|sum(start=[]) == l", "l|slice(3)|sum(start=[]) == l",
		} {
			if renderIn(t, "{{ "+identity+" }}", vars).Text != "True" {
				t.Fatal(identity)
			}
		}
	})
}

// Each line of text holds its own number, and is wrapped in blocks at random.
func TestEveryOutputLineMapsToItsSourceLine(t *testing.T) {
	blocks := [][2]string{
		{"{% if true %}", "{% endif %}"}, {"{% for i in range(2) -%}", "{% endfor %}"}, {"{% filter indent(2) %}", "{% endfilter %}"},
		{"{% macro m() %}", "{% endmacro %}{{ m()|indent(3) }}"}, {"{% set s %}", "{% endset %}{{ s }}"}, {"{{ '\\n' }}{% with %}", "{% endwith %}"},
	}
	rapid.Check(t, func(t *rapid.T) {
		var lines, closers []string
		for _, choice := range rapid.SliceOfN(rapid.IntRange(-6, len(blocks)), 1, 25).Draw(t, "lines") {
			switch {
			case choice == len(blocks) && len(closers) > 0:
				lines, closers = append(lines, closers[0]), closers[1:]
			case choice >= 0 && choice < len(blocks):
				lines, closers = append(lines, blocks[choice][0]), slices.Insert(closers, 0, blocks[choice][1])
			default:
				lines = append(lines, fmt.Sprint("  main:", len(lines)+1))
			}
		}
		output := renderIn(t, strings.Join(append(lines, closers...), "\n"), nil)
		for i, line := range strings.Split(output.Text, "\n") {
			if want := strings.TrimSpace(line); want != "" && output.Map.Locate(i+1, 0).String() != want {
				t.Fatalf("%s maps to %s", want, output.Map.Locate(i+1, 0))
			}
		}
	})
}

func TestNoBuiltinPanicsOnOddArguments(t *testing.T) {
	odd := strings.Fields(`nope none true 0 -1 2 9223372036854775807 (-9223372036854775807-1) 2**70 1.5 1e308*10 '' 'a' 'é,%s{}' ('<'|e) 'a'.encode()
		[] [1,'a'] [[1,2]] (1,) {} {'a':[]} range(3) {1:2}.items() ({1:2}.keys()-[]) ([1]|select) range namespace() ([[1]]|groupby(0))[0]`)
	tables := builtins()
	var forms []string
	for prefix, group := range map[string][]map[string]builtin{
		"|": {tables.filters}, "is": {tables.tests},
		".": {tables.markup, tables.bytes, tables.list, tables.dict, tables.set, tables.integer, tables.float},
	} {
		for _, table := range group {
			for name := range maps.Keys(table) {
				forms = append(forms, " "+prefix+" "+name)
			}
		}
	}
	slices.Sort(forms)
	rapid.Check(t, func(t *rapid.T) {
		args := strings.Join(rapid.SliceOfN(rapid.SampledFrom(odd), 0, 3).Draw(t, "args"), ", ")
		subject := rapid.SampledFrom(odd).Draw(t, "subject")
		for _, form := range forms {
			checkRender(t, &Environment{MaxSteps: 10_000}, fmt.Sprintf("{{ [(%s)%s(%s)] }}", subject, form, args), nil)
		}
	})
}

// checkRender wants an output that can be mapped, or an error with a place.
func checkRender(t rapid.TB, env *Environment, text string, vars *value.Map) {
	output, err := env.Render(context.Background(), &diag.File{Name: "main", Text: text}, vars)
	if err != nil {
		if d := diag.From(err)[0]; d.Pos.Line == 0 || d.Detail() == "" {
			t.Fatalf("%q: %v has no line", text, err)
		}
		return
	}
	for line := range min(strings.Count(output.Text, "\n")+2, 50) {
		if output.Map.Locate(line, line%4).File == nil {
			t.Fatalf("%q: line %d of the output has no file", text, line)
		}
	}
}

func FuzzRender(f *testing.F) {
	for i, c := range recordedCases() {
		f.Add(c.template, uint8(i%8))
	}
	env, vars := setting()
	env.MaxSteps, env.Tags = 20_000, hostEnvironment().Tags
	f.Fuzz(func(t *testing.T, text string, options uint8) {
		env.Options, env.AllowUndefined = Options{TrimBlocks: options&1 != 0, LstripBlocks: options&1 != 0}, options&2 != 0
		if options&4 != 0 {
			env.LineStatementPrefix, env.LineCommentPrefix = "%", "##"
		}
		checkRender(t, env, text, vars.Copy())
	})
}
