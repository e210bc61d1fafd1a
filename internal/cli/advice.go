package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
)

// Advise adds a line to an error that a slip on the command line may have caused: misuse, or no match.
// Any other error is returned as it is.
func Advise(err error, advice string) error {
	exit, ok := errors.AsType[*exitError](err)
	if !ok || advice == "" || exit.message == "" || exit.code != ExitUsage && exit.code != ExitNoMatch {
		return err
	}
	return Failf(exit.code, "%s\n%s", exit.message, advice)
}

// meant names the command that a word is a slip for, if there is one.
func (p Program) meant(word string) string {
	var names []string
	for _, command := range p.Commands {
		names = append(names, command.Name)
	}
	if name, ok := diag.Nearest(word, slices.Values(names)); ok && name != word {
		return fmt.Sprintf("Did you mean '%s %s'?", p.Name, name)
	}
	return ""
}

// nextStep gives a line of advice for a failure that any command can meet, or "".
func nextStep(err error) string {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return "\nIs the master running, at that address? 'natron doctor' there, or 'natron-minion doctor' on a minion, finds out."
	}
	if !errors.Is(err, fs.ErrPermission) || os.Geteuid() == 0 {
		return ""
	}
	root := "root"
	if runtime.GOOS == "windows" {
		root = "an elevated prompt"
	}
	return "\nA master's or a minion's folders need " + root + ", unless its settings have a root_dir of your own."
}
