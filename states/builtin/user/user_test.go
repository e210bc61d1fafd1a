//go:build unix

package user

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/command"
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

// directory is a name service with root and one more user, whose name it takes in any case.
type directory struct {
	command.System
	stopsEarly bool // At the first key that it lacks.
	starts     int
}

func (*directory) LookPath(program string) (string, error) { return program, nil }

func (d *directory) Run(_ context.Context, spec command.Spec) (result command.Result, _ error) {
	d.starts++
	root, _ := os.ReadFile("/etc/" + spec.Argv[1])
	for _, key := range spec.Argv[2:] {
		switch {
		case key == "0":
			result.Stdout += regexp.MustCompile(`(?m)^[^:\n]+:[^:\n]*:0:.*\n`).FindString(string(root))
		case spec.Argv[1] == "passwd" && strings.EqualFold(key, "natron-U700"):
			result.Stdout += "natron-U700:*:70001:0::/:/bin/sh\n"
		default:
			if result.Code = 2; d.stopsEarly {
				return result, nil
			}
		}
	}
	return result, nil
}

func TestADryRunAsksAboutManyNewUsersAtOnceAndStillFindsTheDirectorys(t *testing.T) {
	for stopsEarly, mostStarts := range map[bool]int{false: 250, true: 3100} {
		h, names := statetest.New(t, nil, Types()), &directory{stopsEarly: stopsEarly}
		h.Runner = names
		for i, r := range h.DryRun("{% for i in range(1000) %}\nnatron-u{{ i }}: {user.present: [createhome: False, usergroup: {{ i != 700 }}]}\n{% endfor %}") {
			if isNew := strings.HasSuffix(r.Comment, "set to be added"); isNew != (i != 700) {
				t.Fatal(statetest.Describe(r))
			}
		}
		if names.starts > mostStarts {
			t.Errorf("getent was started %d times, want at most %d", names.starts, mostStarts)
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
