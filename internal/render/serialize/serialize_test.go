package serialize

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := saltyaml.Load(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func options(t *testing.T, text string) *value.Map {
	t.Helper()
	m, _ := parse(t, text).(*value.Map)
	return m
}

func TestFormatsWriteAsSaltAndReadBack(t *testing.T) {
	for _, c := range []struct{ format, source, options, want string }{
		{"yaml", "{b: [1], a: é}", "", "a: \"\\xE9\"\nb: [1]"},
		{"yaml", "{b: [1], a: é}", "{default_flow_style: no, allow_unicode: yes, width: .inf}", "a: é\nb:\n- 1"},
		{"json", "{b: [1], a: é}", "", `{"b": [1], "a": "é"}`},
		{"json", "{b: 1, a: 2}", "{indent: 1, sort_keys: yes, separators: [',', ':']}", "{\n \"a\":2,\n \"b\":1\n}"},
		{"toml", `{t: {u: {k: 1.5}}, a b: ['x\x'], r: [{n: 1, s: {k: yes}}, {n: 2}]}`, "",
			"\"a b\" = [ \"x\\\\x\",]\n[[r]]\nn = 1\n\n[r.s]\nk = true\n[[r]]\nn = 2\n\n[t.u]\nk = 1.5\n"},
		{"configparser", `{s: {a: "1\n2", b: 5%, c: ~}}`, "{allow_no_value: yes}", "[s]\na = 1\n\t2\nb = 5%\nc\n\n"},
		{"msgpack", "{a: [200, -1, 1.5, ~, !!binary /w==]}", "", "\x81\xa1a\x95\xcc\xc8\xff\xcb?\xf8\x00\x00\x00\x00\x00\x00\xc0\xc4\x01\xff"},
		{"keyvalue", "{a: b c, d: e=f}", "{separator: ' = '}", "a = b c\nd = e=f"},
	} {
		v := parse(t, c.source)
		if got, err := Dump(c.format, v, options(t, c.options)); got != c.want || err != nil {
			t.Errorf("%s of %s is %q, %v; want %q", c.format, c.source, got, err, c.want)
		}
		if got, err := Load(c.format, c.want, options(t, c.options)); !value.Equal(got, v) || err != nil {
			t.Errorf("%s %q reads as %s, %v", c.format, c.want, value.Repr(got), err)
		}
	}
}

func TestPythonWrapsAsPprint(t *testing.T) {
	got, err := Dump("python", parse(t, "{b: [one two three four, 2], 1: ~}"), options(t, "{width: 22}"))
	if want := "{'1': None,\n 'b': ['one two '\n       'three four',\n       2]}"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTOMLKeepsOrderAndDates(t *testing.T) {
	const text = "z = 1979-05-27\na = 1979-05-27T07:32:00Z\n\n[m]\ny = 1\nb = 2\n"
	v, err := Load("toml", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Dump("toml", v, nil); got != text {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestINISectionsInheritDefaults(t *testing.T) {
	got, err := Load("configparser", "; note\r\n[DEFAULT]\r\nA: 1\r\n[s]\r\nb = x:y\r\n", nil)
	if value.Repr(got) != "{'s': {'a': '1', 'b': 'x:y'}}" {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	failure := func(_ value.Value, err error) error { return err }
	for want, err := range map[string]error{
		"not one of":         failure(Dump("plist", nil, nil)),
		`"indnet"`:           failure(Dump("json", nil, options(t, "{indnet: 2}"))),
		"does not implement": failure(Dump("yaml", nil, options(t, "{canonical: yes}"))),
		"no null":            failure(Dump("toml", parse(t, "{a: [~]}"), nil)),
		"only hold a map":    failure(Dump("configparser", parse(t, "{a: 1}"), nil)),
		"can only write":     failure(Load("python", "{}", nil)),
		"line 3":             failure(Load("configparser", "[s]\na=1\nA=2", nil)),
		"too few bytes":      failure(Load("msgpack", "\xdd\xff\xff\xff\xff", nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
