package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/cli/output"
)

const (
	// CompleteWord comes before a command line that a shell wants completed. The last word is the one being typed.
	CompleteWord = "__complete"
	// completePatience is how long a key press may wait for a master.
	completePatience = 2 * time.Second
)

// Typed is a command line as far as the word that is being completed.
type Typed struct {
	Operands []string          // Those before that word.
	Flags    map[string]string // By their first names.
	Word     string
}

// Completer lists what may come next, whether or not it starts with the word. With nothing, the shell offers files.
type Completer func(context.Context, Typed) []string

// FirstOf completes a command's first operand.
func FirstOf(choices ...string) Completer {
	return func(_ context.Context, t Typed) []string {
		if len(t.Operands) > 0 {
			return nil
		}
		return choices
	}
}

// CompleteCall completes a function's name and, once operands has one, the names of its arguments.
func CompleteCall(functions call.Table, operands []string) (names []string) {
	if len(operands) == 0 {
		for name := range functions {
			names = append(names, name)
		}
	} else if function, known := functions[operands[0]]; known {
		for _, param := range args.Describe(function.Type).Params {
			names = append(names, param.Name+"=")
		}
	}
	return names
}

// complete prints the words that could finish a command line, one a line.
func (p Program) complete(ctx context.Context, startedAs string, words []string, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, completePatience)
	defer cancel()
	word := words[len(words)-1]
	offers := slices.DeleteFunc(p.offers(ctx, startedAs, words[:len(words)-1], word), func(offer string) bool {
		return !strings.HasPrefix(offer, word)
	})
	slices.Sort(offers)
	for _, offer := range slices.Compact(offers) {
		if _, err := fmt.Fprintln(out, output.Clean(offer)); err != nil {
			return err
		}
	}
	return nil
}

func (p Program) offers(ctx context.Context, startedAs string, before []string, word string) (offers []string) {
	// Without a last word that names no command, an empty line would choose the help.
	name, command, rest := p.choose(startedAs, append(slices.Clone(before), "."))
	line := split(command.Flags, rest[:len(rest)-1])
	if line.err != nil {
		return nil // As when the word is a flag's value.
	}
	if strings.HasPrefix(word, "-") {
		for _, flag := range append([]urfave.Flag{urfave.HelpFlag}, command.Flags...) {
			if shown, ok := flag.(urfave.VisibleFlag); ok && shown.IsVisible() {
				offers = append(offers, "--"+flag.Names()[0])
			}
		}
		return offers
	}
	typed := Typed{Operands: line.operands(), Flags: map[string]string{}, Word: word}
	for _, flag := range line.flags {
		key, text, _ := strings.Cut(flag[2:], "=")
		typed.Flags[key] = text
	}
	if name == p.Name && len(typed.Operands) == 0 {
		for _, command := range p.Commands {
			offers = append(offers, command.Name)
		}
	}
	if complete := p.Completers[command.Name]; complete != nil {
		offers = append(offers, complete(ctx, typed)...)
	}
	return offers
}
