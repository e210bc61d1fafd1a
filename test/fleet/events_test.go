//go:build unix

package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// listen returns a function that waits for the next event that fits a pattern, and gives its tag and its data.
func (f *fleet) listen(pattern string) func() (string, *value.Map) {
	listener, err := f.operator.Listen(f.t.Context(), pattern)
	must(f.t, err)
	return func() (string, *value.Map) {
		f.t.Helper()
		ctx, cancel := context.WithTimeout(f.t.Context(), process.Patience)
		defer cancel()
		tag, data, err := listener.Next(ctx)
		must(f.t, err)
		return tag, data
	}
}

func (f *fleet) holds(name, want string) {
	f.t.Helper()
	process.Eventually(f.t, name+" holds "+want, func() bool {
		data, _ := os.ReadFile(f.path(name))
		return string(data) == want
	})
}

func wantAt(t *testing.T, data value.Value, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, _ := value.Traverse(data, pairs[i], ":"); value.Str(got) != pairs[i+1] {
			t.Errorf("%s is %s, not %s, in %.3000s", pairs[i], value.Repr(got), pairs[i+1], value.Repr(data))
		}
	}
}

func TestAMinionSendsEventsOnlyAsItself(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "web1")
	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "word: !secret open-sesame")
	f.write("srv/tell.sls", `a: {test.succeed_with_changes: [comment: 'it is {{ pillar.word }}', fire_event: True]}
myco/state: {event.send: [data: {said: '{{ pillar.word }}'}]}`)
	own, results := f.listen("myco/*"), f.listen("salt/state_result/*")
	for _, tag := range []string{"salt/auth", "salt/key", "salt/job/1/ret/web1", "salt/run/1/ret", "salt/minion/db1/x", "salt/minion/web1/db1/start", "salt/beacon/db1/x", "minion_start"} {
		f.exec("web1", "event.send", tag).want(t, "web1", "failed: *is refused")
	}
	f.exec("web1", "event.send", "myco/done", "{id: db1, password: hunter2}", "with_grains=[role]").want(t, "web1", "True")
	_, data := own()
	wantAt(t, data, "id", "web1", "data:id", "db1", "data:password", "********", "data:grains", "{'role': 'web'}")

	f.exec("web1", "state.apply", "tell")
	_, data = own()
	wantAt(t, data, "tag", "myco/state", "data:said", "********")
	_, data = results()
	wantAt(t, data, "tag", "salt/state_result/web1/a", "data:ret:comment", "it is ********")

	f.run("event.send", "myco/master", "{a: 1}")
	_, data = own()
	wantAt(t, data, "a", "1")
}

func TestTheReactorTakesEventDataAsValues(t *testing.T) {
	t.Parallel()
	files := t.TempDir()
	write(t, files+"/key.sls", "{% if data.act == 'pend' and data.id.startswith('web') %}\nin: {wheel.key.accept: [match: {{ data['id'] }}]}\n{% endif %}")
	f := startMaster(t, "reactor:\n- salt/auth: ["+files+"/*.sls]\n- myco/*: [salt://broken.sls, salt://note.sls]\n- deploy: salt://deploy.sls")
	f.write("srv/broken.sls", "a:\n  local.test.ping:\n    - tgts: x")
	f.write("srv/note.sls", `note:
  local.file.write:
    - tgt: {{ data['id'] }}
    - arg:
      - `+f.dir+`/{{ tag.split('/')[1] }}
      - {{ data['data']['text'] }}`)
	f.write("srv/deploy.sls", "go:\n  runner.state.orchestrate:\n    - args:\n      - mods: orch\n      - pillar: {event: {{ data | json }}}")
	f.write("srv/orch.sls", "file.write:\n  salt.function:\n    - tgt: {{ pillar.event.id }}\n    - arg:\n      - "+f.dir+"/deployed\n      - {{ pillar.event.data.text }}")
	f.join("web1", "")

	text := "{{ 7*7 }} # it's\nmore:\n  local.file.touch:\n    - tgt: web1\n    - arg: [" + f.path("injected") + "]"
	for _, tag := range []string{"myco/noted", "deploy"} {
		job := compound("web1", "event.send", tag)
		job.Request.Args = append(job.Request.Args, value.MapOf("text", text))
		f.finish(f.start(job, nil)).want(t, "web1", "True")
	}
	f.holds("noted", text+"\n")
	f.holds("deployed", text+"\n")
	if exists(f.path("injected")) || !strings.Contains(f.master.Log(), "broken.sls:3") {
		t.Error("the data was read as YAML, or the broken file's line is not logged")
	}
}

func TestAFloodOfEventsIsCutOffAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "minion_event_rate: 5\nmax_event_size: 4096\nreactor: [calm: salt://calm.sls]", "web1", "web2")
	f.write("srv/calm.sls", "a: {local.file.write: [tgt: web2, arg: ["+f.path("calm")+", '{{ data.id }}']]}")
	f.write("srv/flood.sls", "{% for i in range(1000) %}\nflood/{{ i }}: event.send\n{% endfor %}")
	f.exec("web2", "event.send", "big", "text="+strings.Repeat("x", 5000)).want(t, "web2", "failed: *max_event_size is 4096")
	next, flood := f.listen("[fc]*"), f.start(compound("web1", "state.apply", "flood"), nil)
	next()
	f.exec("web2", "event.send", "calm").want(t, "web2", "True")
	f.holds("calm", "web2\n")
	refused := strings.Count(describe(f.finish(flood)["web1"]), "minion_event_rate")
	if refused < 800 || refused > 955 || strings.Count(f.master.Log(), "flooding") != 1 {
		t.Errorf("%d of 1000 events were refused, with a burst of 50", refused)
	}
	f.exec("*", "test.ping").want(t, "web1", "True", "web2", "True")
}

func TestTheMineKeepsToAllowTgtAndToKeys(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	f.write("pillar/top.sls", "base: {web1: [web], lb1: [lb]}")
	f.write("pillar/web.sls", "tier: front\nmine_functions:\n  who: [mine_function: grains.get, role]")
	f.write("pillar/lb.sls", "backends: {{ salt['mine.get']('*', 'who') }}\nkey: {{ salt.saltutil.runner('mine.get', tgt='web1', fun='private').get('web1') }}")
	f.join("web1", "mine_functions:\n  private: {mine_function: test.echo, text: \"a\\nb: c\", allow_tgt: 'role:lb', allow_tgt_type: grain}")
	f.join("lb1", "")
	process.Eventually(t, "the mine is filled", func() bool { return f.run("mine.get", "*", "who") == "{'web1': 'web'}" })
	f.exec("*", "mine.get", "web*", "private").want(t, "lb1", `{'web1': 'a\nb: c'}`, "web1", "{}")
	f.exec("*", "mine.get", "*", "who,none", "exclude_minion=True").want(t, "lb1", "{'who': {'web1': 'web'}}", "web1", "{'who': {}}")
	f.exec("lb1", "mine.get", "I@tier:front", "who", "compound").want(t, "lb1", "{'web1': 'web'}")
	f.exec("lb1", "mine.get", "I@tier:f*", "who", "compound").want(t, "lb1", "{}")
	f.exec("lb1", "pillar.get", "backends").want(t, "lb1", "{'web1': 'web'}")
	f.exec("lb1", "pillar.get", "key").want(t, "lb1", "a\nb: c")
	f.exec("lb1", "mine.send", "test.ping", "allow_tgt=(", "allow_tgt_type=pcre").want(t, "lb1", "failed: *allow_tgt")

	f.write("srv/use.sls", "a:\n  test.nop:\n    - name: {{ salt['mine.get']('web1', 'private').web1 }}")
	wantAt(t, f.exec("lb1", "state.show_sls", "use")["lb1"].Result.Value, "a:test:0:name", "a\nb: c")

	f.minions["web1"].Stop()
	f.master.Stop()
	f.resume()
	if got := f.run("mine.get", "*", "who"); got != "{'web1': 'web'}" {
		t.Errorf("after a restart the mine holds %s", got)
	}
	f.run("key.delete", "web1")
	if left, err := os.ReadDir(f.path("master/var/cache/salt/master/mine")); f.run("mine.get", "*", "who") != "{}" || err != nil || len(left) > 0 {
		t.Errorf("a deleted key's data is kept: %v", left)
	}
}

