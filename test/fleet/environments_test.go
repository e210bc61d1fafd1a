//go:build unix

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

// startPlaced starts a master with the environments base, dev and prod, in which every file names its environment.
// Its classifier prints the file enc/NAME.
func startPlaced(t *testing.T, settings string) *fleet {
	f := newFleet(t)
	var files, pillars []string
	for _, env := range []string{"base", "dev", "prod"} {
		files, pillars = append(files, env+": ["+f.path("srv", env)+"]"), append(pillars, env+": ["+f.path("pillar", env)+"]")
		f.write("srv/"+env+"/top.sls", env+": {'*': [app]}")
		f.write("srv/"+env+"/motd", "file-of-"+env)
		f.write("srv/"+env+"/app.sls", "'state-of-"+env+" {{ saltenv }} {{ pillar.word }}': test.nop")
		f.write("pillar/"+env+"/top.sls", env+": {'*': [word]}")
		f.write("pillar/"+env+"/word.sls", "word: pillar-of-"+env)
	}
	if !strings.Contains(settings, "pillar_roots") {
		settings += "\npillar_roots: {" + strings.Join(pillars, ", ") + "}"
	}
	f.master = newDaemon(t, "master", f.path("master"), fmt.Sprintf(
		"%sautosign_policy: yes.sh\nexternal_nodes: enc.sh\nfile_roots: {%s}\n%s\n",
		f.broker(), strings.Join(files, ", "), strings.ReplaceAll(settings, "$DIR", f.dir)))
	f.script("yes.sh", "exit 0")
	f.script("enc.sh", "cat "+f.path("enc")+`/"$1" 2>/dev/null; exit 0`)
	f.resume()
	return f
}

// script has a shell write the file, as one that this process had open could be busy when the master runs it.
func (f *fleet) script(name, text string) {
	f.write("master/"+name+".text", "#!/bin/sh\n"+text+"\n")
	must(f.t, exec.Command("install", f.path("master", name+".text"), f.path("master", name)).Run())
}

// join starts a minion with more settings, and waits for it.
func (f *fleet) join(id, settings string) {
	p := f.minion(id, id)
	f.write("hosts/"+id+"/minion.d/more.conf", settings)
	started := f.listen("salt/minion/" + id + "/start")
	p.start()
	started()
}

// wantBoth runs a function as the master's job and as the host's own call.
func (f *fleet) wantBoth(id, words, want string) {
	f.t.Helper()
	f.exec(id, strings.Fields(words)...).want(f.t, id, want)
	f.called(id, strings.Fields(words)...).want(f.t, id, want)
}

func runIn(env string) string { return fmt.Sprintf("{*state-of-%s %[1]s pillar-of-%[1]s", env) }

func TestTheMastersEnvironmentIsBinding(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "")
	f.join("a", "saltenv: dev\npillarenv: dev")
	f.wantBoth("a", "state.apply", runIn("dev")) // The master is silent.

	f.write("enc/a", "environment: prod")
	const overridden = `{*saltenv "dev" was overridden: the master puts this host in the environment "prod"`
	f.wantBoth("a", "state.apply", runIn("prod"))
	f.wantBoth("a", "state.apply app", overridden)
	f.wantBoth("a", "state.apply missing", "failed: "+overridden[1:])
	f.wantBoth("a", "state.show_top", "{'prod': ['app']}")
	f.wantBoth("a", "pillar.get word", "pillar-of-prod")
	f.wantBoth("a", "cp.get_file_str salt://motd?saltenv=dev", "file-of-prod")
	f.called("a", "state.apply", "saltenv=base", "pillarenv=base").want(t, "a", runIn("prod"))
	f.called("a", "pillar.items", "pillarenv=dev").want(t, "a", "{'word': 'pillar-of-prod'}")

	f.write("srv/prod/mixed.sls", "include: [app, dev: app]\n"+
		"\"{{ opts.saltenv }} {{ salt['pillar.get']('word', pillarenv='dev') }} {{ salt['cp.get_file_str']('salt://motd', saltenv='dev') }}\": test.nop")
	f.wantBoth("a", "state.apply mixed", "{*prod pillar-of-prod file-of-prod")
	// This function comes with no files, and finds that it needs them.
	f.exec("a", "cmd.run", "echo {% include 'motd' %}", "template=jinja").want(t, "a", "file-of-prod")
}

func TestAnOperatorsEnvironmentHoldsForThatJobAlone(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "")
	f.write("enc/a", "environment: prod")
	f.join("a", "")
	got := f.exec("a", "state.apply", "saltenv=dev")
	if got.want(t, "a", runIn("dev")); strings.Contains(describe(got["a"]), "overridden") {
		t.Errorf("got %s", describe(got["a"]))
	}
	f.exec("a", "state.apply", "pillarenv=dev").want(t, "a", "{*state-of-prod prod pillar-of-dev")
	f.exec("a", "cmd.run", "echo {% include 'motd' %} {{ pillar.word }}", "template=jinja", "saltenv=base").want(t, "a", "file-of-base pillar-of-base")
	f.exec("a", "state.apply", "saltenv=nowhere").want(t, "a", `failed: *no environment "nowhere"`)
	f.wantBoth("a", "state.apply", runIn("prod"))
}

