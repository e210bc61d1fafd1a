package pillar

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func scope(t *testing.T) *call.Scope {
	setup := calltest.New(t, nil, Functions()).Setup
	setup.Pillars = func(_ context.Context, environment string) (*value.Map, error) {
		if environment == "broken" {
			return nil, errors.New("a.sls:2: bad")
		}
		return value.MapOf("env", environment, "db", value.MapOf("hosts", value.NewList("a", "b")), "ntp::servers", value.NewList("t")), nil
	}
	return call.NewScope(setup)
}

func TestReadingPillar(t *testing.T) {
	calltest.Expect(t, scope(t), `
		pillar.get db:hosts:1 => 'b'
		pillar.get absent => ''
		pillar.get absent None => None
		pillar.get ntp::servers:0 => 't'
		pillar.get env pillarenv=dev => 'dev'
		pillar.get db {"hosts":["z"],"port":1} merge=True => {'hosts': ['a', 'b'], 'port': 1}
		pillar.get db {"hosts":["z"]} merge=True merge_nested_lists=True => {'hosts': ['z', 'a', 'b']}
		pillar.get db:hosts [b,z] merge=True => ['b', 'z', 'a']
		pillar.get db:hosts {"k":1} merge=True => ['a', 'b']
		pillar.items db pillar={"db":{"port":2}} unmask=True => {'db': {'hosts': ['a', 'b'], 'port': 2}}
		pillar.raw db => {'hosts': ['a', 'b']}
		pillar.item db:hosts:0 absent => {'db:hosts:0': 'a', 'absent': ''}
		pillar.ls => ['env', 'db', 'ntp::servers']
		pillar.keys db => ['hosts']
		pillar.keys env => ERROR not a mapping
		pillar.obfuscate db => {'db': {'hosts': ['<str>', '<str>']}}
		pillar.filter_by {"b":1} db:hosts => 1
		pillar.items pillarenv=broken => ERROR a.sls:2
		pillar.get x default=1 pillarenv=broken => ERROR a.sls:2`)
}

func TestRaiseOnMissingSparesAKeyWithADefault(t *testing.T) {
	s := scope(t)
	s.Config.PillarRaiseOnMissing = true
	calltest.Expect(t, s, "pillar.get absent => ERROR no key \"absent\"\npillar.get absent 1 => 1")
}

func TestSecretsAreShownOnlyWithUnmask(t *testing.T) {
	for _, function := range []string{"pillar.get", "pillar.item", "pillar.items", "pillar.raw"} {
		for _, unmask := range []bool{false, true} {
			setup := scope(t).Setup
			setup.Pillars = func(context.Context, string) (*value.Map, error) { return value.MapOf("password", "short"), nil }
			got := call.NewScope(setup).Execute(t.Context(), call.Request{Function: function, Args: []value.Value{"password"}, Kwargs: value.MapOf("unmask", unmask)})
			if strings.Contains(value.Repr(got.Value), "short") != unmask || got.Retcode != 0 {
				t.Errorf("%s unmask=%v: %s", function, unmask, value.Repr(got.Value))
			}
		}
	}
}
