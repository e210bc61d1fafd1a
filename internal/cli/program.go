// Package cli owns what all commands share: dispatch, flags in any position, settings from
// flags, logging, signals and exit codes. The commands are in its subpackages.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/version"
)

// Program is one executable.
type Program struct {
	Name, Usage, Description string
	Commands                 []*urfave.Command
	Default                  string               // The command that runs if none is named.
	Completers               map[string]Completer // By command, for those whose operands are not files.
}

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the process's command line. The first SIGINT or SIGTERM ends the command's
// context, and a second one the process.
func (p Program) Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return p.Run(ctx, os.Args, Streams{os.Stdin, os.Stdout, os.Stderr})
}

// Run runs a command line, whose first word is the program's name, and returns its exit code.
func (p Program) Run(ctx context.Context, argv []string, streams Streams) int {
	startedAs := strings.TrimSuffix(filepath.Base(argv[0]), ".exe")
	if len(argv) > 2 && argv[1] == CompleteWord {
		return report(ctx, streams.Err, startedAs, p.complete(ctx, startedAs, argv[2:], streams.Out))
	}
	name, command, words := p.choose(startedAs, argv[1:])
	app := &urfave.App{
		Name: name, HelpName: name, Usage: command.Usage, ArgsUsage: command.ArgsUsage, Args: command.ArgsUsage != "",
		Description: command.Description, Commands: command.Subcommands, HideHelpCommand: true, HideVersion: true,
		Flags:  append(slices.Clip(command.Flags), &urfave.BoolFlag{Name: "version", Aliases: []string{"V", "versions-report"}, Usage: "print the version", DisableDefaultText: true}),
		Reader: streams.In, Writer: streams.Out, ErrWriter: streams.Err, DisableSliceFlagSeparator: true,
		OnUsageError:   func(_ *urfave.Context, err error, _ bool) error { return Usagef("%v", err) },
		ExitErrHandler: func(*urfave.Context, error) {},
		Action: func(c *urfave.Context) error {
			if c.Bool("version") {
				_, err := fmt.Fprintln(streams.Out, p.Name, version.Number())
				return err
			}
			return command.Action(c)
		},
	}
	line := split(app.Flags, words)
	err := line.err
	if command.OnUsageError != nil {
		if app.OnUsageError = command.OnUsageError; err != nil {
			err = command.OnUsageError(nil, err, false)
		}
	}
	if err == nil {
		app.Flags = line.relevant(app.Flags)
		err = app.RunContext(ctx, slices.Concat([]string{name}, line.flags, []string{"--"}, line.operands()))
	}
	if operands := line.operands(); err != nil && name == p.Name && len(operands) > 0 {
		err = Advise(err, p.meant(operands[0]))
	}
	return report(ctx, streams.Err, name, err)
}

// choose finds the command by the name that the program was started under, as for salt-call,
// or else by its first operand. It returns what to call it, and the words that are left.
func (p Program) choose(startedAs string, words []string) (string, *urfave.Command, []string) {
	if startedAs == "salt" {
		startedAs = "salt-exec"
	}
	var fallback *urfave.Command
	for _, command := range p.Commands {
		if startedAs == "salt-"+command.Name {
			return strings.TrimSuffix(startedAs, "-exec"), command, words
		} else if command.Name == p.Default {
			fallback = command
		}
	}
	if len(words) == 2 && words[0] == "help" && !strings.Contains(words[1], ".") {
		words = []string{words[1], "--help"}
	}
	for _, command := range p.Commands {
		if !slices.Contains(words, command.Name) {
			continue
		}
		if at := split(command.Flags, words).positions; len(at) > 0 && words[at[0]] == command.Name {
			return p.Name + " " + command.Name, command, slices.Delete(slices.Clone(words), at[0], at[0]+1)
		}
	}
	wantsHelp := len(words) == 1 && slices.Contains([]string{"help", "-h", "--help"}, words[0])
	if p.Description != "" && (wantsHelp || len(words) == 0) {
		return p.Name, &urfave.Command{Usage: p.Usage, Description: p.Description, Subcommands: p.Commands, Action: urfave.ShowAppHelp}, nil
	}
	return p.Name, fallback, words
}

// Exit codes, as Salt's commands give them.
const (
	ExitFailure     = 1
	ExitNoMatch     = 2
	ExitUsage       = 64
	ExitInterrupted = 130
)

type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

// Exit ends a command with a code and no message. It is nil for 0.
func Exit(code int) error {
	switch {
	case code == 0:
		return nil
	case code%256 == 0: // A process's status has eight bits, and these would read as success.
		code = ExitFailure
	}
	return &exitError{code: code}
}

// Failf ends a command with a code and a message.
func Failf(code int, format string, operands ...any) error {
	return &exitError{code: code, message: fmt.Sprintf(format, operands...)}
}

// Usagef reports a command line that makes no sense.
func Usagef(format string, operands ...any) error { return Failf(ExitUsage, format, operands...) }

func report(ctx context.Context, stderr io.Writer, name string, err error) int {
	if err == nil {
		return 0
	}
	code, text := ExitFailure, name+": "+err.Error()+nextStep(err)
	if exit, ok := errors.AsType[*exitError](err); ok {
		if code = exit.code; exit.message == "" {
			return code
		}
	} else if ctx.Err() != nil {
		code, text = ExitInterrupted, name+": interrupted"
	} else if found := diag.From(err); found[0].Pos.File != nil {
		details := make([]string, len(found))
		for i, d := range found {
			details[i] = d.Detail()
		}
		text = strings.Join(details, "\n\n")
	}
	if code == ExitUsage {
		text += "\nSee '" + name + " --help'."
	}
	_, _ = fmt.Fprintln(stderr, output.Clean(text)) // There is nowhere left to report a failure.
	return code
}
