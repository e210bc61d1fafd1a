package render_test

import (
	"errors"
	"testing"

	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

func deferredTo(answer value.Value, err error) value.Value {
	return (&value.Deferred{Function: "f", Args: []value.Value{answer}}).BoundTo(func() (value.Value, error) { return answer, err })
}

func TestADeferredValueInAContainerActsAsItsAnswer(t *testing.T) {
	pillar := func(wrap func(value.Value) value.Value) *value.Map {
		return value.MapOf(
			"texts", value.NewList("b", wrap("Secret"), wrap("B")), "numbers", value.NewList(wrap(41), 1),
			"named", value.MapOf("k", wrap("Secret"), "j", "z"), "users", value.NewList(wrap(value.MapOf("u", "ada"))),
			"rows", value.NewList(value.MapOf("u", wrap("Z")), value.MapOf("u", wrap("a"))),
			"nested", value.NewList(wrap(value.NewList(1, 2)), value.NewList(wrap(value.NewList(3)))),
		)
	}
	plain := newScope(t, nil).WithPillar(pillar(func(v value.Value) value.Value { return v }))
	deferred := plain.WithPillar(pillar(func(v value.Value) value.Value { return deferredTo(v, nil) }))
	for _, expression := range []string{
		"texts | join(',')", "texts | sort", "texts | max", "texts | unique | list", "texts | select('string') | list",
		"texts | select('match', 'S') | list", "texts | map('length') | list", "texts | map('regex_replace', 'S', 'x') | list",
		"texts | reverse | map('upper') | list", "texts | reverse | sort", "texts | list | sort", "texts[1:] | min", "texts < ['b', 'T']",
		"texts | json", "texts | yaml", "texts.index('B')", "numbers | sum", "numbers | avg", "numbers | min",
		"named.values() | sort", "named | dictsort(by='value')", "named | urlencode", "named.items() | map('last') | map('lower') | list",
		"named.k and ','.join(pillar.texts)", "named.k and '{k:>9}'.format(**pillar.named)", "named.k and '%(k)9s' % pillar.named",
		"named.k and '{0[0]:04d}'.format(pillar.numbers)", "named.k and range(*pillar.numbers[::-1]) | length",
		"users | map(attribute='u') | list", "users | selectattr('u', 'eq', 'ada') | list", "users | groupby('u') | list",
		"rows | sort(attribute='u')", "rows | join(attribute='u')", "nested | flatten",
	} {
		source := "{{ pillar." + expression + " }}"
		want, err := template(t, plain, "jinja", source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := template(t, deferred, "jinja", source); err != nil || got != want {
			t.Errorf("%s gave %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestADeferredValueThatIsNotUsedIsNotCalled(t *testing.T) {
	s := newScope(t, nil).WithPillar(value.MapOf("l", value.NewList("a", deferredTo(nil, errors.New("called")))))
	got, err := template(t, s, "jinja", "{{ pillar.l | length }}{{ pillar.l | first }}{% for x in pillar.l %}.{% endfor %}")
	if err != nil || got != "2a.." {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABinarySecretKeepsItsBytesWhenPrinted(t *testing.T) {
	const data = value.Bytes("\xff\x00\r\nkey\x80")
	s := newScope(t, files{"a/init.sls": "contents: {{ pillar.key }}"}).WithPillar(value.MapOf("key", deferredTo(data, nil), "open", value.Bytes("x")))
	s.Secrets.Add(data, secret.Fetched)
	if got, err := template(t, s, "jinja", "{{ pillar.key }}{{ pillar.open }}"); err != nil || got != string(data)+"b'x'" {
		t.Errorf("the file template gave %q, %v", got, err)
	}
	if got, err := sls(t, s); err != nil || !value.Equal(got, value.MapOf("contents", data)) {
		t.Errorf("the SLS gave %s, %v", value.Repr(got), err)
	}
}
