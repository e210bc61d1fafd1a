package shell

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Script is a program's text, to be run from a temporary file.
type Script struct {
	Name        string // Its extension is kept, as some interpreters go by that.
	Content     files.Content
	Interpreter string // If unset, the script's #! line or the shell runs it.
	Arguments   Arguments
}

// Arguments are a script's arguments, as a shell reads them.
type Arguments string

// DecodeArg implements args.Decoder. Each item of a list is one argument, whatever it holds.
func (a *Arguments) DecodeArg(v value.Value, typed string) error {
	items, isList := value.Sequence(v)
	if !isList {
		return (*args.Text)(a).DecodeArg(v, typed)
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	*a = Arguments(shellquote.Join(words...))
	return nil
}

// RunScript runs a script from a folder that only the user it runs as can enter, and leaves no copy.
func (o Options) RunScript(ctx context.Context, w host.Writer, script Script) (Result, error) {
	owner := files.Attributes{Mode: new(fs.FileMode(0o700))}
	if name := cmp.Or(o.RunAs, w.Defaults.RunAs); name != "" {
		user, err := accounts.RequireUser(ctx, w.Reader, name)
		if err != nil {
			return Result{}, err
		}
		owner.UID = &user.UID
	}
	// Like Salt, prefer cwd: that is how users get round a /tmp that is mounted noexec.
	folder, err := os.MkdirTemp(o.Cwd, ".natron-script-")
	if err != nil {
		return Result{}, err
	}
	file := filepath.Join(folder, "script"+path.Ext(script.Name))
	line := strings.TrimSpace(script.Interpreter + " " + shellquote.Join(file) + " " + string(script.Arguments))
	if o.Background {
		line += "; " + shellquote.Join("rm", "-rf", folder)
	}
	err = files.Sequence(files.Put(file, script.Content, owner), files.Set(folder, owner)).Apply(ctx, w)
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
