//go:build unix

package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

func newHost(t *testing.T, files map[string]string) *statetest.Host {
	h := statetest.New(t, files)
	h.Types, h.Functions = builtin.Types(), catalog.Functions()
	return h
}

// sketch gives each result as its id and one of = (no change), + (changed), ? (pending) and ! (failed).
func sketch(results []*engine.Result) string {
	var words []string
	for _, r := range results {
		mark := map[engine.Status]string{engine.Succeeded: "=", engine.Pending: "?", engine.Failed: "!"}[r.Status]
		if mark == "=" && r.Changed() {
			mark = "+"
		}
		words = append(words, r.ID+mark)
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, results []*engine.Result, want string) {
	t.Helper()
	if got := sketch(results); got != want {
		t.Errorf("got %s, want %s", got, want)
		for _, r := range results {
			t.Log(statetest.Describe(r))
		}
	}
}

func TestParallelStatesRunTogetherAndAreWaitedFor(t *testing.T) {
	// Neither end of a pipe opens until the other does.
	expect(t, newHost(t, nil).Apply(`
pipe: {cmd.run: [name: mkfifo @WORK@/p]}
write: {cmd.run: [name: echo hi > @WORK@/p, parallel: True, timeout: 60]}
read: {cmd.run: [name: cat @WORK@/p > @WORK@/got; exit 1, parallel: True, timeout: 60]}
blocked: {test.nop: [require: [read]]}
check: {cmd.run: [name: grep hi @WORK@/got, onfail: [read], require: [write]]}`), "pipe+ write+ read! blocked! check+")
}

func TestOneFailureAmongThePrereqsOnAStateStopsTheLaterOnes(t *testing.T) {
	for _, parallel := range []string{"False", "True"} {
		expect(t, newHost(t, nil).Apply(`
target: test.succeed_with_changes
a: {test.succeed_with_changes: [prereq: [target]]}
b: {test.fail_without_changes: [prereq: [target], parallel: `+parallel+`]}
c: {test.succeed_with_changes: [prereq: [target]]}`), "a+ b! c! target!")
	}
}

func TestADryRunForgivesOnlyWhatAnEarlierStateCouldProvide(t *testing.T) {
	const needy = "f: {file.managed: [name: @WORK@/d/f, contents: x]}\n"
	h := newHost(t, nil)
	expect(t, h.DryRun("t: test.succeed_with_changes\n"+needy), "t? f!")
	expect(t, h.DryRun("c: {cmd.run: [name: mkdir @WORK@/d]}\n"+needy+"s: {file.managed: [name: @WORK@/s, source: 'salt://none']}"), "c? f? s!")
	h.Conform("d: {file.directory: [name: @WORK@/d]}\n" + needy + "c: {cmd.run: [name: exit 1, creates: @WORK@/d/f]}")
}

func TestUnknownArgumentsAreNeverSilent(t *testing.T) {
	h := newHost(t, map[string]string{"t": "{{ users }} {{ content }}"})
	results := h.Apply(`
slip: {file.managed: [name: @WORK@/a, mdoe: 600]}
templated: {file.managed: [name: @WORK@/b, source: 'salt://t', template: jinja, mdoe: 600]}
variables: {file.managed: [name: @WORK@/c, source: 'salt://t', template: jinja, users: 1, content: 2]}
odd: {file.managed: [name: @WORK@/d, requires: [x]]}
theirs: {test.nop: [provider: other]}`)
	expect(t, results, "slip! templated! variables+ odd+ theirs!")
	if want := `main.sls:2: file.managed has no argument "mdoe"; did you mean "mode"?`; results[0].Comment != want {
		t.Errorf("got %s", results[0].Comment)
	}
	if len(results[2].Warnings) > 0 || !strings.Contains(strings.Join(results[3].Warnings, ""), `did you mean "require"`) {
		t.Errorf("got warnings %v and %v", results[2].Warnings, results[3].Warnings)
	}
}

func TestCommonArgumentsReachTheHost(t *testing.T) {
	h := newHost(t, nil)
	expect(t, h.Apply(`
env: {environ.setenv: [name: COLOUR, value: teal]}
sees: {cmd.run: [name: test $COLOUR = teal, unless: test -z "$COLOUR"]}
private: {file.managed: [name: @WORK@/f, contents: x, umask: 077]}
dry: {file.managed: [name: @WORK@/never, test: True]}
elsewhere: {test.succeed_with_changes: [cwd: @WORK@, onlyif: test -f f]}
never: {test.succeed_with_changes: [onlyif: False]}
hard: {test.nop: [require: [missing], failhard: True]}
after: test.nop`), "env+ sees+ private+ dry? elsewhere+ never= hard!")
	entries, _ := os.ReadDir(h.Work)
	if info, _ := entries[0].Info(); len(entries) != 1 || info.Mode() != 0o600 || os.Getenv("COLOUR") != "" {
		t.Errorf("left %v, mode %v", entries, info.Mode())
	}
}

func TestAStatefulCommandPredictsWithItsTestName(t *testing.T) {
	newHost(t, nil).Conform(`
c:
  cmd.run:
    - name: test -f @WORK@/f || { touch @WORK@/f; echo changed=yes; }
    - stateful:
      - test_name: test -f @WORK@/f || echo changed=yes`)
}

func TestTypesThatAlwaysActConform(t *testing.T) {
	h := newHost(t, map[string]string{"s.sh": `touch "$1"`})
	h.ConformOnce(`
run: {cmd.run: [name: touch @WORK@/a]}
wait: {cmd.wait: [name: touch @WORK@/b, watch: [run]]}
script: {cmd.script: [source: 'salt://s.sh', args: ['@WORK@/c d; e']]}
waited: {cmd.wait_script: [name: 'salt://s.sh @WORK@/f', watch: [script]]}
module: {module.run: [test.echo: [hi]]}
legacy: {module.wait: [name: test.echo, text: hi, watch: [run]]}
env: {environ.setenv: [value: {NATRON_TEST: a}]}
pretend: test.succeed_with_changes
tuned: test.configurable_test_state
note: {test.show_notification: [text: hi]}`)
	if _, err := os.Stat(h.Work + "/c d; e"); err != nil {
		t.Errorf("a list item was not one argument: %v", err)
	}
}

func TestAChangeThatADryRunDoesNotListStillSetsOffWatchers(t *testing.T) {
	newHost(t, nil).Conform(`
a: {file.managed: [name: @WORK@/a]}
b: {file.copy: [name: @WORK@/b, source: @WORK@/a]}
c: {cmd.wait: [name: 'true', watch: [b]]}`)
}

func TestGrainsStatesConform(t *testing.T) {
	h := newHost(t, nil)
	h.Grains.Update(value.MapOf("old", 1, "gone", value.NewList(1), "pets", value.NewList("cat", "dog"), "one", "a"))
	h.Conform(`
site:rack: {grains.present: [value: 12]}
exists: {grains.exists: [name: 'site:rack']}
old: grains.absent
gone: {grains.absent: [destructive: True, force: True]}
duties: {grains.list_present: [value: [a, b]]}
again: {grains.list_present: [name: duties, value: a]}
pets: {grains.list_absent: [value: cat]}
one: {grains.append: [value: b, convert: True]}`)
	if got := value.Repr(value.NewList(h.Grains.At("site"), h.Grains.At("duties"), h.Grains.At("pets"), h.Grains.At("one"))); got != "[{'rack': 12}, ['a', 'b'], ['dog'], ['a', 'b']]" {
		t.Errorf("got %s", got)
	}
}

func TestCheckPillarNamesEachWrongKey(t *testing.T) {
	result := newHost(t, nil).Apply("p: {test.check_pillar: [present: a, string: [b]]}")[0]
	if result.Status != engine.Failed || result.Comment != "pillar key \"a\" is missing\npillar key \"b\" is missing" {
		t.Error(statetest.Describe(result))
	}
}

func TestASkippedStateMakesNoDeferredCall(t *testing.T) {
	expect(t, newHost(t, nil).Apply(`
onlyif: {file.managed: [name: @WORK@/a, contents: !deferred [file.read, @WORK@/none], onlyif: 'false']}
creates: {cmd.run: [name: 'false', env: {A: !deferred [cmd.run, touch @WORK@/called]}, creates: @WORK@]}
runs: {file.managed: [name: @WORK@/b, contents: !deferred [cmd.run, echo ab | tr a c], onlyif: 'echo >> @WORK@/checks']}
needs: {cmd.run: [name: 'true', env: {A: !deferred [test.echo, given]}, onlyif: 'test $A = given']}
fails: {file.managed: [name: @WORK@/c, contents: !deferred [file.read, @WORK@/none], onlyif: 'true']}
check: {cmd.run: [name: 'grep -x cb b && test ! -e called && test $(wc -l < checks) = 1', cwd: @WORK@]}`),
		"onlyif= creates= runs+ needs+ fails! check+")
}
