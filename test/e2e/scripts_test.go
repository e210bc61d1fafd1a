//go:build unix

package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/natron-cm/natron/test/built"
	"github.com/natron-cm/natron/test/process"
)

func TestScripts(t *testing.T) {
	params := scriptParams()
	params.Dir = "testdata/scripts"
	testscript.Run(t, params)
}

func scriptParams() testscript.Params {
	return testscript.Params{
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PORT", strconv.Itoa(process.FreePort()))
			env.Setenv("PATH", built.Program(".")+":"+built.Program("compat")+":"+env.Getenv("PATH"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"expand": expandFiles, "status": expectStatus, "eventually": eventually, "reap": reap,
		},
	}
}

// expandFiles replaces the variables in files: expand FILE...
func expandFiles(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), ts.Getenv)), 0o600))
	}
}

// expectStatus is exec for a given exit code: status CODE COMMAND...
func expectStatus(ts *testscript.TestScript, _ bool, words []string) {
	if err := ts.Exec(words[1], words[2:]...); err == nil || err.Error() != "exit status "+words[0] {
		ts.Fatalf("got %v, want exit status %s", err, words[0])
	}
}

// eventually repeats a command until it succeeds: eventually COMMAND...
func eventually(ts *testscript.TestScript, _ bool, words []string) {
	for deadline := time.Now().Add(time.Minute); ts.Exec(words[0], words[1:]...) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s still fails", words[0])
		}
	}
}

// reap ends the detached processes whose ids a file lists when the script does: reap FILE
func reap(ts *testscript.TestScript, _ bool, names []string) {
	for text := range strings.FieldsSeq(ts.ReadFile(names[0])) {
		pid, err := strconv.Atoi(text)
		ts.Check(err)
		process, err := os.FindProcess(pid)
		ts.Check(err)
		ts.Defer(func() { _ = process.Signal(syscall.SIGKILL) })
	}
}
