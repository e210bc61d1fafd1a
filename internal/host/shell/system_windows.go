package shell

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/logon"
	"github.com/natron-cm/natron/internal/host/windows/private"
)

// withoutShell takes only the program off a line, as each program splits the rest for itself.
func withoutShell(line string) (command.Spec, error) {
	line, end := strings.TrimSpace(line), `"`
	line, quoted := strings.CutPrefix(line, `"`)
	if !quoted {
		end = " "
	}
	program, rest, closed := strings.Cut(line, end)
	if quoted && !closed {
		return command.Spec{}, errors.New("the program's name has no closing quote")
	}
	return command.Spec{Argv: []string{program}, RawArgs: strings.TrimSpace(rest)}, nil
}

// settle gives a command a working folder. Another user's is known only once that user is logged on.
func (o Options) settle(_ context.Context, _ host.Reader, spec *command.Spec) error {
	if o.Root != "" {
		return errors.New("there is no chroot on Windows, so root cannot be used")
	}
	if spec.Dir == "" && spec.RunAs == "" {
		spec.Dir = homeOrRoot(os.Getenv("USERPROFILE"))
	}
	return nil
}

// shellFor goes by the extension, as cmd.exe would open a .ps1 in an editor, and neither shell runs a file that has none.
func shellFor(shell, interpreter, extension string) (string, string) {
	switch isPowerShell := powershell.Is(shell); {
	case interpreter != "":
	case extension == "" && isPowerShell:
		extension = ".ps1"
	case extension == "" || command.IsBatch(extension):
		return "cmd.exe", cmp.Or(extension, ".cmd")
	case strings.EqualFold(extension, ".ps1") && !isPowerShell:
		shell = "powershell"
	}
	return shell, extension
}

func quote(words ...string) (string, error) { return command.QuoteForCmd(words...) }

func thenRemove(folder string) string {
	quoted, _ := quote(folder) // The script's own path, which holds it, has been quoted.
	return " & rmdir /s /q " + quoted
}

func scriptFolder(parent, runAs string) (_ string, err error) {
	var guest *windows.SID
	if runAs != "" {
		if guest, err = logon.Find(runAs); err != nil {
			return "", err
		}
	}
	return private.MkdirTemp(parent, scriptPrefix, guest)
}

// putScript makes a script that was saved on any system mean the same here. Cmd.exe chokes on a byte order mark
// and loses labels without CRLF; Windows PowerShell reads UTF-8 as ANSI unless it has the mark.
func putScript(ctx context.Context, _ host.Writer, file string, content files.Content, _ string) error {
	isBatch := command.IsBatch(file)
	if !isBatch && !strings.EqualFold(filepath.Ext(file), ".ps1") {
		out, err := os.Create(file) // It inherits the folder's ACL.
		if err != nil {
			return err
		}
		return errors.Join(content.CopyTo(ctx, out), out.Close())
	}
	data, err := content.Read(ctx)
	if err != nil {
		return err
	}
	mark := []byte("\ufeff")
	if data = bytes.TrimPrefix(data, mark); isBatch {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	} else if utf8.Valid(data) && utf8.RuneCount(data) < len(data) {
		data = append(mark, data...)
	}
	return os.WriteFile(file, data, 0o700)
}
