// Package validatecmd is `natron validate`, and the flags of every command that reads a tree with no master.
package validatecmd

import (
	"os"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/validate"
	"github.com/natron-cm/natron/internal/offline/validate/format"
)

// SiteFlags say where the trees and the hosts are.
func SiteFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringSliceFlag{Name: "states", Usage: "read states from `DIR`, or from ENV=DIR; may be repeated"},
		&urfave.StringSliceFlag{Name: "pillar", Usage: "read pillar from `DIR`, from ENV=DIR, or from one file; may be repeated"},
		cli.Text("config-dir c", "take the roots and settings from the master or minion file in `DIR`"),
		cli.Text("inventory", "take the hosts from `FILE`, as natron run manage.inventory writes it"),
		cli.Text("saltenv", "use only the environment `ENV`"),
	}
}

// SiteOptions reads the SiteFlags. dir is the repository, or "" for the current folder.
func SiteOptions(c *urfave.Context, dir string) offline.Options {
	return offline.Options{
		Dir: dir, States: c.StringSlice("states"), Pillar: c.StringSlice("pillar"),
		ConfigDir: c.String("config-dir"), Inventory: c.String("inventory"), Saltenv: c.String("saltenv"),
	}
}

const exitMisuse = 2

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "validate", Usage: "check a tree's pillar, states and templates for every host", ArgsUsage: "[DIR]",
		Description: "It needs no master, runs no command, opens no connection and reads only the trees.\n" +
			"It exits with 0 if the tree is clean, 1 if it has errors, and 2 on misuse.\n\n" +
			"Examples:\n   natron validate\n   natron validate --inventory hosts.yaml --format github",
		Flags: append(SiteFlags(),
			&urfave.StringSliceFlag{Name: "sls", Usage: "check only the SLS `NAME`, in place of the top file; may be repeated"},
			&urfave.StringFlag{Name: "format", Value: "text", Usage: "print as `FORMAT`: text, json, junit, sarif or github"},
			cli.Switch("allow-plugins", "run the tree's plugins and Python, which can do whatever you can"),
			cli.Switch("strict", "fail on warnings too"),
		),
		OnUsageError: func(_ *urfave.Context, err error, _ bool) error { return misuse(err.Error()) },
		Action:       run,
	}
}

func misuse(message string) error {
	return cli.Failf(exitMisuse, "%s\nSee 'natron validate --help'.", message)
}

func run(c *urfave.Context) error {
	write := format.Writers()[c.String("format")]
	switch {
	case write == nil:
		return misuse("the format must be text, json, junit, sarif or github")
	case c.NArg() > 1:
		return misuse("give one folder, not " + strings.Join(c.Args().Slice(), " and "))
	}
	cli.SpendMemoryOnSpeed()
	options := SiteOptions(c, c.Args().First())
	options.AllowPlugins = c.Bool("allow-plugins")
	site, err := offline.Open(c.Context, options)
	if err != nil {
		return misuse(err.Error())
	}
	defer site.Close()
	document := format.Document{Strict: c.Bool("strict")}
	if document.Base, err = os.Getwd(); err != nil {
		return err
	}
	if document.Report, err = validate.Site(c.Context, site, c.StringSlice("sls")); err != nil {
		return err
	}
	if err := write(document, c.App.Writer); err != nil || !document.Failed() {
		return err
	}
	return cli.Exit(cli.ExitFailure)
}
