//go:build unix

package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/trust"
)

// startStrict is startFleet without auto_accept. Each minion has the given grains file when it enrols.
func startStrict(t *testing.T, settings, grains string, ids ...string) *fleet {
	f := startMaster(t, "autosign: ['*']\n"+settings)
	started := f.listen("salt/minion/*/start")
	for _, id := range ids {
		p := f.minion(id, id)
		f.claim(id, grains)
		p.start()
	}
	f.awaitUp(ids...)
	for range ids { // By then each has asked for its pillar, so no test counts that.
		started()
	}
	return f
}

func (f *fleet) claim(id, grains string) { f.write("hosts/"+id+"/grains", grains) }

// report changes a host's grains as someone on that host can.
func (f *fleet) report(id, grains string) {
	f.t.Helper()
	f.claim(id, grains)
	f.exec(id, "saltutil.refresh_grains").want(f.t, id, "True")
}

// called describes the end of `natron call`, in the form that ends.want takes.
func (f *fleet) called(folder string, words ...string) ends {
	f.t.Helper()
	result, err := f.call(folder, words...)
	must(f.t, err)
	return ends{folder: {Result: result}}
}

func (f *fleet) writeTiers() {
	f.write("pillar/top.sls", "base:\n  'G@tier:web': [web]\n  'G@tier:db': [db]\n  'G@teams:ops': [ops]\n")
	f.write("pillar/web.sls", "word: for-web")
	f.write("pillar/db.sls", "word: for-db")
	f.write("pillar/ops.sls", "ops: for-ops")
}

func TestAChangedGrainGetsNoPillarUntilItIsApproved(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "", "tier: web", "a")
	f.writeTiers()
	f.write("srv/one.sls", "one: test.nop")
	f.report("a", "tier: web\nrack: r7")
	f.exec("G@rack:r7", "pillar.items").want(t, "a", "{'word': 'for-web'}")

	f.called("a", "grains.setval", "tier", "db").want(t, "a", "{'tier': 'db'}")
	const refused = "failed: *: grain 'tier' was 'web' and is now 'db'. If that is right, run `natron key approve a`"
	f.exec("a", "pillar.items").want(t, "a", refused)
	f.exec("a", "state.apply", "one").want(t, "a", refused)
	f.called("a", "pillar.items").want(t, "a", refused)
	f.called("a", "state.apply", "one").want(t, "a", refused)
	f.exec("a", "cmd.run", "echo hi").want(t, "a", "hi")

	changes := func() trust.KeyInfo {
		result, err := f.operator.Run(t.Context(), request("key.changes"))
		must(t, err)
		listing, err := trust.ReadAnswer[trust.Listing](result.Value)
		must(t, err)
		return listing.Keys[0]
	}
	shown := changes()
	f.report("a", "tier: db\nrack: r7\nteams: [ops]")
	f.run("key.approve", "a", fmt.Sprintf("tags=['%s']", shown.Tag))
	f.exec("a", "pillar.items").want(t, "a", "failed: *grain 'teams' was unset and is now ['ops']")
	f.run("key.approve", "a", fmt.Sprintf("tags=['%s']", changes().Tag))
	f.master.Stop()
	f.resume()
	f.awaitUp("a")
	f.exec("a", "pillar.items").want(t, "a", "{'word': 'for-db', 'ops': 'for-ops'}")
}

func TestEveryWayOfReadingAGrainIsChecked(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "", "tier: web", "a")
	f.report("a", "tier: db")
	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/macro.jinja", "{% set tier = grains.tier %}")
	for _, expression := range []string{
		"grains.tier", "grains.get('tier')", "salt['grains.get']('tier')", "salt['config.get']('tier')", "grains.values() | list | select('in', ['web', 'db']) | join",
		"salt['grains.items']().tier", "salt['match.grain']('tier:db')", "salt['grains.filter_by']({'db': 1, 'web': 2}, 'tier')", "tier",
		"{'web': 1}[grains.tier]",
	} {
		f.write("pillar/p.sls", "{% if "+fmt.Sprint(expression == "tier")+" %}{% from 'macro.jinja' import tier with context %}{% endif %}\nword: {{ "+expression+" }}")
		for range 2 { // The second time it is cached.
			f.exec("a", "pillar.items").want(t, "a", "failed: *grain 'tier' was 'web' and is now 'db'")
		}
	}
	f.report("a", "tier: db\nrack: r7") // The second is read only once the first has changed.
	f.write("pillar/p.sls", "word: {{ grains.tier == 'db' and 'rack' in grains }}")
	f.exec("a", "pillar.items").want(t, "a", "failed: *grain 'tier'")
	f.write("pillar/p.sls", "word: {{ grains.tier in ['web', 'db'] }}")
	f.exec("a", "pillar.items").want(t, "a", "{'word': True}")
}

func TestAPillarThatReadsNoChangedGrainIsCompiledOnce(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "", "tier: web", "a")
	f.write("pillar/top.sls", "base: {'G@tier:web': [p]}")
	f.write("pillar/p.sls", "runs: {{ salt['cmd.shell']('echo >> "+f.path("runs")+"; wc -l < "+f.path("runs")+"') }}")
	f.exec("a", "pillar.get", "runs").want(t, "a", "1")
	f.report("a", "tier: web\nrack: r7\nmem_total: 1")
	f.exec("a", "pillar.get", "runs").want(t, "a", "2")
	f.exec("a", "pillar.get", "runs").want(t, "a", "3")
}

