package postgres

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

func TestTemplatesSeeTheFunctionsOnlyWithPsql(t *testing.T) {
	for missing, want := range map[string]string{"psql": "False", "other": "True"} {
		runner := commandtest.Expect(t)
		runner.Missing = []string{missing}
		setup := calltest.New(t, nil, Functions()).Setup
		setup.Runner = runner
		text := render.Text{Engine: "jinja", Source: []byte("{{ 'postgres.user_create' in salt }}")}
		if got, err := render.Template(t.Context(), call.NewScope(setup), text); got != want {
			t.Errorf("without %s: got %s, %v", missing, got, err)
		}
	}
}

// startServer runs a throwaway server, and returns the folder of its socket.
func startServer(t *testing.T) string {
	t.Helper()
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(programs) == 0 || os.Geteuid() != 0 {
		t.Skip("needs root, and Debian's PostgreSQL server")
	}
	folder := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "chown", "postgres", filepath.Dir(folder), folder).CombinedOutput(); err != nil {
		t.Fatal(string(out), err)
	}
	control := func(arguments ...string) {
		argv := append([]string{programs[0] + "/pg_ctl", "--pgdata", folder}, arguments...)
		if result, err := (command.System{}).Run(context.WithoutCancel(t.Context()), command.Spec{Argv: argv, RunAs: "postgres", Dir: folder}); err != nil || result.Err() != nil {
			t.Fatal(err, result.Err())
		}
	}
	control("init", "-o", "--no-sync --encoding=UTF8 --locale=C")
	control("start", "--log", folder+"/log", "-o", "-h '' -k "+folder)
	t.Cleanup(func() { control("stop", "--mode=immediate") })
	return folder
}

func TestRolesComeAndGoOnARealServer(t *testing.T) {
	const name = `é'; "\! x`
	socket, s := startServer(t), calltest.New(t, nil, Functions(), config.Functions())
	s = s.WithPillar(value.MapOf("postgres.host", socket))
	step := func(function string, want value.Value, named ...value.Value) {
		t.Helper()
		got := s.Execute(t.Context(), call.Request{Function: "postgres." + function, Args: []value.Value{name}, Kwargs: value.MapOf(named...)})
		if !strings.Contains(value.Str(got.Value), value.Str(want)) {
			t.Errorf("%s gives %v, want %v", function, got.Value, want)
		}
	}
	step("user_create", "does not exist", "groups", "no_such_group")
	step("user_exists", false)
	step("user_create", true, "createdb", true, "connlimit", 3, "rolepassword", `p'\`, "encrypted", "md5", "groups", "pg_monitor")
	step("user_create", false)
	client, err := Connection{}.client(t.Context(), s, "")
	row, runErr := client.Row(t.Context(), s.Host,
		"SELECT rolcreatedb, rolsuper, rolcanlogin, rolconnlimit, rolpassword = 'md5' || md5($$p'\\$$ || rolname) FROM pg_authid WHERE rolname LIKE 'é%'")
	if strings.Join(row, "|") != "t|f|t|3|t" {
		t.Errorf("the role is %q, %v, %v", row, err, runErr)
	}
	step("user_remove", true)
	step("user_remove", false)
}
