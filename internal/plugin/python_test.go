package plugin_test

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

func pythonSite(t *testing.T, tree files) site {
	need(t, "python3")
	t.Parallel()
	return newSite(t, tree)
}

func TestModulesSeeWhatSaltGivesThem(t *testing.T) {
	s := pythonSite(t, files{
		"_utils/twice.py": "def of(n): return 2 * n",
		"_modules/impl.py": "\ufeff" + strings.ReplaceAll(`import twice, logging, os
from os.path import join
from salt.exceptions import CommandExecutionError
from .second import family
__virtualname__ = "app"
__func_alias__ = {"list_": "list"}
def __virtual__():
    return __virtualname__ if __grains__["kernel"] == "Linux" else False
def list_(n=1):
    print("noise"); os.system("echo more noise"); logging.getLogger(__name__).warning("héllo")
    __context__["calls"] = __context__.get("calls", 0) + 1
    return [twice.of(n), __utils__["twice.of"](5), __pillar__["ports"][80], __salt__["test.echo"]("x"), family(), __opts__["test"], __context__["calls"]]
def odd(): return {1: b"\xff", "f": float("inf"), "$bytes": {"$bytes": 1}}
def leak(): return __pillar__["db_password"]
def caught():
    try:
        __salt__["second.fail"]()
    except CommandExecutionError as e:
        return str(e), "no.such" in __salt__, "cmd.run" in __salt__
def around(): return __salt__["slsutil.renderer"](string="{{ salt.second.family() }}", default_renderer="jinja")
def forever(): return __salt__["slsutil.renderer"](string="{{ salt.app.forever() }}", default_renderer="jinja")
`, "\n", "\r\n"),
		"_modules/second.py": "import salt.exceptions\ndef family(): return __grains__['os_family']\ndef fail():\n    raise salt.exceptions.CommandExecutionError('no luck')",
		"_modules/test.py":   "def version(): return 'mine'",
		"_modules/off.py":    "def __virtual__(): return False, 'not today'\ndef f(): pass",
		"_modules/needy.py":  "import os\nimport salt.utils.cloud\ndef f(): pass",
		"_modules/picky.py":  "from salt.utils.files import wait_lock",
		"_modules/typo.py":   "\ndef f(:",
	})
	s.want("app.list 4", "[8, 10, 'http', 'x', 'Debian', False, 1]")
	s.want("app.list", "False, 2]")
	s.want("app.odd", `{1: b'\xff', 'f': inf, '$bytes': {'$bytes': 1}}`)
	s.want("app.caught", "['no luck', False, True]")
	s.want("app.around", "Debian")
	s.want("app.forever", "levels deep")
	s.want("app.join a b", "'app.join' is not available")
	s.want("impl.list", "is not available")
	s.want("second.fail", "_modules/second.py:4: no luck")
	s.want("test.version", "mine")
	s.want("test.ping", "True")
	s.want("off.f", "not today")
	s.want("needy.f", "_modules/needy.py:2: cannot import salt.utils.cloud")
	s.want("picky.f", "_modules/picky.py:1: cannot import salt.utils.files.wait_lock")
	s.want("typo.f", "_modules/typo.py:2: SyntaxError")
	s.want("sys.list_functions app", "app.list")
	if got := s.want("app.leak"); strings.Contains(got, "correct-horse") {
		t.Errorf("a secret got out: %s", got)
	}
}

const noteState = `import os
def written(name, text="x"):
    return __states__["file.managed"](name, contents=text)
def counted(name, **kwargs):
    with open("@WORK@/calls", "a") as f:
        f.write("%s %s %s\n" % (kwargs["__id__"], __opts__["test"], __env__))
    return {"name": name, "result": None if __opts__["test"] else True, "changes": {}, "comment": ["a", "b"]}
def shapeless(name): return "done"
def refused(name): return {"name": name, "result": False, "changes": {"half": 1}, "comment": "it said no"}
def mod_watch(name, sfun):
    return {"name": name, "result": True, "changes": {"reacted": sfun}, "comment": ""}
`

