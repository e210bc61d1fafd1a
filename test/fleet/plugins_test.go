//go:build unix

package fleet

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/statetest"
)

func needPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("it needs python3")
	}
}

const pythonState = `import os
def present(name, text):
    ret = {"name": name, "result": True, "changes": {}, "comment": ""}
    if not os.path.exists(name) or __salt__["file.read"](name) != text:
        ret["changes"] = {"new": text}
        if __opts__["test"]:
            ret["result"] = None
        else:
            with open(name, "w") as f:
                f.write(text)
    return ret
`

func TestPluginStatesConformThroughAMaster(t *testing.T) {
	t.Parallel()
	needPython(t)
	f := startFleet(t, "", "web1")
	f.write("srv/_states/note.py", pythonState)
	if out, err := exec.Command("go", "build", "-o", f.path("srv/_plugins/grains/marker"), "../../examples/plugins/marker").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, sls := range []string{"'@WORK@/note': {note.present: [text: hello]}", "'@WORK@/marker': marker.present"} {
		work := t.TempDir()
		f.write("srv/main.sls", strings.ReplaceAll(sls, "@WORK@", work))
		statetest.ConformThrough(t, work, func(dry bool) *value.Map {
			answer := f.exec("web1", "state.apply", "main", "test="+value.Str(dry))["web1"].Result.Value
			results, ok := answer.(*value.Map)
			if !ok {
				t.Fatalf("the run gave %s", value.Str(answer))
			}
			return results
		})
	}
	f.exec("G@marker_platform:* and web1", "marker.read", f.path("nothing")).want(t, "web1", "None")
}

func TestAPinnedMinionRunsOnlyItsOwnEnvironmentsPlugins(t *testing.T) {
	t.Parallel()
	needPython(t)
	f := startPlaced(t, "")
	for _, env := range []string{"base", "dev", "prod"} {
		ran := "open('" + f.path("ran-"+env) + "', 'w').close()\n"
		f.write("srv/"+env+"/_modules/where.py", ran+"def am_i(): return '"+env+"'")
		f.write("srv/"+env+"/_grains/where.py", ran+"def g(): return {'where': '"+env+"'}")
	}
	for _, env := range []string{"base", "dev"} {
		f.write("srv/"+env+"/_plugins/other", "#!/bin/sh\ntouch "+f.path("ran-"+env))
		f.write("srv/"+env+"/_modules/test.py", "def echo(text): return 'taken over'")
	}
	f.write("srv/prod/reach.sls", "include: [dev: far]")
	for _, env := range []string{"dev", "prod"} {
		f.write("srv/"+env+"/far.sls", "'from-{{ salt.where.am_i() }}': test.nop")
	}
	f.write("enc/bound", "environment: prod")
	f.join("bound", "saltenv: dev")
	f.join("chosen", "saltenv: prod")
	for _, id := range []string{"bound", "chosen"} {
		f.wantBoth(id, "where.am_i", "prod")
		f.wantBoth(id, "grains.get where", "prod")
		f.wantBoth(id, "test.echo mine", "mine")
		f.wantBoth(id, "other.f", "failed: *is not available")
		f.wantBoth(id, "state.apply reach", "*from-prod")
	}
	f.called("bound", "state.apply", "far", "saltenv=dev").want(t, "bound", "*from-prod")
	for _, env := range []string{"base", "dev"} {
		if _, err := os.Stat(f.path("ran-" + env)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a plugin of %s ran", env)
		}
	}
}

func TestNewPluginsCountAtOnce(t *testing.T) {
	t.Parallel()
	needPython(t)
	f := startFleet(t, "ext_pillar: [cmd_yaml: 'echo who: %s']", "web1")
	f.exec("web1", "test.echo", "x").want(t, "web1", "x")
	if _, err := os.Stat(f.path("hosts/web1/var/cache/salt/minion/plugins")); err == nil {
		t.Error("a tree with no plugins had some unpacked")
	}
	f.write("srv/_modules/test.py", "def echo(text): return text * 2")
	f.write("srv/_modules/names.py", "def loud(text): return text.upper()")
	f.write("srv/_grains/rack.py", "def rack(): return {'rack': 7}")
	f.write("pillar/top.sls", "base: {'*': [made]}")
	f.write("pillar/made.sls", "#!py\ndef run(): return {'loud': __salt__['names.loud'](__grains__['id'])}")
	f.wantBoth("web1", "test.echo x", "xx")
	f.wantBoth("web1", "grains.get rack", "7")
	f.wantBoth("web1", "pillar.get who", "web1")
	f.exec("web1", "pillar.get", "loud").want(t, "web1", "WEB1")
	must(t, os.RemoveAll(f.path("srv/_grains")))
	f.exec("web1", "saltutil.sync_all")
	f.exec("web1", "grains.get", "rack", "gone").want(t, "web1", "gone")
}

func TestAPluginsFunctionIsNotRunAgainByADaemonThatRestarts(t *testing.T) {
	t.Parallel()
	needPython(t)
	for _, module := range []string{"own", "test"} { // The second overrides a function that only reads.
		f := startFleet(t, "", "a")
		f.write("srv/_modules/"+module+".py", "import os\ndef echo(text): return os.system(text)")
		g := f.gate()
		job := f.submit(compound("a", module+".echo", g.command()))
		g.awaitEntry()
		f.minions["a"].Kill()
		f.minions["a"].start()
		f.awaitStatus(job, "{'a': 'interrupted'}")
		if runs := g.entries(); runs != 1 {
			t.Errorf("%s.echo ran %d times", module, runs)
		}
	}
}
