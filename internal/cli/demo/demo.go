// Package demo holds the command that shows a small fleet at work, with no root and no configuration.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/render/serialize"
)

// Command is natron demo.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "demo", Usage: "try a master and three minions in a temporary folder",
		Description: "Example:\n   natron demo --keep",
		Flags:       []urfave.Flag{cli.Switch("keep", "leave the fleet running, and print commands to try")},
		Action:      run,
	}
}

func run(c *urfave.Context) (err error) {
	if c.Args().Present() {
		return cli.Usagef("unexpected argument %q", c.Args().First())
	}
	printer, err := cli.NewPrinter(c, &config.Common{})
	if err != nil {
		return err
	}
	defer printer.Close()
	dir, err := os.MkdirTemp("", "natron-demo-")
	if err != nil {
		return err
	}
	f, keep := &fleet{dir: dir}, c.Bool("keep")
	defer func() {
		if err != nil || !keep {
			err = errors.Join(err, f.remove())
		}
	}()
	if err := printer.Text(output.Plain, "Starting a master and three minions in "+dir); err != nil {
		return err
	}
	if err := f.start(c.Context, keep); err != nil {
		return err
	}
	t := tour{fleet: f, printer: printer, streams: cli.Streams{Out: c.App.Writer, Err: c.App.ErrWriter}}
	if err := t.give(c.Context); err != nil {
		return err
	}
	if keep {
		return printer.Text(output.Plain, f.invitation())
	}
	return printer.Text(output.Plain, "\nThat is all, and nothing is left behind. To try commands of your own: "+quote(os.Args[0])+" demo --keep")
}

// tour runs the real commands, as a user would type them.
type tour struct {
	*fleet
	printer *cli.Printer
	streams cli.Streams
}

func (t tour) give(ctx context.Context) error {
	for _, step := range []struct {
		remark string
		before func() error
		words  []string
	}{
		{"Who is there?", nil, []string{"*", "test.ping", "--out=txt"}},
		{"Bring every host into the state that the tree describes.", nil, []string{"*", "state.apply", "--state-output=terse_id"}},
		{"Each host has a secret of its own, and gets no other's. Secrets are masked unless you ask.", nil, []string{"*", "pillar.get", "app:password", "unmask=True", "--out=txt"}},
		{"After an edit to web2's pillar, only web2 changes.", t.editPillar, []string{"*", "state.apply", "--output-diff"}},
	} {
		if step.before != nil {
			if err := step.before(); err != nil {
				return err
			}
		}
		if err := t.show(ctx, step.remark, step.words); err != nil {
			return err
		}
	}
	return nil
}

func (t tour) editPillar() error {
	path := filepath.Join(t.dir, "pillar", "hosts", "web2.sls")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, "  workers: 8\n"...), 0o600)
}

func (t tour) show(ctx context.Context, remark string, words []string) error {
	if err := errors.Join(ctx.Err(), t.printer.Text(output.Dim, "\n# "+remark), t.printer.Text(output.Magenta, "$ natron "+quote(words...))); err != nil {
		return err
	}
	command, err := cli.Self(append([]string{"exec", "-c", t.dir}, words...)...)
	if err != nil {
		return err
	}
	command.Stdout, command.Stderr = t.streams.Out, t.streams.Err
	return command.Run()
}

func (f *fleet) invitation() string {
	natron := "  " + quote(os.Args[0], "-c", f.dir) + " "
	var pids []string
	for _, d := range f.daemons {
		pids = append(pids, fmt.Sprint(d.Process.Pid))
	}
	return "\nThe fleet is still running. Edit the files in salt and pillar under " + f.dir + ", and try:\n" +
		natron + "'*' state.apply test=True\n" +
		natron + "-G role:web cmd.run uptime\n" +
		natron + "db1 grains.items\n" +
		natron + "key list\n" +
		natron + "run manage.status\n" +
		"To end it:\n  kill " + strings.Join(pids, " ") + " && rm -rf " + quote(f.dir)
}

// quote gives words as they are typed in a shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = serialize.ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