func TestPythonStates(t *testing.T) {
	s := pythonSite(t, files{
		"_states/note.py": noteState,
		"watch.sls":       "a: test.succeed_with_changes\nb: {note.counted: [watch: [test: a]]}\nc: {note.counted: [listen: [test: a]]}",
		"side.sls":        "{% for i in range(8) %}\n@WORK@/p{{ i }}: {note.written: [parallel: true]}\n{% endfor %}",
		"slip.sls":        "a:\n  note.written:\n    - txet: 1",
	})
	s.Conform("'@WORK@/f': {note.written: [text: hello]}")
	s.want("state.single note.counted name=a test=True", "'result': None", `'a\nb'`)
	s.want("state.single note.counted name=a", "'result': True")
	if got := s.read("calls"); got != "a True base\na False base\n" {
		t.Errorf("calls: %q", got)
	}
	if got := s.want("state.apply watch"); strings.Count(got, "'reacted': 'counted'") != 2 {
		t.Errorf("want two reactions: %s", got)
	}
	if got := s.want("state.apply side"); strings.Count(got, "'result': True") != 8 {
		t.Errorf("want eight successes: %s", got)
	}
	s.want("state.apply slip", `slip.sls:3: note.written has no argument "txet"`)
	s.want("state.single note.shapeless name=a", "must return a dictionary")
	s.want("state.single note.refused name=a", "'result': False", "it said no", "'half': 1")
}

func TestADeathNamesTheFileAndFunction(t *testing.T) {
	s := pythonSite(t, files{"_modules/frail.py": "import os\ndef end(): os._exit(7)"})
	s.want("frail.end", "_modules/frail.py, in end", "exited with 7")
}

func TestTheRenderer(t *testing.T) {
	s := pythonSite(t, files{
		"a/init.sls": "#!py\ndef run():\n    return {'@WORK@/out': {'file.managed': [{'source': 'salt://a/t.py'}, {'template': 'py'}, {'context': {'who': __sls__}}]}}",
		"a/t.py":     "def run(): return who + context['who'] + pillar['ports'][80] + salt.grains.get('os')",
		"piped.sls":  "#!py|yaml\ndef run(): return 'piped: test.nop'",
		"bad.sls":    "#!py\ndef run():\n    return {}['k']",
		"wrong.sls":  "#!py\ndef run(): return {'a': {'file.managed': [{'mode': 'x'}]}}",
	})
	s.want("state.apply a", "'result': True")
	if got := s.read("out"); got != "aahttpDebian" {
		t.Errorf("the template gave %q", got)
	}
	s.want("state.apply piped", "test_|-piped_|-")
	s.want("state.apply bad", "KeyError: 'k'", "bad.sls:3")
	s.want("state.apply wrong", "wrong.sls:1")
}

func TestGrainsNeedNoSync(t *testing.T) {
	s := pythonSite(t, files{
		"_grains/rack.py":   "def a(grains): return {'rack': 'r' + grains['kernel']}\ndef b(): raise OSError('no')\ndef _c(): return {'rack': 0}",
		"_grains/broken.py": "import no_such_library",
	})
	s.want("grains.get rack", "rLinux")
}

func TestExternalPillar(t *testing.T) {
	s := pythonSite(t, files{
		"top.sls":          "base: {'*': [first]}",
		"first.sls":        "#!py\ndef run(): return {'a': {'py': __grains__['os']}}",
		"_pillar/extra.py": "def ext_pillar(minion_id, pillar, key): return {key: sorted(pillar['a'])}",
	})
	s.Config.ExtPillar.Programs = []config.PillarProgram{
		{Name: "cmd_yaml", Settings: "echo 'a: {yaml: %s}'"},
		{Name: "cmd_json", Settings: `echo "{\"a\": {\"json\": \"$NATRON_MINION_ID\"}}"`},
		{Name: "extra", Settings: value.MapOf("key", "seen")},
	}
	compile := func(id string) string {
		s.Config.ID = id
		data, err := pillar.Compile(t.Context(), call.NewScope(s.Setup), pillar.Request{Trees: s.Trees})
		if err != nil {
			return err.Error()
		}
		return value.Repr(data.Clone())
	}
	if got := compile("web1"); !strings.Contains(got, "{'py': 'Debian', 'yaml': 'web1', 'json': 'web1'}") || !strings.Contains(got, "['json', 'py', 'yaml']") {
		t.Errorf("got %s", got)
	}
	if got := compile("a'b"); !strings.Contains(got, "not safe in a command") {
		t.Errorf("got %s", got)
	}
	s.Config.ExtPillar.Programs = []config.PillarProgram{{Name: "cmd_yaml", Settings: "echo down >&2; false"}}
	if got := compile("web1"); !strings.Contains(got, "ext_pillar cmd_yaml") || !strings.Contains(got, "down") {
		t.Errorf("got %s", got)
	}
}
