// Package selfcmd holds the commands with which a program tells of itself: version and completion.
package selfcmd

import (
	"context"
	"embed"
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/version"
)

// In the scripts, @NAME@ is the command that is completed and @ASK@ the one that knows how. The packages use them too.
//
//go:embed completion
var scripts embed.FS

// Version prints a program's release, and how it was built.
func Version(program string) *urfave.Command {
	return &urfave.Command{
		Name: "version", Usage: "print the release, and what it was built from",
		Description: "Example:\n   " + program + " version",
		Action: func(c *urfave.Context) error {
			if c.Args().Present() {
				return cli.Usagef("unexpected argument %q", c.Args().First())
			}
			_, err := fmt.Fprintf(c.App.Writer, "%s %s (%s)\n", program, version.Number(), version.Build())
			return err
		},
	}
}

// Completion prints the script with which a shell completes a program's command lines.
func Completion(program string) *urfave.Command {
	return &urfave.Command{
		Name: "completion", Usage: "print a shell's completion script", ArgsUsage: "bash | zsh | fish",
		Description: "The packages install these. Without them, put one of these lines in your shell's start-up file.\n\n" +
			"Examples:\n   source <(" + program + " completion bash)\n   source <(" + program + " completion zsh)\n   " + program + " completion fish | source",
		Action: func(c *urfave.Context) error {
			script, err := scripts.ReadFile("completion/script." + c.Args().First())
			if err != nil || c.NArg() != 1 {
				return cli.Usagef("name one shell: bash, zsh or fish")
			}
			_, err = strings.NewReplacer("@NAME@", program, "@ASK@", program+" "+cli.CompleteWord).WriteString(c.App.Writer, string(script))
			return err
		},
	}
}

// CompleteShell offers the shells that there is a script for.
func CompleteShell(ctx context.Context, t cli.Typed) []string {
	return cli.FirstOf("bash", "zsh", "fish")(ctx, t)
}
