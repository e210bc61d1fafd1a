package access

import (
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

func FuzzRules(f *testing.F) {
	for _, seed := range []string{"ana:\n  - targets: ['web*']\n    functions: ['test.*']\n    environments: [base]\n    runners: [jobs.*]\n    pillar: true\n", "a: []"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := parseRules([]byte(text))
		if err != nil {
			return
		}
		for name, own := range rules {
			g := Grant{limited: true, name: name, rules: own, trusted: func(string) *value.Map { return nil }}
			if g.MayRun([]string{"web1"}, call.Request{Function: "test.ping"}, call.Function{}) == nil && !g.Sees("web1") {
				t.Errorf("%s may command a minion that it cannot see", name)
			}
		}
	})
}
