package trust

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/keycmd"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/modules/key"
	"github.com/natron-cm/natron/internal/value"
	daemon "github.com/natron-cm/natron/master"
	"github.com/natron-cm/natron/test/process"
)

// want runs the key command, and checks its exit code and all that it printed.
func (m *master) want(stdin, words string, code int, stdout string) {
	m.t.Helper()
	if got, said, complaint := m.command(stdin, words); got != code || said != stdout {
		m.t.Errorf("%s: exit %d, want %d; printed\n%s%swant\n%s", words, got, code, said, complaint, stdout)
	}
}

func (m *master) command(stdin, words string) (code int, stdout, stderr string) {
	defer process.Alone()()
	var out, errs strings.Builder
	program := cli.Program{Name: "natron", Default: "key", Commands: []*urfave.Command{keycmd.Command()}}
	argv := append([]string{"salt-key", "-c", m.cfg.Dir}, strings.Fields(words)...)
	code = program.Run(m.t.Context(), argv, cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errs})
	return code, out.String(), errs.String()
}

func (m *master) runDaemon() {
	cfg, err := config.LoadMaster(m.cfg.Dir)
	check(m.t, err)
	ctx, stop := context.WithCancel(m.t.Context())
	ended := make(chan error)
	go func() { ended <- daemon.Run(ctx, cfg, quiet()) }()
	m.t.Cleanup(func() { stop(); check(m.t, <-ended) })
	process.Eventually(m.t, "the master listens", func() bool {
		_, err := m.minion("web1").try()
		return strings.Contains(err.Error(), "another key")
	})
}

func TestTheKeyCommand(t *testing.T) {
	for _, state := range []string{"down", "up"} {
		t.Run("while the master is "+state, func(t *testing.T) {
			m := startMaster(t)
			write(t, m.cfg.Dir, "master", fmt.Sprintf("root_dir: %s\npki_dir: %s\ninterface: 127.0.0.1\nret_port: %d\n",
				m.cfg.RootDir, filepath.Join(m.cfg.RootDir, "etc/salt/pki/master"), m.cfg.RetPort))
			web := m.minion("web1")
			for _, host := range []*minion{web, m.minion("web2"), m.minion("db", "extension_requests: {pp_role: \"db\\nweb3\"}")} {
				host.refused("waiting")
			}
			m.minion("web1").refused("another key")
			m.Close()
			if state == "up" {
				m.runDaemon()
			}
			finger, err := key.Finger{}.Call(t.Context(), call.NewScope(call.Setup{Config: web.cfg}))
			check(t, err)
			exerciseKeyCommand(m, value.Str(finger))
		})
	}
}

func exerciseKeyCommand(m *master, finger string) {
	const db, going = "db\n    requests pp_role: \"db\\nweb3\"\n", "The following keys are going to be "
	const oneLine = " --out=json --out-indent=-1"
	m.want("", "", 0, "Accepted Keys:\nDenied Keys:\nweb1\nUnaccepted Keys:\n"+db+"web1\nweb2\nRejected Keys:\n")
	m.want("", "accept db", 1, going+"accepted:\nUnaccepted Keys:\n"+db)
	m.want("n\n", "accept db", 1, going+"accepted:\nUnaccepted Keys:\n"+db)
	m.want("\n", "accept db", 0, going+"accepted:\nUnaccepted Keys:\n"+db+"Key for minion db accepted.\n")
	m.want("", "-yq -a web1 --include-denied", 1, "")
	m.want("", "-a web1 -y"+oneLine, 0, `{"minions": ["web1"]}`+"\n")
	m.want("", "-R -y", 0, going+"rejected:\nUnaccepted Keys:\nweb2\nKey for minion web2 rejected.\n")
	m.want("", "-L"+oneLine, 0, `{"minions": ["db", "web1"], "minions_denied": ["web1"], "minions_pre": [], "minions_rejected": ["web2"]}`+"\n")
	m.want("", "-Ay", 0, "The key glob '*' does not match any unaccepted keys.\n")
	m.want("", "accept nobody", 2, "")
	m.want("\n", "-d web2", 1, going+"deleted:\nRejected Keys:\nweb2\n")
	m.want("", "delete web1 --only denied -yq", 0, "")
	m.want("", "-f web1", 0, "Accepted Keys:\nweb1:  "+finger+"\n")
	m.want("", "-A --include-all -yq", 0, "")
	m.want("", "-l acc", 0, "Accepted Keys:\ndb\nweb1\nweb2\n")
	for _, misuse := range []string{"-l sleeping", "frobnicate", "accept", "-A -D", "accept --all web1", "token --all", "-d web1 web2", "list --ttl 1h", "accept x --only accepted", "--gen-keys x"} {
		m.want("", misuse, cli.ExitUsage, "")
	}
	if role := m.printed("show db", "minions:db:trusted:pp_role"); role != "db\nweb3" {
		m.t.Errorf("show gives the role %q", role)
	}
	if host := m.printed("show --grains", "minions:web2:grains:host"); host != "web2" {
		m.t.Errorf("show gives the grain %q", host)
	}

	ca := strings.ReplaceAll(m.printed("-F", "local:master.pub"), ":", "")
	_, token, _ := m.command("", "token --ttl 2h --fact pp_role=a,b --master salt.example.com")
	if want := fmt.Sprintf("@salt.example.com:%d/%s\n", m.cfg.RetPort, ca); !strings.HasSuffix(token, want) {
		m.t.Errorf("the token is %q, want it to end with %q", token, want)
	}
	if _, listed, _ := m.command("", "tokens"+oneLine); !strings.Contains(listed, `"uses_left": 1, "match": "*", "facts": {"pp_role": "a,b"}`) {
		m.t.Errorf("the tokens are %s", listed)
	}
	if rotated := m.printed("rotate-ca -y", "local:master.pub"); strings.ReplaceAll(rotated, ":", "") == ca {
		m.t.Error("rotation left the CA as it was")
	}
	m.want("y\n", "-D -q", 0, "")
	m.want("", "list", 0, "Accepted Keys:\nDenied Keys:\nUnaccepted Keys:\nRejected Keys:\n")
}

func (m *master) printed(words, path string) string {
	m.t.Helper()
	_, said, complaint := m.command("", words+" --out=json")
	document, _ := value.ParseJSON(said)
	found, ok := value.Traverse(document, path, ":")
	if !ok {
		m.t.Fatalf("%s printed no %s: %s%s", words, path, said, complaint)
	}
	return value.Str(found)
}
