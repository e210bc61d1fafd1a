package plugin_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/statetest"
)

type files = map[string]string

// site is a masterless host with one job's plugins. In its files, @WORK@ is an empty folder.
type site struct {
	*statetest.Host
	t *testing.T
}

func newSite(t *testing.T, tree files) site {
	h := statetest.New(t, nil)
	for name, text := range tree {
		calltest.WriteFiles(t, h.Config.FileRoots[0].Folders[0], files{name: strings.ReplaceAll(text, "@WORK@", h.Work)})
	}
	job := plugin.Open(context.WithoutCancel(t.Context()), plugin.Options{AtHand: true})
	t.Cleanup(job.Close)
	h.Functions, h.Plugins = catalog.Functions(), job
	h.Pillars = func(context.Context, string) (*value.Map, error) {
		return value.MapOf("ports", value.MapOf(80, "http"), "db_password", "correct-horse"), nil
	}
	return site{h, t}
}

// want runs a command line, whose answer must hold each of the texts.
func (s site) want(line string, texts ...string) string {
	s.t.Helper()
	words := strings.Fields(line)
	positional, named := cliarg.Parse(words[1:])
	got := value.Str(call.NewScope(s.Setup).Execute(s.t.Context(), call.Request{Function: words[0], Args: positional, Kwargs: named}).Value)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			s.t.Errorf("%s: want %q in\n%s", line, text, got)
		}
	}
	return got
}

func (s site) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.Work, name))
	return string(data)
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("it needs %s", program)
	}
}

const unruly = `#!/bin/sh
echo started >>@WORK@/starts
while read -r message; do
  case $message in
  *'"describe"'*) echo '{"result": {"version": 1, "states": {"sly": {}}, "functions": {"crash": {}, "hang": {}, "babble": {}, "relay": {},
    "fine": {"doc": "Is fine.", "args": [{"name": "depth", "default": 7}]}}}}' | tr -d '\n'; echo ;;
  *'"crash"'*) echo 'out of cheese' >&2; exit 3 ;;
  *'"hang"'*) echo 'waiting for ever' >&2; sleep 600 ;;
  *'"babble"'*) echo 'about to babble' >&2; yes rubbish ;;
  *'"relay"'*) echo '{"method": "call", "name": "test.echo", "args": ["there and back"]}' ;;
  *'"plan"'*) echo '{"method": "call", "name": "file.touch", "args": ["@WORK@/touched"]}' ;;
  *'"method"'*) echo "{\"result\": $message}" ;;
  *) echo "$message" ;;
  esac
done
`

func TestAPluginStartsOnceAndOnlyWhenUsed(t *testing.T) {
	need(t, "sh")
	s := newSite(t, files{"_plugins/odd": unruly, "plain.sls": "a: test.nop", "_modules/other.py": "def f(): pass"})
	s.Config.PluginPython = "/no/such/python"
	s.want("test.ping", "True")
	s.want("state.apply plain", "'result': True")
	s.want("saltutil.sync_all", "'modules': []")
	if plugin.Used(s.Config) {
		t.Error("a plugin was unpacked before any was used")
	}
	s.want("odd.fine", "'depth': 7")
	s.want("odd.fine 2", "'depth': 2")
	s.want("odd.fine dept=2", `no argument "dept"`, `did you mean "depth"`)
	s.want("odd.relay", "there and back")
	s.want("sys.doc odd.fine", "Is fine.", "default 7")
	s.want("other.f", "/no/such/python")
	if got := s.read("starts"); got != "started\n" {
		t.Errorf("starts: %q", got)
	}
}

func TestAPluginThatMisbehavesFailsOnlyItsOwnCall(t *testing.T) {
	need(t, "sh")
	s := newSite(t, files{"_plugins/odd": unruly, "_plugins/future": "#!/bin/sh\nread x; echo '{\"result\": {\"version\": 2}}'", "_plugins/text": "no program"})
	s.want("odd.crash", "_plugins/odd exited with 3", "out of cheese")
	s.want("odd.fine", "'depth': 7")
	s.want("odd.babble", "no message of the plugin protocol: rubbish", "about to babble")
	s.want("future.f", "speaks version 2")
	s.want("text.f", "_plugins/text did not run")
	s.want("odd.fine", "'depth': 7")
	s.Config.PluginTimeout = 1
	s.want("odd.hang", "gave no answer in 1s", "waiting for ever")
	s.Config.PluginTimeout = 60
	s.want("odd.fine", "'depth': 7")
}

func TestAPlanCannotCallWhatChangesTheHost(t *testing.T) {
	need(t, "sh")
	s := newSite(t, files{"_plugins/odd": unruly})
	s.want("state.single odd.sly name=x test=True", "file.touch can change the host")
	if _, err := os.Stat(filepath.Join(s.Work, "touched")); err == nil {
		t.Error("the plan changed the host")
	}
}

func TestTheShellExampleConforms(t *testing.T) {
	need(t, "jq")
	script, err := os.ReadFile("../../examples/plugins/_plugins/folder.sh")
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, files{"_plugins/folder.sh": string(script)})
	s.Conform("'@WORK@/a \"b\"': folder.present")
	s.want("folder.count "+s.Work, "1")
}
