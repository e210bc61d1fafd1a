package cmd

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/windows/wintest"
)

// session calls the cmd functions as an operator does.
type session struct {
	*testing.T
	scope *call.Scope
	shell string
}

func newSession(t *testing.T, shell string, files map[string]string) session {
	return session{t, calltest.New(t, files, Functions()), shell}
}

func (s session) call(function string, first value.Value, named ...value.Value) call.Result {
	s.scope.Grains.Set("shell", "")
	request := call.Request{Function: function, Args: []value.Value{first}, Kwargs: value.MapOf("shell", s.shell)}
	request.Kwargs.Update(value.MapOf(named...))
	return s.scope.Execute(s.Context(), request)
}

// want checks cmd.run_all's kind of answer.
func (s session) want(code int, stdout, function string, first value.Value, named ...value.Value) (stderr string) {
	s.Helper()
	result := s.call(function, first, named...)
	all, _ := result.Value.(*value.Map)
	if all.At("retcode") != code || strings.ReplaceAll(all.Text("stdout"), "\r\n", "\n") != stdout {
		s.Errorf("%v\n got %s\nwant %d, %q", first, value.Repr(result.Value), code, stdout)
	}
	return all.Text("stderr")
}

func eachPowerShell(t *testing.T, files map[string]string, test func(session)) {
	wintest.SkipUnderWine(t, "its powershell.exe does nothing")
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	t.Setenv("POWERSHELL_UPDATECHECK", "Off")
	for _, shell := range []string{"powershell", "pwsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			test(newSession(t, shell, files))
		})
	}
}

// exiting is PowerShell for a program that exits with a code.
func exiting(code int) string {
	if os.PathSeparator == '/' {
		return fmt.Sprintf("sh -c 'exit %d'", code)
	}
	return fmt.Sprint("cmd /c exit ", code)
}

func TestPowerShellGetsItsScriptIntactAndAnswersInUnicode(t *testing.T) {
	eachPowerShell(t, nil, func(s session) {
		script := "using namespace System.IO\n'a  \"b\" \\\"c\\' + \"$env:WORD`\"\"\n@'\n100% & <x>\n'@\n[Path]::GetFileName($PWD); $input # end"
		s.want(0, "a  \"b\" \\\"c\\Привет 日本\"\n100% & <x>\nwork\nввод", "cmd.run_all", script,
			"env", value.MapOf("WORD", "Привет 日本"), "cwd", s.scope.Grains.Text("work"), "stdin", "ввод")
		s.want(0, "é", "cmd.run_all", "JwDpACcA", "encoded_cmd", true)
	})
}

func TestPowerShellExitsWithTheCodeOfWhatFailedLast(t *testing.T) {
	eachPowerShell(t, nil, func(s session) {
		s.want(7, "a", "cmd.run_all", "'a'; exit 7")
		s.want(0, "on", "cmd.run_all", exiting(5)+"; 'on'")
		s.want(5, "\nA\n-\n1", "cmd.run_all", "[pscustomobject]@{A=1}; "+exiting(5))
		s.want(1, "", "cmd.run_all", "Get-Item no-such-file")
		s.want(1, "", "cmd.run_all", "if (")
		if stderr := s.want(1, "", "cmd.run_all", "throw 'сбой'"); !strings.Contains(stderr, "сбой") || strings.ContainsAny(stderr, "\x1b<") {
			s.Errorf("stderr is %q", stderr)
		}
	})
}

func TestPowerShellReturnsData(t *testing.T) {
	eachPowerShell(t, nil, func(s session) {
		for _, c := range []struct {
			function, script, want string
			code                   int
			named                  []value.Value
		}{
			{"cmd.powershell", "Write-Host noise; 1; 'я'; $true # three", "[1, 'я', True]", 0, nil},
			{"cmd.powershell", "@{a=@{b=@{c=@{d=1}}}}", "{'a': {'b': {'c': {'d': 1}}}}", 0, []value.Value{"depth", 5}},
			{"cmd.powershell", "$x = 1", "''", 0, nil},
			{"cmd.powershell", "throw 'broken'", "broken", 1, nil},
			{"cmd.powershell", "1", "must be powershell or pwsh", 1, []value.Value{"shell", "cmd"}},
			{"cmd.powershell_all", "42; " + exiting(3), "'retcode': 3, 'stderr': '', 'result': [42]}", 3, []value.Value{"force_list", true}},
		} {
			if got := s.call(c.function, c.script, c.named...); !strings.Contains(value.Repr(got.Value), c.want) || got.Retcode != c.code {
				s.Errorf("%s: got %s, code %d", c.script, value.Repr(got.Value), got.Retcode)
			}
		}
	})
}

func TestAPowerShellScriptGetsItsArgumentsAndLeavesNoCopy(t *testing.T) {
	files := map[string]string{"a.ps1": "param($Name, [switch]$Loud)\n\"Имя $Name $Loud\"\nexit 9", "echo.ps1": "ConvertTo-Json -Compress @($args)"}
	eachPowerShell(t, files, func(s session) {
		work := s.scope.Grains.Text("work")
		s.want(9, "Имя a b True", "cmd.script", "salt://a.ps1", "args", "-Name 'a b' -Loud", "cwd", work)
		s.want(9, "Имя $(exit 1)’; x False", "cmd.script", "salt://a.ps1", "args", value.NewList("-Name", "$(exit 1)’; x"), "cwd", work)
		if left, _ := os.ReadDir(work); len(left) > 0 {
			s.Errorf("left behind: %v", left)
		}
		// One start takes half a second, so all the words go in one.
		word := rapid.StringOf(rapid.RuneFrom([]rune("a1 -'\"`$\\;,&|(){}@#%‘’‚‛“”–я日\t\n")))
		words := value.NewList()
		for seed := range 200 {
			words.Append("x" + word.Example(seed))
		}
		all, _ := s.call("cmd.script", "salt://echo.ps1", "args", words).Value.(*value.Map)
		if got, err := value.ParseJSON(all.Text("stdout")); err != nil || !value.Equal(got, words) {
			s.Errorf("got %s\nwant %s", value.Repr(all), value.Repr(words))
		}
	})
}