func TestAFactPinsAndChosenHostsMayOverride(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "environment_override: 'canary* or G@tester:yes'")
	f.write("hosts/a/csr_attributes.yaml", "extension_requests: {pp_environment: prod}")
	f.write("enc/a", "environment: dev")
	f.write("enc/canary", "environment: prod")
	f.join("a", "")
	f.join("canary", "")
	f.wantBoth("a", "state.apply", runIn("prod"))
	f.report("a", "tester: 'yes'")
	f.called("a", "state.apply", "saltenv=dev").want(t, "a", runIn("prod"))
	f.called("canary", "state.apply", "saltenv=dev").want(t, "canary", runIn("dev"))
	f.wantBoth("canary", "state.apply", runIn("prod"))
}

func TestClassesAndParameters(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "pillar_roots: {base: [$DIR/pillar/base]}")
	f.join("a", "")
	f.write("srv/prod/ntp/client.sls", "'ntp {{ pillar['ntp::client::server'] }}': test.nop")
	f.write("enc/a", "environment: prod\nclasses: [app]")
	f.wantBoth("a", "state.apply", "{*state-of-prod prod pillar-of-base")
	f.write("enc/a", "\ufeff---\r\nenvironment: prod\r\nclasses:\r\n  app:\r\n  ntp::client: {server: tick}\r\nparameters: {word: enc}")
	f.wantBoth("a", "state.show_top", "{'prod': ['app', 'ntp.client']}")
	f.wantBoth("a", "state.apply", "{*ntp tick")
	f.wantBoth("a", "pillar.get word", "enc")
	f.wantBoth("a", "pillar.items word pillar={'word':'typed'}", "{'word': 'typed'}")
	f.exec("I@word:enc", "test.ping").want(t, "a", "True")
}

func TestTheClassifierGetsTheNameTheWishAndOnlyApprovedFactsCount(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "")
	f.write("hosts/a/csr_attributes.yaml", "extension_requests: {pp_role: web}")
	f.claim("a", "tier: web")
	f.join("a", "saltenv: dev")
	f.script("enc.sh", `echo "parameters: {argv: $# $1, wish: $NATRON_ENVIRONMENT, input: $(cat)}"`)
	f.wantBoth("a", "pillar.item argv wish input:environment input:grains:tier input:trusted:extensions:pp_role",
		"{'argv': '1 a', 'wish': 'dev', 'input:environment': 'dev', 'input:grains:tier': 'web', 'input:trusted:extensions:pp_role': 'web'}")

	f.script("enc.sh", `if grep -q '"tier": *"db"'; then echo environment: prod; else echo environment: dev; fi`)
	f.report("a", "tier: web\nrack: r7")
	f.wantBoth("a", "state.apply", runIn("dev"))
	f.report("a", "tier: db")
	f.wantBoth("a", "state.apply", "failed: *grain 'tier' was 'web' and is now 'db'")
	f.wantBoth("a", "cp.get_file_str salt://motd", "file-of-dev")
	f.run("key.approve", "a")
	f.wantBoth("a", "state.apply", runIn("prod"))
}

func TestAFailingClassifierFailsTheJob(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "")
	f.write("enc/a", "environment: prod")
	f.join("a", "")
	f.wantBoth("a", "state.apply", runIn("prod"))
	for script, reason := range map[string]string{
		"echo environment: prod; echo db-is-down >&2; exit 3": "db-is-down",
		"echo 'environment: [prod'":                           "its output:1",
		"echo just words":                                     "not a mapping",
		"echo enviroment: prod":                               "enviroment",
		"echo 'parameters: {x: !encrypted YQ==}'":             "is !encrypted",
		"echo classes: app":                                   "classes must be a list",
		"echo parameters: [x]":                                "parameters",
		"echo environment: ../prod":                           `no environment "../prod"`,
	} {
		f.script("enc.sh", script)
		for _, words := range []string{"state.apply", "state.apply saltenv=dev", "pillar.items", "cp.get_file_str salt://motd"} {
			if strings.Contains(script, "../prod") && strings.Contains(words, "saltenv") {
				continue // The operator has named another.
			}
			f.exec("a", strings.Fields(words)...).want(t, "a", "failed: *"+reason)
			got := f.called("a", strings.Fields(words)...)
			if got.want(t, "a", "failed: *the classifier"); strings.Contains(value.Str(got["a"].Result.Value), "db-is-down") {
				t.Error("a minion was told what the classifier printed")
			}
		}
	}
	f.wantBoth("a", "test.ping", "True")
	must(t, os.Chmod(f.path("master/enc.sh"), 0o777))
	f.exec("a", "state.apply").want(t, "a", "failed: *writable by everyone")
}

func TestAClassifierThatHangsIsEnded(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "external_nodes_timeout: 0.1")
	f.script("enc.sh", "echo environment: prod; sleep 600")
	f.join("a", "")
	f.exec("a", "state.apply").want(t, "a", "failed: *the classifier (external_nodes) failed")
}
