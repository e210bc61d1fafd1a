package render_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/value"
)

// FuzzFormats feeds the languages that templates hand their strings to, and the serializers' readers.
func FuzzFormats(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -2.5e3, "\ud83d\ude00\n", null, true], "b": {"c": 123456789012345678901234567890}}`, "[a]\nb = 1\nc = [2.5, 'x']\n[[d.e]]\n", "[a]\nb: c\n  d\n",
		"a=b\n# c\n", "\x82\xa1a\x01\xa1b\x92\xc0\xcb\x00\x00\x00\x00\x00\x00\x00\x00", "%-5s %+08.2f %#x %%", "%(a)r", "{0!r:*^9} {1:+,.2f} {2:#010b} {a[b]:{2}}",
		"10.0.0.1/30", "fe80::1%a", "00:11:22:aa:bb:cc", "2020-01-02 03:04:05", "%Y-%m-%d %H:%M %j", "1.5e3", "-1e1000", "1 GiB", "a:b",
		"{% for k, v in pillar.ports %}{{ k|upper }}{# a #}{% endfor %}{% if 1 %}a{% endif %}",
	} {
		f.Add(seed)
	}
	s := newScope(f, nil)
	expressions := []string{
		"x % ('é', 2.5, 7)", "x % {'a': 1}", "x.format('é', 2.5, 7, a={'b': 1})", "'{:{}}'.format(-2.5, x)", "'{:{}}'.format(7, x)", "x | int(base=0)", "x | float",
		"x | to_num", "x | ipaddr", "x | ip_host", "x | network_size", "x | mac_str_to_bytes", "x | strftime", "0 | strftime(x)", "x | human_to_bytes", "{'a': {'b': 1}} | traverse(x)",
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkJSON(t, text)
		for _, format := range []string{"json", "toml", "configparser", "keyvalue", "msgpack"} {
			checkSerializer(t, format, text)
		}
		for _, expression := range expressions {
			_, err := render.Template(t.Context(), s, render.Text{Engine: "jinja", Name: "t", Source: []byte("{{ " + expression + " }}"), Vars: value.MapOf("x", text)})
			if err != nil && diag.From(err)[0].Pos.Line != 1 {
				t.Errorf("%s: %v has no line", expression, err)
			}
		}
		if !strings.Contains(text, "salt") {
			_, _ = render.Template(t.Context(), s, render.Text{Engine: "pongo2", Name: "t", Source: []byte(text)})
		}
	})
}

// checkJSON holds the reader to the standard library's.
func checkJSON(t *testing.T, text string) {
	if len(text) > value.MaxDepth && strings.Count(text, "[")+strings.Count(text, "{") >= value.MaxDepth {
		return
	}
	plain, err := value.ParseJSON(text)
	if valid := json.Valid([]byte(text)); valid != (err == nil) {
		t.Errorf("valid JSON: %v, but the error is %v", valid, err)
	}
	if placed, failure := serialize.LoadJSON(text, &diag.File{Name: "f", Text: text}); err == nil && (failure != nil || value.Repr(placed) != value.Repr(plain)) {
		t.Errorf("with places, %s becomes %s, %v", value.Repr(plain), value.Repr(placed), failure)
	}
}

// checkSerializer wants what was read and written to be readable again.
func checkSerializer(t *testing.T, format, text string) {
	v, err := serialize.Load(format, text, nil)
	if err != nil {
		return
	}
	// Infinity is written as Python writes it, which is not JSON.
	if written, err := serialize.Dump(format, v, nil); err == nil && !strings.Contains(written, "Infinity") {
		if _, err := serialize.Load(format, written, nil); err != nil {
			t.Errorf("%s: %s is written as %q: %v", format, value.Repr(v), written, err)
		}
	}
}
