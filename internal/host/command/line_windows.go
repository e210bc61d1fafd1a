package command

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

const (
	utf8CodePage = 65001
	// maxLine is cmd.exe's limit of 8191, less the words that go round a line.
	maxLine = 8100
)

// Shell returns the arguments that run a command line in a shell; "" means cmd.exe.
func Shell(shell, line string) []string {
	if shell = cmp.Or(shell, "cmd.exe"); !isCmd(shell) {
		return []string{shell, "-c", line}
	}
	// Cmd.exe would drop all but the first line. Salt joins them too.
	return []string{shell, "/d", "/s", "/c", strings.NewReplacer("\r\n", " ", "\n", " ").Replace(strings.TrimSpace(line))}
}

func isCmd(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == "cmd"
}

// IsBatch reports whether a file is a script for cmd.exe.
func IsBatch(path string) bool {
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return extension == ".bat" || extension == ".cmd"
}

// QuoteForCmd joins words for a line of Shell's, so that each reaches a batch file as one argument and none is obeyed.
func QuoteForCmd(words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		if strings.ContainsAny(word, "\r\n") {
			return "", errors.New("cmd.exe cannot pass on an argument with a line break in it")
		}
		if word == "" || strings.ContainsAny(word, " \t\v\f\"%&|<>^()!,;=") {
			// A percent sign has no escape on a command line, but what a variable holds is not expanded again.
			word = `"` + strings.NewReplacer(`"`, `""`, "%", "%NATRON_PERCENT%").Replace(word) + `"`
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " "), nil
}

// setCommandLine quotes by the rules of the program that will read the line: cmd.exe's are not the C runtime's.
func setCommandLine(cmd *exec.Cmd, spec Spec) error {
	switch arguments := cmd.Args[1:]; {
	case isCmd(cmd.Path) && len(arguments) == 4 && slices.Equal(arguments[:3], []string{"/d", "/s", "/c"}):
		return throughCmd(cmd, arguments[3], spec.CodePage)
	case IsBatch(cmd.Path):
		words, err := windows.DecomposeCommandLine("program " + spec.RawArgs)
		if err != nil {
			return err
		}
		line, err := QuoteForCmd(slices.Concat([]string{cmd.Path}, arguments, words[1:])...)
		if err != nil {
			return err
		}
		return throughCmd(cmd, line, spec.CodePage)
	case spec.RawArgs != "":
		cmd.SysProcAttr.CmdLine = windows.ComposeCommandLine(cmd.Args) + " " + spec.RawArgs
	}
	return nil
}

// throughCmd runs a line in a console with the given code page. Cmd.exe reads the page as it starts, so one sets it
// and starts a second. The line goes by a delayed variable, which the first expands only once it has parsed its own.
func throughCmd(cmd *exec.Cmd, line string, page uint32) error {
	if length := len(utf16.Encode([]rune(line))); length > maxLine {
		return fmt.Errorf("the command line has %d characters, and cmd.exe takes %d: use cmd.script", length, maxLine)
	}
	// It would only warn, and run the command in the Windows folder.
	if len(filepath.VolumeName(cmd.Dir)) > len("C:") {
		return fmt.Errorf("cmd.exe cannot start in %s: begin the command with pushd, or use PowerShell", cmd.Dir)
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	if !isCmd(cmd.Path) {
		cmd.Path = system + `\cmd.exe`
	}
	cmd.Env = append(cmd.Env, "NATRON_COMMAND="+line, "NATRON_PERCENT=%")
	// Chcp would swallow standard input.
	cmd.SysProcAttr.CmdLine = fmt.Sprintf(`"%s" /d /v:on /s /c ""%s\chcp.com" %d <nul >nul & "%[1]s" /d /v:off /s /c "!NATRON_COMMAND!""`,
		cmd.Path, system, cmp.Or(page, utf8CodePage))
	return nil
}
