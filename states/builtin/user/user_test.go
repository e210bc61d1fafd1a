//go:build unix

package user

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/states/builtin/group"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

// Changes to accounts are tested on booted hosts, in test/hosts.

func TestUsersWithNothingToChangeStartNoProcess(t *testing.T) {
	h := statetest.New(t, nil, Types())
	h.Runner = commandtest.Expect(t)
	for _, r := range h.DryRun("{% for i in range(500) %}\nu{{ i }}: {user.present: [name: root, uid: 0, gid: 0, createhome: False]}\n{% endfor %}") {
		if r.Changed() || r.Status == engine.Failed {
			t.Fatal(statetest.Describe(r))
		}
	}
}

func TestADryRunSeesTheAccountsThatItWouldCreate(t *testing.T) {
	results := statetest.New(t, nil, Types(), group.Types()).DryRun(`
natron-crew: group.present
natron-ann: {user.present: [gid: natron-crew, password: $6$secret]}
again: {user.present: [name: natron-ann, gid: natron-crew, password: $6$secret]}
members: {group.present: [name: natron-crew, addusers: [natron-ann]]}
natron-bo: {user.present: [groups: [natron-nosuch]]}`)
	for i, want := range []engine.Status{engine.Pending, engine.Pending, engine.Succeeded, engine.Pending, engine.Failed} {
		if got := statetest.Describe(results[i]); results[i].Status != want || strings.Contains(got, "secret") {
			t.Error(got)
		}
	}
}

func TestPasswordRules(t *testing.T) {
	for _, c := range []struct {
		has, give string
		enforce   bool
		lock      *bool
		want      string
	}{
		{"old", "new", true, nil, "[{u new}]"},
		{"old", "new", false, nil, "[]"},
		{"!", "new", false, nil, "[{u new}]"},
		{"!same", "same", true, nil, "[{u same}]"},
		{"!same", "same", true, new(true), "[]"},
		{"!old", "new", true, new(true), "[{u new} {u true}]"},
		{"old", "!", true, nil, "[{u !}]"},
		{"!", "!", true, nil, "[]"},
		{"!old", "", true, new(false), "[{u false}]"},
		{"!", "", true, new(false), "[]"},
	} {
		changes, err := Password{Password: args.Text(c.give), Enforce: c.enforce, Lock: c.lock}.hashChanges(accounts.Shadow{Name: "u", Hash: c.has}, "!")
		if got := fmt.Sprint(changes); got != c.want || err != nil {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}