func TestAPlatformChangePassesUnlessItSelectsAnotherFile(t *testing.T) {
	t.Parallel()
	const enrolled = "{mem_total: 1, osrelease: '1', kernel: k1, os: o1}"
	f := startStrict(t, "", enrolled, "a")
	f.write("pillar/top.sls", "base: {'*': [all], 'G@kernel:k2': [k2]}")
	f.write("pillar/all.sls", "{% import_yaml grains.os ~ '.yaml' as os %}\nhas: {{ grains.mem_total }} {{ grains.osrelease }}")
	f.write("pillar/hiera.yaml", "version: 5\nhierarchy: [{name: release, path: '%{facts.osrelease}.yaml'}]")
	for _, name := range []string{"k2.sls", "o1.yaml", "o2.yaml", "data/3.yaml"} {
		f.write("pillar/"+name, "other: 1")
	}
	f.report("a", "{mem_total: 2, osrelease: '2', kernel: k3, os: o1}")
	f.exec("a", "pillar.items").want(t, "a", "{'has': '2 2'}")
	for grain, change := range map[string][2]string{"kernel": {"k1", "k2"}, "os": {"o1", "o2"}, "osrelease": {"'1'", "'3'"}} {
		f.report("a", strings.Replace(enrolled, change[0], change[1], 1))
		f.exec("a", "pillar.items").want(t, "a", "failed: *select other pillar files: grain '"+grain+"'")
	}
}

func TestThePlatformGrainsAreASetting(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "platform_grains: ['ra*']", "{rack: 1, mem_total: 1}", "a")
	f.write("pillar/top.sls", "base: {'*': [all]}")
	f.write("pillar/all.sls", "has: {{ grains.rack }} {{ grains.mem_total }}")
	f.report("a", "{rack: 2, mem_total: 1}")
	f.exec("a", "pillar.items").want(t, "a", "{'has': '2 1'}")
	f.report("a", "{rack: 2, mem_total: 2}")
	f.exec("a", "pillar.items").want(t, "a", "failed: *pillar: grain 'mem_total' was 1 and is now 2.")
}

func TestAnOrderedChangePassesOnlyAsOrdered(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "", "tier: web", "a")
	f.writeTiers()
	for _, step := range [][2]string{
		{"grains.setval tier db", "{'word': 'for-db'}"},
		{"grains.append teams ops", "{'word': 'for-db', 'ops': 'for-ops'}"},
		{"grains.remove teams ops", "{'word': 'for-db'}"},
		{"grains.delkey tier", "{}"},
		{"grains.set tier web", "{'word': 'for-web'}"},
	} {
		f.exec("a", strings.Fields(step[0])...)
		f.exec("a", "pillar.items").want(t, "a", step[1])
	}
	if exists(f.path("master/grains")) {
		t.Error("the master wrote a grains file of its own")
	}

	f.claim("a", "tier: db\nteams: [ops]") // The host slips these in beside the order, and within it.
	f.exec("a", "grains.append", "teams", "dev").want(t, "a", "{'teams': ['ops', 'dev']}")
	f.exec("a", "pillar.items").want(t, "a", "failed: *grain 'teams' was ['dev'] and is now ['ops', 'dev']; grain 'tier' was 'web' and is now 'db'")

	f.report("a", "tier: web")
	f.write("srv/tier.sls", "tier: {grains.present: [value: db]}")
	f.exec("a", "state.apply", "tier").want(t, "a", "{*'result': True")
	f.exec("a", "pillar.items").want(t, "a", "failed: *grain 'tier' was 'web' and is now 'db'")
}

func TestATargetIsNoWayAroundApproval(t *testing.T) {
	t.Parallel()
	f := startStrict(t, "", "tier: web", "a", "b")
	f.writeTiers()
	f.exec("b", "grains.setval", "tier", "db")
	f.report("a", "tier: db")
	f.report("b", "tier: db\nrack: r7")
	f.exec("I@word:for-db", "test.ping").want(t, "b", "True")
	f.exec("G@tier:db", "test.ping").want(t, "a", "True", "b", "True")
	const refused = "failed: *make it a target of this job: grain 'tier' was 'web' and is now 'db'"
	f.exec("G@tier:db", "pillar.items", "pillar={x: given}").want(t, "a", refused, "b", "{'word': 'for-db', 'x': 'given'}")
	f.exec("not G@tier:web", "pillar.items", "pillarenv=base").want(t, "a", refused, "b", "{'word': 'for-db'}")
	f.exec("G@tier:db", "grains.setval", "teams", "[ops]").want(t, "a", refused, "b", "{'teams': ['ops']}")
}

func TestChangesUnderAutoAcceptStayApprovedWhenItIsTurnedOff(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.writeTiers()
	f.report("a", "tier: db")
	f.exec("a", "pillar.get", "word").want(t, "a", "for-db")
	f.master.Stop()
	settings, err := os.ReadFile(f.path("master/master"))
	must(t, err)
	f.write("master/master", strings.Replace(string(settings), "auto_accept: true", "", 1))
	f.resume()
	if got, err := f.call("a", "pillar.get", "word"); err != nil || got.Value != "for-db" {
		t.Errorf("got %s, %v", value.Str(got.Value), err)
	}
}
