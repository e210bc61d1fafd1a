//go:build unix

package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/kballard/go-shellquote"
)

// Bash replaces itself with the program of a line that is only a program and its arguments. So starting that
// program directly comes to the same, in less than half the time. Other shells may stay as its parent, which shows.

// plainLine matches words and quoted text in which a shell finds nothing to expand or obey.
var plainLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[\w./:,+@%= \t-]|'[^'\\]*'|"[^"\\$` + "`" + `]*")+$`)
})

// bashWords are its builtins and keywords, which it takes before any program of that name.
const bashWords = " . : [ alias bg bind break builtin caller case cd command compgen complete compopt continue coproc declare" +
	" dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function getopts hash help" +
	" history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return select set shift" +
	" shopt source suspend test then time times trap true type typeset ulimit umask unalias unset until wait while "

func isBashWord(word string) bool { return strings.Contains(bashWords, " "+word+" ") }

// pastBash gives the program that bash would become, if spec is a plain line for bash.
func pastBash(spec Spec) (direct Spec, ok bool) {
	// Another user may find another program on the same PATH.
	if len(spec.Argv) != 3 || spec.Argv[1] != "-c" || spec.RunAs != "" || spec.Group != "" || spec.Umask != nil ||
		!plainLine().MatchString(spec.Argv[2]) || !isBash(spec.Argv[0]) {
		return spec, false
	}
	words, err := shellquote.Split(spec.Argv[2])
	env := environment(spec, &launch{})
	if err != nil || len(words) == 0 || slices.ContainsFunc(env, steersBash) {
		return spec, false
	}
	program, found := programOf(words, lastValue(env, "PATH"))
	folder, known := workingFolder(spec.Dir, lastValue(env, "PWD"))
	if !found || !known {
		return spec, false
	}
	if isBashWord(words[0]) {
		words[0] = program
	}
	if env = append(env, "PWD="+folder, "_="+program); lastValue(env, "SHLVL") == "" {
		env = append(env, "SHLVL=0")
	}
	spec.Argv, spec.Env, spec.CleanEnv, spec.PrependPath = words, env, true, ""
	return spec, true
}

// isBash reports whether a shell is the system's own bash. A wrapper of that name has work of its own to do.
func isBash(shell string) bool {
	if name := filepath.Base(shell); !filepath.IsAbs(shell) || name != "bash" && name != "sh" {
		return false
	}
	target, err := filepath.EvalSymlinks(shell)
	return err == nil && slices.Contains([]string{"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}, target) && isBinary(target)
}

func isBinary(program string) bool {
	file, err := os.OpenFile(program, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = file.Read(magic[:])
	return err == nil && string(magic[:]) == "\x7fELF"
}

// steersBash reports whether a variable has bash run other code first or complain, or is one that it would not pass on as it is.
func steersBash(variable string) bool {
	switch name, text, _ := strings.Cut(variable, "="); name {
	case "", "SHELLOPTS", "EXECIGNORE", "SSH_CLIENT", "SSH2_CLIENT", "IFS", "OPTIND", "OPTERR", "PS1", "PS2", "PS4", "PPID", "LINENO",
		"RANDOM", "SRANDOM", "EPOCHSECONDS", "EPOCHREALTIME", "HISTCMD", "COMP_WORDBREAKS":
		return true
	case "LC_ALL": // Any other may not be installed.
		return text != "" && text != "C" && text != "POSIX"
	case "SHLVL":
		level, _ := strconv.Atoi(text)
		return strconv.Itoa(level) != text || level < 0 || level > 99
	case "PWD":
		return isRoundabout(text)
	case "OLDPWD":
		info, err := os.Stat(text)
		return isRoundabout(text) || err != nil || !info.IsDir()
	default:
		return strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "POSIX") || strings.HasPrefix(name, "LD_")
	}
}

// programOf finds the program that does what bash would do with these words.
func programOf(words []string, search string) (program string, found bool) {
	switch {
	case sameAsBuiltin(words):
		search = "/usr/bin:/bin"
	case strings.ContainsAny(words[0], "=%"), isBashWord(words[0]): // An assignment, a job or its own.
		return "", false
	case strings.Contains(words[0], "/") && isRoundabout(words[0]), slices.ContainsFunc(filepath.SplitList(search), isRoundabout):
		return "", false // A script would see another name for itself.
	}
	program, err := lookPath(words[0], "", search)
	return program, err == nil
}

func isRoundabout(path string) bool { return !filepath.IsAbs(path) || filepath.Clean(path) != path }

// sameAsBuiltin reports whether POSIX leaves the system's program no room to differ from the builtin.
func sameAsBuiltin(words []string) bool {
	switch words[0] {
	case "true", "false":
		return len(words) == 1
	case "echo":
		return len(words) == 1 || !strings.HasPrefix(words[1], "-")
	case "test": // Not -x, which some answer from the mode alone.
		return len(words) == 3 && slices.Contains([]string{"-d", "-e", "-f", "-L", "-s"}, words[1])
	}
	return false
}

// workingFolder is what a shell sets PWD to: the inherited name if that leads there, and else one without links.
func workingFolder(dir, inherited string) (folder string, known bool) {
	if dir == "" {
		dir, _ = os.Getwd()
	}
	there, err := os.Stat(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return "", false
	}
	if named, err := os.Stat(inherited); err == nil && os.SameFile(named, there) {
		return inherited, true
	}
	folder, err = filepath.EvalSymlinks(dir) // Not cleaned first: link/.. is the parent of the link's target.
	return folder, err == nil
}
