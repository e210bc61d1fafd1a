package explaincmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/cli/validatecmd"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/explain/changes"
)

// Diff compares what two revisions give each host.
func Diff() *urfave.Command {
	return &urfave.Command{
		Name: "diff", Usage: "list what a change to the trees would do to each host", ArgsUsage: "[DIR]",
		Description: "Examples:\n   natron diff --base HEAD\n   natron diff --base origin/main --inventory hosts.yaml --format markdown",
		Flags: append(validatecmd.SiteFlags(),
			cli.Text("base", "compare with the git revision `REV`"),
			cli.Text("head", "take the change from `REV`, and not from the work tree"),
			cli.Text("format", "write `FORMAT`: text (the default) or markdown"),
		),
		Action: diff,
	}
}

func diff(c *urfave.Context) error {
	chosen, err := format(c, "text", "markdown")
	if err != nil {
		return err
	}
	if c.String("base") == "" || c.NArg() > 1 {
		return cli.Usagef("give --base REV, and at most one folder")
	}
	report, err := compare(c.Context, validatecmd.SiteOptions(c, cmp.Or(c.Args().First(), ".")), c.String("base"), c.String("head"))
	if err != nil {
		return err
	}
	write := report.Text
	if chosen == "markdown" {
		write = report.Markdown
	}
	if _, err := io.WriteString(c.App.Writer, output.Clean(write())); err != nil || !report.Breaks {
		return err
	}
	return cli.Failf(cli.ExitFailure, "the change brings new errors")
}

func compare(ctx context.Context, options offline.Options, baseName, headName string) (_ *changes.Report, err error) {
	scratch, err := os.MkdirTemp("", "natron-diff-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	cli.SpendMemoryOnSpeed()
	var sides [2]changes.Side
	for i, name := range []string{baseName, headName} {
		if sides[i], err = changes.Open(ctx, options, name, scratch); err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(name, "the work tree"), err)
		}
	}
	return changes.Compare(ctx, sides[0], sides[1])
}
