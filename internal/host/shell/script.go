package shell

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Script is a program's text, to be run from a temporary file.
type Script struct {
	Name        string // Its extension is kept, as some interpreters go by that.
	Content     files.Content
	Interpreter string // If unset, the script's #! line, its extension on Windows, or the shell runs it.
	Arguments   Arguments
}

// Arguments are a script's arguments: a line as its shell reads it, or else words.
type Arguments struct {
	Line  string
	Words []string
}

// DecodeArg implements args.Decoder. Each item of a list is one argument, whatever it holds.
func (a *Arguments) DecodeArg(v value.Value, typed string) error {
	items, isList := value.Sequence(v)
	if !isList {
		return (*args.Text)(&a.Line).DecodeArg(v, typed)
	}
	for _, item := range items {
		a.Words = append(a.Words, value.Str(item))
	}
	return nil
}

// RunScript runs a script from a folder that only the user it runs as can enter, and leaves no copy.
func (o Options) RunScript(ctx context.Context, w host.Writer, script Script) (Result, error) {
	extension := path.Ext(script.Name)
	if powershell.Is(script.Interpreter) {
		o.Shell, script.Interpreter, extension = script.Interpreter, "", ".ps1"
	}
	o.Shell, extension = shellFor(o.Shell, script.Interpreter, extension)
	// Like Salt, prefer cwd: that is how users get round a /tmp that is mounted noexec.
	folder, err := scriptFolder(o.Cwd, cmp.Or(o.RunAs, w.Defaults.RunAs))
	if err != nil {
		return Result{}, err
	}
	file := filepath.Join(folder, "script"+extension)
	line, err := o.scriptLine(script, file)
	if err == nil {
		err = putScript(ctx, w, file, script.Content, cmp.Or(o.RunAs, w.Defaults.RunAs))
	}
	var result Result
	if err == nil {
		o.NoShell = false
		result, err = o.Run(ctx, w, line)
	}
	if err != nil || !o.Background {
		err = cmp.Or(err, os.RemoveAll(folder))
	}
	return result, err
}

const scriptPrefix = ".natron-script-"

// scriptLine runs the file. In the background it removes the folder too, as the job will have ended.
func (o Options) scriptLine(script Script, file string) (string, error) {
	words := append([]string{file}, script.Arguments.Words...)
	if !powershell.Is(o.Shell) {
		quoted, err := quote(words...)
		line := strings.TrimSpace(script.Interpreter + " " + quoted + " " + script.Arguments.Line)
		if o.Background {
			line += thenRemove(filepath.Dir(file))
		}
		return line, err
	}
	line := strings.TrimSpace("& " + script.Interpreter + " " + powershell.Arguments(words...) + " " + script.Arguments.Line)
	if o.Background {
		line = "try { " + line + "\n} finally { Remove-Item -Recurse -Force -LiteralPath " + powershell.Quote(filepath.Dir(file)) + " }"
	}
	return line, nil
}
