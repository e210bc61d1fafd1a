package match

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/value"
)

func sampleHost() Host {
	list := value.NewList
	return Host{
		ID: "web01.example.test",
		Grains: value.MapOf("os", "Debian", "osfullname", "Debian GNU/Linux", "cpus", 4, "up", true, "roles", list("web", "cache"),
			"site", value.MapOf("city", "Oslo", "racks", list(value.MapOf("row", 7))), "mac", "aa:bb:cc", "none", value.MapOf(),
			"ipv4", list("127.0.0.1", "192.0.2.10"), "ipv6", list("2001:db8::10"), "pp_role", "web"),
		Trusted: value.MapOf("certname", "web01.example.test", "extensions", value.MapOf("pp_role", "db", "certname", "master")),
		Pillar:  func() (*value.Map, error) { return value.MapOf("plan", value.MapOf("tier", "gold")), nil },
	}
}

func sampleGroups() *value.Map {
	return value.MapOf("web", "web* and G@os:Debian", "either", "db* or web*", "nested", "N@web and not db*", "loop", "N@loop",
		"names", value.NewList("db1", "web01.example.test"), "patterns", value.NewList(`db\d`, `web\d+`),
		"words", value.NewList("G@osfullname:Debian GNU/Linux", "and", "web* or db*"), "number", 5)
}

func TestEachKindMatchesAsSaltDoes(t *testing.T) {
	for kind, cases := range map[Kind]struct{ yes, no []string }{
		Glob: {[]string{"*", "web0?.*", "web01.example.test", "[uvw]eb*", "T@pp_role:d*"}, []string{"web01", "WEB*", "T@pp_role:web"}},
		List: {[]string{"a,web01.example.test", "a, web01.example.test"}, []string{"web01", "web*"}},
		PCRE: {[]string{`web\d+`, `(?!db).*test$`}, []string{"example"}},
		Grain: {
			[]string{"os:debian", "os:Deb*", "cpus:4", "up:true", "roles:cache", "roles:0:web", "site:city", "site:*", "site:*:oslo", "site:racks:row:7", "mac:aa:bb:*", "*:Debian"},
			[]string{"OS:Debian", "roles:db", "absent:*", "none:*", "site:Oslo", "site:*:Bergen"},
		},
		GrainPCRE:   {[]string{"site:city:(Bergen|oslo)", `os:\D+`, "os:(?:Deb|Ub)"}, []string{"os:ebian"}},
		Pillar:      {[]string{"plan:tier:g*"}, []string{"plan:tier:silver"}},
		PillarPCRE:  {[]string{"plan:tier:g.ld"}, []string{"plan:tier:old"}},
		PillarExact: {[]string{"plan:tier:gold"}, []string{"plan:tier:g*"}},
		Trusted:     {[]string{"pp_role:db", "extensions:pp_role:db", "certname:web01.*"}, []string{"pp_role:web", "certname:master", "os:Debian"}},
		IPCIDR:      {[]string{"192.0.2.10", "192.0.2.0/24", "192.0.0.0/255.255.0.0", "2001:db8::/32"}, []string{"192.0.2.1", "10.0.0.0/8", "::1"}},
		Nodegroup:   {[]string{"web", "nested", "names", "patterns", "words"}, nil},
		Compound: {
			[]string{"web* and G@os:Debian", "db* and mail* or P@os:Deb.an", "( db* or E@^web ) and not L@a,b", "web* not db*", "G|@site|city|Oslo", "T@pp_role:db and S@192.0.2.0/24 and I@plan:tier:gold and J@plan:tier:go"},
			[]string{"not web*", "db* and ( mail* or web* )", "db* and N@either", "not N@either"},
		},
	} {
		for _, expression := range slices.Concat(cases.yes, cases.no) {
			target, err := Parse(expression, kind, sampleGroups())
			if err != nil {
				t.Errorf("%s %q: %v", kind, expression, err)
				continue
			}
			if got, err := target.Matches(sampleHost()); err != nil || got != slices.Contains(cases.yes, expression) {
				t.Errorf("%s %q = %v, %v", kind, expression, got, err)
			}
		}
	}
}

