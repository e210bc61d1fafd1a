package cli

import (
	"maps"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/diag"
)

// commandLine is words sorted into flags and operands. Salt's users put flags anywhere,
// bundle them (-vt5) and shorten them (--no-col); urfave/cli takes none of that.
type commandLine struct {
	words     []string
	known     map[string]urfave.Flag
	next      int
	flags     []string // Each as --name or --name=value.
	given     []urfave.Flag
	positions []int // Of the operands among the words.
	err       error // The first problem.
}

func split(flags []urfave.Flag, words []string) *commandLine {
	l := &commandLine{words: words, known: map[string]urfave.Flag{}}
	for _, flag := range append([]urfave.Flag{urfave.HelpFlag}, flags...) {
		for _, name := range flag.Names() {
			l.known[name] = flag
		}
	}
	for ended := false; l.next < len(words); {
		word := words[l.next]
		l.next++
		switch {
		case ended || len(word) < 2 || word[0] != '-' || word[1] >= '0' && word[1] <= '9':
			l.positions = append(l.positions, l.next-1)
		case word == "--":
			ended = true
		case word[1] == '-':
			l.long(word[2:])
		default:
			l.short(word[1:])
		}
	}
	return l
}

func (l *commandLine) operands() []string {
	if slices.Contains(l.flags, "--help") {
		return nil // urfave/cli would take one for a help topic.
	}
	operands := make([]string, len(l.positions))
	for i, at := range l.positions {
		operands[i] = l.words[at]
	}
	return operands
}

// relevant leaves out the flags that were not given and have no default, unless help is wanted.
// urfave/cli's work grows with the square of their number, and took a millisecond for exec.
func (l *commandLine) relevant(flags []urfave.Flag) []urfave.Flag {
	if slices.Contains(l.flags, "--help") {
		return flags
	}
	return slices.DeleteFunc(flags, func(flag urfave.Flag) bool {
		if slices.Contains(l.given, flag) {
			return false
		}
		switch flag := flag.(type) {
		case *urfave.BoolFlag:
			return !flag.Value && flag.EnvVars == nil
		case *urfave.StringFlag:
			return flag.Value == "" && flag.EnvVars == nil && !flag.Required
		case override, *unsupported:
			return true
		}
		return false
	})
}

func (l *commandLine) fail(format string, operands ...any) {
	if l.err == nil {
		l.err = Usagef(format, operands...)
	}
}

func (l *commandLine) long(word string) {
	name, text, hasText := strings.Cut(word, "=")
	flag := l.known[name]
	if flag == nil {
		for full, candidate := range l.known {
			if !strings.HasPrefix(full, name) {
				continue
			} else if flag != nil && flag != candidate {
				l.fail("--%s is the start of more than one option", name)
				return
			}
			flag = candidate
		}
	}
	if flag != nil {
		l.take(flag, "--"+name, text, hasText)
	} else if meant, ok := diag.Nearest(name, maps.Keys(l.known)); ok {
		l.fail("no such option: --%s; did you mean --%s?", name, meant)
	} else if slices.Contains([]string{"test", "dry-run", "noop"}, name) {
		l.fail("no such option: --%s (a state run is a dry run with the argument test=True)", name)
	} else {
		l.fail("no such option: --%s", name)
	}
}

func (l *commandLine) short(letters string) {
	for i, letter := range letters {
		flag := l.known[string(letter)]
		if flag == nil {
			l.fail("no such option: -%c (put -- before an argument that starts with a dash)", letter)
			return
		}
		if takesValue(flag) {
			l.take(flag, "-"+string(letter), letters[i+1:], letters[i+1:] != "")
			return
		}
		l.take(flag, "-"+string(letter), "", false)
	}
}

func (l *commandLine) take(flag urfave.Flag, typed, text string, hasText bool) {
	if _, refused := flag.(*unsupported); refused {
		l.fail("%s is one of Salt's options that Natron does not implement", typed)
		return
	}
	if !hasText && takesValue(flag) {
		if l.next == len(l.words) {
			l.fail("%s needs a value (put -- before an argument that starts with a dash)", typed)
			return
		}
		text, hasText = l.words[l.next], true
		l.next++
	}
	normal := "--" + flag.Names()[0]
	if hasText {
		normal += "=" + text
	}
	l.flags, l.given = append(l.flags, normal), append(l.given, flag)
}

func takesValue(flag urfave.Flag) bool {
	described, ok := flag.(urfave.DocGenerationFlag)
	return ok && described.TakesValue()
}