func TestSchedulesAndStartupStatesRun(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true\nschedule: {beat: {function: event.send, args: [beat], seconds: 0.05}}")
	f.listen("beat")()
	f.write("srv/boot.sls", f.path("booted")+": {file.managed: [contents: up]}")
	returned := f.listen("salt/job/*/ret/web1")
	f.join("web1", "startup_states: sls\nsls_list: [boot]")
	f.holds("booted", "up\n")
	_, data := returned()
	wantAt(t, data, "schedule", "startup_states", "fun", "state.sls", "success", "True")
	if status := f.run("manage.fleet"); !strings.Contains(status, "'last_run': 'changed'") {
		t.Errorf("the run is not in %s", status)
	}

	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "schedule:\n  say: {function: test.echo, args: [!secret open-sesame], seconds: 0.05, splay: 0.01}\n  bad: {function: test.ping, cron: never}")
	f.exec("web1", "saltutil.refresh_pillar").want(t, "web1", `failed: *schedule "bad": cron`)
	for runs := 0; runs < 2; {
		if _, data = returned(); data.At("schedule") == "say" {
			wantAt(t, data, "return", "********", "id", "web1")
			runs++
		}
	}
}

func TestBeaconsReportFilesAndDisks(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true\nreactor: ['salt/beacon/*/inotify/*': salt://repair.sls]")
	f.write("srv/repair.sls", "a: {local.state.apply: [tgt: {{ data.id }}, args: [mods: conf]]}")
	f.write("srv/conf.sls", f.path("etc/app.conf")+": {file.managed: [contents: right]}")
	f.write("etc/app.conf", "right\n")
	files, disks := f.listen("salt/beacon/web1/inotify/*"), f.listen("salt/beacon/web1/diskusage/")
	f.join("web1", fmt.Sprintf("beacons:\n  inotify:\n  - files: {%s: {mask: [modify]}}\n  - disable_during_state_run: True\n  diskusage: [/: 0%%, interval: 3600]", f.path("etc/app.conf")))
	_, data := disks()
	wantAt(t, data, "mount", "/", "id", "web1")
	f.write("etc/app.conf", "wrong\n")
	tag, data := files()
	wantAt(t, value.MapOf("tag", tag, "data", data), "tag", "salt/beacon/web1/inotify/"+f.path("etc/app.conf"), "data:change", "IN_MODIFY")
	f.holds("etc/app.conf", "right\n")
}

func orchestrate(t *testing.T, operator *client.Client, words ...string) (steps map[string]*value.Map, result call.Result) {
	t.Helper()
	result, err := operator.Run(t.Context(), request(append([]string{"state.orchestrate"}, words...)...))
	must(t, err)
	answer, _ := result.Value.(*value.Map)
	data, _ := answer.At("data").(*value.Map)
	steps = map[string]*value.Map{}
	for _, run := range data.All() {
		states, _ := run.(*value.Map)
		for _, step := range states.All() {
			steps[step.(*value.Map).Text("__id__")] = step.(*value.Map)
		}
	}
	return steps, result
}

func TestAnOrchestrationCommandsTheFleetInOrder(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "db1", "web1", "web2")
	f.minions["web2"].Stop()
	f.awaitUp("db1", "web1")
	f.write("srv/schema.sls", f.path("schema")+": {file.managed: [contents: 'v{{ pillar.version }}']}")
	f.write("srv/again.sls", "state.orchestrate: {salt.runner: [mods: again]}")
	f.write("srv/deploy.sls", `
announce: {salt.function: [name: event.send, tgt: db1, arg: [ready], onchanges: [salt: schema]]}
schema: {salt.state: [tgt: 'role:db', tgt_type: grain, sls: [schema], pillar: {version: {{ pillar.version }}}]}
ready: {salt.wait_for_event: [id_list: [db1], timeout: 30, onchanges: [salt: announce]]}
manage.up: salt.runner
echo: {salt.function: [name: cmd.run, tgt: {{ salt.saltutil.runner('manage.up') }}, arg: [pwd, cwd=/usr]]}`)
	f.write("srv/failing.sls", `
all: {salt.function: [name: test.ping, tgt: 'web*']}
after: {salt.function: [name: test.ping, tgt: db1, require: [all]]}
spared: {salt.function: [name: test.ping, tgt: 'web*', fail_minions: [web2]]}
nobody: {salt.state: [tgt: 'mail*', highstate: True]}
never: {salt.wait_for_event: [id_list: [db1], timeout: 0.05]}`)

	steps, _ := orchestrate(t, f.operator, "deploy", "pillar={version: 2}", "test=True")
	if wantAt(t, steps["schema"], "result", "None"); exists(f.path("schema")) {
		t.Error("a dry run made a change")
	}
	steps, result := orchestrate(t, f.operator, "deploy", "pillar={version: 2}")
	wantAt(t, result.Value, "retcode", "0")
	wantAt(t, steps["schema"], "comment", "States ran successfully. Updating db1.", "__run_num__", "0")
	wantAt(t, steps["ready"], "changes:minions_seen", "['db1']")
	wantAt(t, steps["manage.up"], "changes:return", "['db1', 'web1']")
	wantAt(t, steps["echo"], "changes:ret", "{'db1': '/usr', 'web1': '/usr'}")
	f.holds("schema", "v2\n")
	steps, _ = orchestrate(t, f.operator, "deploy", "pillar={version: 2}")
	wantAt(t, steps["schema"], "comment", "States ran successfully. No changes made to db1.")
	wantAt(t, steps["announce"], "changes", "{}")

	steps, result = orchestrate(t, f.operator, "failing")
	wantAt(t, steps["all"], "comment", "Running function test.ping failed on minions: web2")
	for id, want := range map[string]string{"after": "False", "spared": "True", "nobody": "False", "never": "False"} {
		wantAt(t, steps[id], "result", want)
	}
	if _, again := orchestrate(t, f.operator, "again"); result.Retcode != 1 || !strings.Contains(value.Repr(again.Value), "levels deep") {
		t.Errorf("exit code %d, and %.500s", result.Retcode, value.Repr(again.Value))
	}
	f.exec("db1", "state.apply", "failing").want(t, "db1", "failed: *only in an orchestration")
}