func TestMalformedTargetsSayWhatIsWrong(t *testing.T) {
	for expression, want := range map[string]string{
		" ": "empty", "a and": "ends where", "or a": "want a term", "a b": `before "b"`, "( a": `has no ")"`, "a )": `has no "("`,
		"(a or b)": "space on each side", "G@os": "want KEY:VALUE", "R@x": "not one of", "G@": "nothing follows", "S@10.0.0.1/8": "host bits",
		"S@x": "not an IP address", "N@nsted": `did you mean "nested"`, "N@loop": "contains itself", "N@number": "must be a target",
		"E@(": "E@(", "P@os:(": "P@os", strings.Repeat("not ", 200) + "a": "nested more than",
	} {
		if _, err := Parse(expression, Compound, sampleGroups()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", expression, err, want)
		}
	}
}

func TestNodegroupsThatDoubleAreRefused(t *testing.T) {
	groups := value.MapOf("0", "a*")
	for i := range 40 {
		groups.Set(strconv.Itoa(i+1), "N@"+strconv.Itoa(i)+" or N@"+strconv.Itoa(i))
	}
	if _, err := Parse("40", Nodegroup, groups); err == nil || !strings.Contains(err.Error(), "terms") {
		t.Fatal(err)
	}
}

func TestABrokenPillarFailsOnlyTargetsThatDependOnIt(t *testing.T) {
	host := sampleHost()
	host.Pillar = func() (*value.Map, error) { return nil, errors.New("broken") }
	for expression, fails := range map[string]bool{"I@a:b": true, "not I@a:b": true, "web* and I@a:b": true, "I@a:b and db*": false} {
		target, _ := Parse(expression, Compound, nil)
		if matched, err := target.Matches(host); matched || (err != nil) != fails {
			t.Errorf("%s = %v, %v", expression, matched, err)
		}
	}
}

func TestIDsListsOnlyNamedHosts(t *testing.T) {
	for expression, want := range map[string][]string{"a": {"a"}, "L@b,a,b": {"b", "a"}, "a*": nil, "not a": nil} {
		target, _ := Parse(expression, Compound, nil)
		if got, ok := target.IDs(); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%s: %v, %v", expression, got, ok)
		}
	}
}

func TestCompoundTargetsFollowBooleanLogic(t *testing.T) {
	var draw func(t *rapid.T, depth int) (string, bool)
	draw = func(t *rapid.T, depth int) (string, bool) {
		if depth == 0 || rapid.Bool().Draw(t, "leaf") {
			if rapid.Bool().Draw(t, "truth") {
				return "G@roles:web", true
			}
			return "db*", false
		}
		a, x := draw(t, depth-1)
		b, y := draw(t, depth-1)
		c, z := draw(t, depth-1)
		return "( " + a + " or not " + b + " and " + c + " )", x || !y && z
	}
	rapid.Check(t, func(t *rapid.T) {
		expression, want := draw(t, 4)
		target, err := Parse(expression, Compound, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := target.Matches(sampleHost()); got != want {
			t.Fatalf("%s = %v", expression, got)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"web* and not ( G@site:*:os* or N@nested )", `P|@os|\w+ or S@::/0`, "T@*:*:* L@a,b", "J@plan:(?:a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		target, err := Parse(expression, Compound, sampleGroups())
		if err != nil {
			return
		}
		opposite, err := Parse("not ( "+expression+" )", Compound, sampleGroups())
		if err != nil {
			return // One level too deep.
		}
		a, errA := target.Matches(sampleHost())
		b, errB := opposite.Matches(sampleHost())
		if errA == nil && errB == nil && a == b {
			t.Fatalf("%q and its negation are both %v", expression, a)
		}
	})
}
