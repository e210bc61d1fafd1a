//go:build unix

package shell

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

// withoutShell splits a line into words.
func withoutShell(line string) (command.Spec, error) {
	argv, err := shellquote.Split(line)
	if err != nil {
		err = fmt.Errorf("cannot split the command into words: %w", err)
	}
	return command.Spec{Argv: argv}, err
}

// settle gives a command its locale, its root and a working folder.
func (o Options) settle(ctx context.Context, h host.Reader, spec *command.Spec) error {
	if o.ResetSystemLocale {
		spec.Env = append(cLocale(), spec.Env...)
	}
	if o.Root != "" {
		spec.Argv = append([]string{"chroot", "--", o.Root}, spec.Argv...)
	}
	home := os.Getenv("HOME")
	if spec.RunAs != "" {
		user, err := accounts.RequireUser(ctx, h, spec.RunAs)
		if err != nil {
			return err
		}
		home = user.Home
	}
	if spec.Dir == "" {
		spec.Dir = homeOrRoot(home)
	}
	return nil
}

// cLocale leaves LC_ALL and LANG alone, as Salt does, so that a host's own choice of them holds.
func cLocale() []string {
	return []string{
		"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
		"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
	}
}

func shellFor(shell, _, extension string) (string, string) { return shell, extension }

func quote(words ...string) (string, error) { return shellquote.Join(words...), nil }

func thenRemove(folder string) string { return "; " + shellquote.Join("rm", "-rf", folder) }

func scriptFolder(parent, _ string) (string, error) { return os.MkdirTemp(parent, scriptPrefix) }

// putScript hands the folder to the user only once the script is in it.
func putScript(ctx context.Context, w host.Writer, file string, content files.Content, runAs string) error {
	owner := files.Attributes{Mode: new(fs.FileMode(0o700))}
	if runAs != "" {
		user, err := accounts.RequireUser(ctx, w.Reader, runAs)
		if err != nil {
			return err
		}
		owner.UID = &user.UID
	}
	return files.Sequence(files.Put(file, content, owner), files.Set(filepath.Dir(file), owner)).Apply(ctx, w)
}
