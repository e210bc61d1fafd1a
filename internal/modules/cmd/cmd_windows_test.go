package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/windows/wintest"
)

func TestCmdReadsALineAsIfItWereTyped(t *testing.T) {
	s := newSession(t, "cmd", nil)
	folder := filepath.Join(t.TempDir(), "папка & 日本")
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	s.want(7, `Привет "a & b" & !x! 日本`, "cmd.run_all", `echo Привет "a & b" ^& !x! %WORD%& exit 7`, "env", value.MapOf("word", "日本"))
	s.want(3010, "", "cmd.run_all", `"%ComSpec%" /c "exit 3010"`)
	s.want(0, "1\n2", "cmd.run_all", "for %i in (1 2)\r\ndo @echo %i")
	s.want(0, folder, "cmd.run_all", "cd", "cwd", folder)
	s.want(0, "Привет", "cmd.run_all", "echo Привет", "windows_codepage", 866, "clean_env", true)
	s.want(0, "a  b", "cmd.run_all", `"cmd" /c echo a  b`, "python_shell", false)
	if stderr := s.want(0, "", "cmd.run_all", "echo сбой>&2"); stderr != "сбой" {
		t.Errorf("stderr is %q", stderr)
	}
	for want, result := range map[string]value.Value{
		"use cmd.script": s.call("cmd.run", "echo "+strings.Repeat("x", 9000)).Value,
		"no umask":       s.call("cmd.run", "echo", "umask", "022").Value,
		"does not exist": s.call("cmd.run", "echo", "runas", "no-such-user").Value,
	} {
		if !strings.Contains(value.Str(result), want) {
			t.Errorf("got %.200v, want %q", result, want)
		}
	}
}

func TestABatchFileRunsHoweverItWasSaved(t *testing.T) {
	s := newSession(t, "powershell", map[string]string{"a.bat": "\ufeff@echo off\ngoto end\necho skipped\n:end\necho Name %1 %2\nexit /b 4"})
	work := s.scope.Grains.Text("work")
	s.want(4, `Name "a & b" c`, "cmd.script", "salt://a.bat", "args", value.NewList("a & b", "c"), "cwd", work)
	s.want(4, `Name "x y" z`, "cmd.script", "salt://a.bat", "args", `"x y" z`, "cwd", work)
	if left, _ := os.ReadDir(work); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestABatchFileIsReadAsUTF8(t *testing.T) {
	wintest.SkipUnderWine(t, "its cmd.exe reads batch files in the OEM code page, whatever the console's is")
	newSession(t, "cmd", map[string]string{"a.bat": "@echo Имя 日本"}).want(0, "Имя 日本", "cmd.script", "salt://a.bat")
}

func TestABatchFilesArgumentsStayText(t *testing.T) {
	wintest.SkipUnderWine(t, "its cmd.exe expands a variable's value again")
	s := newSession(t, "cmd", map[string]string{"a.bat": "@echo %1 %2"})
	s.want(0, `"%OS%" """&echo obeyed"`, "cmd.script", "salt://a.bat", "args", value.NewList("%OS%", `"&echo obeyed`))
}
