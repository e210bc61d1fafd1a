package pillar

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/secret/seal"
	"github.com/natron-cm/natron/internal/value"
)

const guarded = "-- secret.sls --\npassword: s3cret\n-- roles/web.sls --\nweb: 1\n-- roles/db.sls --\npassword: s3cret\n-- a.sls --\n"

func TestAGrainCannotAddKeysOrIncludes(t *testing.T) {
	for _, c := range [][2]string{
		{"k: {{ grains.g }}", "x\ninclude: [secret]"},
		{"k: {{ grains.g }}", "x\radmin: true"},
		{"k: {{ grains.g }}", "{admin: true}"},
		{"k: {{ grains.g|trim|lower }}", "X\nADMIN: 1\n"},
		{"k: {{ salt['grains.get']('g').split('.')[0] }}", "x\nadmin: 1.example"},
		{"k: '{{ grains.g }}'", "x'\nadmin: 'y"},
		{"k: |\n  {{ grains.g }}", "x\nadmin: 1"},
		{"k:\n  - {{ grains.g }}", "admin: true"},
		{"k: {a: {{ grains.g }}}", "x,admin"},
		{"#!jinja|yaml\nk: {a: {{ grains.g }}, b: {{ tpldir }}}", "x,admin"},
		{"{% for r in grains.g.split(',') %}{{ r }}: 1\n{% endfor %}include: [roles.{{ grains.g }}]", "web,secret"},
		{"include: [roles.{{ grains.g }}]", "web, secret"},
		{"include:\n  - roles.{{ grains.g }}", "*"},
		{"{{ grains.g }}: [secret]", "include"},
		{"p: &p {admin: 1}\nk: {{ grains.g }}", "*p"},
		{"{% for name, v in grains.items() if name == 'g' %}k: {{ v }}{% endfor %}", "x\nadmin: 1"},
	} {
		f := newFixture(t, guarded+c[0])
		f.Cache = &Cache{}
		for range 2 {
			if got := f.compile("web", "g", c[1]); !strings.Contains(got, `grain "g" would add keys`) || !strings.Contains(got, "a.sls") {
				t.Errorf("%q with %q: %s", c[0], c[1], got)
			}
		}
	}
}

func TestOrdinaryUsesOfGrainsPass(t *testing.T) {
	for _, c := range []struct {
		template string
		grain    value.Value
		want     string
	}{
		{"k: {{ grains.g|json }}", "x\nadmin: 1", `{'k': 'x\nadmin: 1'}`},
		{"k: {{ grains.g|yaml }}", value.MapOf("a b", "it's [x], y"), `{'k': {'a b': "it's [x], y"}}`},
		{"k: {{ grains.g }}", value.NewList("::1", "fe80::"), "{'k': ['::1', 'fe80::']}"},
		{"k: {{ grains.g }}", "Xeon(R) Gold, 2.5GHz [x]", "{'k': 'Xeon(R) Gold, 2.5GHz [x]'}"},
		{"{{ grains.g }}: 1", "o'brien-1.example", `{"o'brien-1.example": 1}`},
		{"k: {{ grains.g.split(',')[1] }}", "a,b", "{'k': 'b'}"},
		{"{% for r in grains.g.split(',') %}{{ r }}: 1\n{% endfor %}", "a,b", "{'a': 1, 'b': 1}"},
		{"{% for r in grains.g.split(', ') %}{{ r }}: 1\n{% endfor %}", "a, b", "{'a': 1, 'b': 1}"},
		{"include:\n  - roles.{{ grains.g }}", "web", "{'web': 1}"},
		{"k: 1", "unread\nadmin: 1", "{'k': 1}"},
	} {
		newFixture(t, guarded+c.template).expect(c.want, "web", "g", c.grain)
	}
}

func TestNoGrainGivesAFileMoreKeys(t *testing.T) {
	pieces := []string{"\n", "\r", "\u0085", "\u2028", " ", "  ", "\t", ":", ": ", "- ", "? ", ",", "{", "}", "[", "]", "'", `"`, `\`, "#", "*p", "<<", "|", "x", "admin", "include", "secret"}
	places := []string{"k: G", "k: 'G'", `k: "G"`, "k: [G]", "k: {a: G}", "k:\n  - G", "k:\n  G", "k: |\n  G", "k: G:80", "k: a G b"}
	f := newFixture(t, guarded)
	rapid.Check(t, func(r *rapid.T) {
		place := rapid.SampledFrom(places).Draw(r, "place")
		f.write("-- a.sls --\np: &p {q: 1}\n" + strings.Replace(place, "G", "{{ grains.g }}", 1))
		keys := func(grain string) (count int) {
			if data, err := Compile(t.Context(), f.host("web", "g", grain), f.Request); err == nil {
				outline(data, "", func(string, *value.Origin) { count++ })
			}
			return count
		}
		if grain := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(r, "grain"), ""); keys(grain) > keys("plain") {
			r.Fatalf("%q gives %s", grain, f.compile("web", "g", grain))
		}
	})
}

func TestAGrainCannotHaveASecretDecrypted(t *testing.T) {
	f := newFixture(t, "")
	keys, err := seal.EnsureKeys(f.setup.Config.AgeKeyPath())
	if err != nil {
		t.Fatal(err)
	}
	public, err := keys.Public()
	if err != nil {
		t.Fatal(err)
	}
	encrypt := func(plain string) string {
		sealed, err := seal.Encrypt([]byte(plain), []string{public})
		if err != nil {
			t.Fatal(err)
		}
		return "!encrypted " + sealed
	}
	own, other := encrypt("its-own"), encrypt("not-its-own")
	f.write("-- a.sls --\n{% if grains.id == 'db' %}db: " + other + "{% endif %}\nown: " + own + "\nk: {{ grains.g|join }}")
	f.expect("{'own': 'its-own', 'k': 'a!b'}", "web", "g", "a!b")
	for _, grain := range []value.Value{other, value.NewList(other[:1], other[1:])} {
		if got := f.compile("web", "g", grain); !strings.Contains(got, `grain "g" would be decrypted`) {
			t.Errorf("got %s", got)
		}
	}
	if _, _, _, found := seal.CutGPG(withoutSyntax("-----BEGIN PGP MESSAGE----- x -----END PGP MESSAGE-----")); found {
		t.Error("a PGP message is taken for harmless")
	}
}
