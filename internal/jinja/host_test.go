package jinja

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

var errLocked = errors.New("locked")

func hostEnvironment() *Environment {
	show := Function(func(c *Call) (value.Value, error) {
		return value.Repr(value.Tuple(c.Args)) + value.Repr(c.Named), nil
	})
	lazy := LazyFunc(func(context.Context) (value.Value, error) { return "forced", nil })
	return &Environment{
		Cache:  &Cache{},
		Loader: files{"data": "\n{{ own_name }} HERE"},
		Globals: value.MapOf("show", show, "own_name", "main", "lazy", lazy, "box", value.MapOf("a", lazy, "l", value.NewList(lazy)),
			"locked", LazyFunc(func(context.Context) (value.Value, error) { return nil, errLocked })),
		Filters: map[string]Function{
			"show": show, "upper": show, "lenient": show,
			"where": func(c *Call) (value.Value, error) {
				output, _ := Rendered(c.Args[0])
				return placeOf(output), nil
			},
			"method": func(c *Call) (value.Value, error) {
				result, found, err := c.CallMethod(c.Args[0], c.Args[1].(string), c.Args[2:], c.Named)
				return value.Tuple{result, found}, err
			},
			"variable": func(c *Call) (value.Value, error) { return c.Variables().At(c.Args[0].(string)), nil },
		},
		TakeUndefined: []string{"lenient"},
		Tags: []syntax.Tag{
			{Name: "import_where", Kind: syntax.ImportTag, Filter: "where"},
			{Name: "load_where", Kind: syntax.CaptureTag, End: "endload", Filter: "where"},
			{Name: "profile", Kind: syntax.LabelTag, End: "endprofile"},
		},
	}
}

func TestHostsExtendTheLanguage(t *testing.T) {
	for text, want := range map[string]string{
		"{{ show(range(2), {1: 2}.keys(), 'a'|e, [1]|select, k=['<'|e, [1]|select]) }}":                     "([0, 1], [1], 'a', [1]){'k': ['&lt;', [1]]}",
		"{{ 1|upper(2) }}{{ [1]|map('show', a=2)|first }}":                                                  "(1, 2){}(1,){'a': 2}",
		"{{ nope|lenient }}{{ show(1, nope) }}":                                                             "(Undefined,){}(1, Undefined){}",
		"{{ lazy }}{{ box.a|length }}{{ box['a'] == box.get('a') }}{% for v in box.l %}{{ v }}{% endfor %}": "forced6Trueforced",
		"{% if false %}{{ locked }}{% endif %}":                                                             "",
		"{% import 'data' as a %}{% import 'data' as b with context %}{{ a }}{{ b }}":                       "\ndata HERE\nmain HERE",
		"{% import_where 'data' as w %}{{ w }}":                                                             "data:2:16",
		"{% load_where as w %} HERE{% endload %}{{ w }}":                                                    "main:1:23",
		"{% profile as 'x' %}{% set a = 1 %}b{% endprofile %}{{ a }}":                                       "b1",
		"{{ 'a b'|method('split', maxsplit=1) }}{{ 1|method('split') }}":                                    "(['a', 'b'], True)(None, False)",
		"{% set a = 1 %}{{ 'a'|variable }}{{ 'own_name'|variable }}":                                        "1main",
	} {
		if got, err := render(t, hostEnvironment(), text, nil); err != nil || got.Text != want {
			t.Errorf("%s: got %q, %v, want %q", text, got.Text, err, want)
		}
	}
}

func TestAnUnmappedRenderStillMapsWhatTagsRead(t *testing.T) {
	env := hostEnvironment()
	env.Unmapped = true
	got, err := render(t, env, "{% set s %}\nHERE{% endset %}{% import_where 'data' as a %}{% load_where as b %}{{ s }}{% endload %}{{ a }} {{ b }}", nil)
	if err != nil || got.Text != "data:2:16 main:2:68" || got.Map.Locate(1, 1).String() != "main" {
		t.Errorf("got %q, %v", got.Text, err)
	}
}

func TestTheHostHearsOfRandomness(t *testing.T) {
	for text, want := range map[string]bool{"{{ [1, 2]|random }}": true, "{{ ['ab']|map('random')|list }}": true, "{{ lipsum() }}": true, "{{ [1]|last }}": false} {
		heard := false
		if must(render(t, &Environment{OnRandom: func() { heard = true }}, text, nil)); heard != want {
			t.Errorf("%s: heard is %v", text, heard)
		}
	}
}

func TestHostErrorsKeepTheirCauseAndGainAPlace(t *testing.T) {
	if _, err := render(t, hostEnvironment(), "\n{{ locked.a }}", nil); !errors.Is(err, errLocked) || err.Error() != "main:2: locked" {
		t.Errorf("got %v", err)
	}
	for _, text := range []string{"{{ nope|show }}", "{{ show(nope) }}"} {
		if _, err := render(t, hostEnvironment(), text, nil); err == nil || !strings.Contains(err.Error(), `"nope" is undefined`) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestConcurrentRendersShareOnlyTheParsedTree(t *testing.T) {
	env, _ := setting()
	var renders sync.WaitGroup
	for i := range 8 {
		renders.Go(func() {
			got, err := render(t, env, "{% from 'lib' import box %}{% do box.append(i) %}{{ box }}", value.MapOf("i", i))
			if want := fmt.Sprintf("[%d]", i); err != nil || got.Text != want {
				t.Errorf("got %q, %v, want %q", got.Text, err, want)
			}
		})
	}
	renders.Wait()
}

func TestCacheKeepsWhatIsUsedAndDropsTheRest(t *testing.T) {
	var cache Cache
	parse := func(text string) *syntax.Template {
		template, _ := cache.parse(text, Options{}, nil)
		return template
	}
	used, unused := parse("used"), parse("unused")
	for i := range 12 {
		parse(fmt.Sprint(i, strings.Repeat("x", generationBytes/4)))
		if parse("used") != used {
			t.Fatal("a template in use was parsed again")
		}
	}
	if parse("unused") == unused {
		t.Error("an unused template was kept")
	}
}
