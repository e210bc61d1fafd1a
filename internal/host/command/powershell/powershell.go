// Package powershell owns how a script is handed to Windows PowerShell or pwsh: its quoting, its encoding and its exit code.
package powershell

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/natron-cm/natron/internal/host/command"
)

const (
	// opening shares the script's first line, so that errors give the right line. Constrained language mode forbids it.
	opening = `$ProgressPreference = 'SilentlyContinue'; try { $OutputEncoding = [Console]::OutputEncoding = [Console]::InputEncoding = [Text.UTF8Encoding]::new($false) } catch { $Error.Clear() }; `
	// closing passes on the code of a program or script that failed last, which PowerShell would turn into 1.
	// Unlike exit, SetShouldExit does not drop a table that is still being formatted.
	closing = "\n\nif (-not $?) { $code = [int]$global:LASTEXITCODE; if (-not $code) { $code = 1 }; try { $Host.SetShouldExit($code) } catch { exit $code } }"
)

// Is reports whether a shell, by name or by path, is PowerShell.
func Is(shell string) bool {
	name := strings.TrimSuffix(strings.ToLower(shell[strings.LastIndexAny(shell, `/\`)+1:]), ".exe")
	return name == "powershell" || name == "pwsh"
}

// Command runs a script with program, where "" means Windows PowerShell. The output is UTF-8. The exit code is
// that of `exit`; or if the last statement failed, that of the last program to run, and at least 1.
func Command(program, script string) command.Spec {
	usings, rest := cutUsings(script)
	text := usings + opening + rest + closing
	// With -EncodedCommand, errors would come as XML.
	return command.Spec{
		Argv: []string{cmp.Or(program, "powershell"), "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", text},
		Env:  []string{"NO_COLOR=1"},
	}
}

// cutUsings takes off the using statements, which must come before all others.
func cutUsings(script string) (usings, rest string) {
	for rest = script; ; {
		next := strings.TrimLeft(rest, " \t\r\n")
		end := strings.IndexAny(next, ";\n")
		if end < 0 || !strings.HasPrefix(strings.ToLower(next[:end]), "using ") {
			return script[:len(script)-len(rest)], rest
		}
		rest = next[end+1:]
	}
}

// jsonMark parts a script's data from what it wrote to the host, such as warnings.
const jsonMark = "--natron-json--"

// AsJSON makes a script print the objects of all its statements as JSON, for CutJSON.
func AsJSON(script string, depth *int) string {
	usings, rest := cutUsings(script)
	convert := "ConvertTo-Json -Compress -WarningAction SilentlyContinue"
	if depth != nil {
		convert += " -Depth " + strconv.Itoa(*depth)
	}
	return usings + "$NatronOk = $true; $NatronData = . { " + rest + "\n\n$NatronOk = $? } | " + convert +
		"\nif ($NatronData) { '" + jsonMark + "' + $NatronData }\nif (-not $NatronOk) { Write-Error '' -ErrorAction SilentlyContinue }"
}

// CutJSON splits the output of a script from AsJSON. The data is "" if there were no objects.
func CutJSON(output string) (printed, data string) {
	printed, data, _ = strings.Cut(output, jsonMark)
	return strings.TrimSpace(printed), data
}

// Quote makes a string literal. PowerShell takes curly quotes for straight ones.
func Quote(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}

// Arguments joins a script's arguments. Each is a string, but for one such as -Name, which names a parameter.
func Arguments(words ...string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	quoted := make([]string, len(words))
	for i, word := range words {
		name, dashed := strings.CutPrefix(word, "-")
		if quoted[i] = word; !dashed || strings.IndexAny(name, letters) != 0 || strings.Trim(name, letters+"0123456789_") != "" {
			quoted[i] = Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// Decode reads a script in the form that -EncodedCommand takes.
func Decode(encoded string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(data)%2 != 0 {
		return "", errors.New("an encoded command must be UTF-16LE text in base64")
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(string(data))
}