func TestJobsAndKeysHaveEventsWithNoSecrets(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "web1")
	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "word: !secret open-sesame")
	next, keys := f.listen("salt/job/*"), f.listen("salt/key")
	job := f.exec("web*", "test.arg", "a")["web1"].Job
	tag, data := next()
	wantAt(t, value.MapOf("tag", tag, "data", data), "tag", "salt/job/"+job+"/new", "data:minions", "['web1']", "data:arg", "['a']", "data:user", "local")
	tag, data = next()
	wantAt(t, value.MapOf("tag", tag, "data", data), "tag", "salt/job/"+job+"/ret/web1", "data:return:args:0", "a", "data:success", "True")

	f.exec("web1", "pillar.get", "word", "unmask=True").want(t, "web1", "open-sesame")
	f.exec("web1", "state.apply", "none", "pillar={word: open-sesame}")
	for range 4 {
		if _, data := next(); strings.Contains(value.Repr(data), "open-sesame") {
			t.Errorf("got %s", value.Repr(data))
		}
	}
	f.run("key.delete", "web1")
	_, data = keys()
	wantAt(t, data, "id", "web1", "act", "delete")
}

func TestABatchedStepStopsAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "web1", "web2", "web3")
	f.write("srv/roll.sls", "cmd.run: {salt.function: [tgt: 'web*', arg: ['echo >> "+f.path("ran")+"; false'], batch: 1, failhard: True]}")
	steps, _ := orchestrate(t, f.operator, "roll")
	wantAt(t, steps["cmd.run"], "comment", "Running function cmd.run failed on minions: web1, web2, web3")
	f.holds("ran", "\n")
}

func TestAScheduledJobIsDrained(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "auto_accept: true")
	g, returned := f.gate(), f.listen("salt/job/*/ret/web1")
	f.join("web1", "schedule: {slow: {function: cmd.run, args: ['"+g.command()+"'], days: 1, run_on_start: True}}")
	g.awaitEntry()
	f.minions["web1"].Signal(syscall.SIGTERM)
	process.Eventually(t, "it drains", func() bool { return strings.Contains(f.minions["web1"].Log(), "once the running jobs") })
	g.open()
	_, data := returned()
	wantAt(t, data, "return", "through")
}

func TestAClientThatIgnoresRefusalsLosesItsConnection(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	conn, err := f.dialAsA(f.credentials("a"))
	must(t, err)
	calm := f.listen("calm")
	for sent := 0; !errors.Is(err, transport.ErrDisconnected); sent++ {
		if _, err = ask(t, conn, wire.SendEvent, wire.Sent{Tag: "flood"}); sent == 3000 {
			f.exec("b", "event.send", "calm").want(t, "b", "True")
		} else if sent > 100_000 {
			t.Fatal("it is still connected")
		}
	}
	calm()
}
