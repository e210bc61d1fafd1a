// Package doctor holds the command that finds the usual causes of silence, and the checks that a master
// and a minion share. Each role's own checks are beside its daemon's command.
package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/config"
)

// Role is a master or a minion.
type Role struct {
	Name string
	// Load reads the role's settings, and returns the checks that go by them.
	Load func(*urfave.Context) (*config.Common, func(*Report), error)
}

// Command examines those of the roles that this host has, in their order.
func Command(program string, roles ...Role) *urfave.Command {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = role.Name
	}
	return &urfave.Command{
		Name: "doctor", Usage: "find out why this host does not answer, or is not answered", ArgsUsage: "[" + strings.Join(names, " | ") + "]",
		Description: "It checks settings, permissions, names, the port, the CA, keys and the clock, and says what to do.\n" +
			"It exits with 1 if it finds a problem.\n\nExample:\n   sudo " + program + " doctor",
		Flags: []urfave.Flag{cli.ConfigDirFlag()},
		Action: func(c *urfave.Context) error {
			if c.NArg() > 1 || c.NArg() == 1 && !slices.Contains(names, c.Args().First()) {
				return cli.Usagef("name one role, or none: %s", strings.Join(names, " or "))
			}
			return examine(c, roles)
		},
	}
}

func examine(c *urfave.Context, roles []Role) error {
	printer, err := cli.NewPrinter(c, &config.Common{})
	if err != nil {
		return err
	}
	defer printer.Close()
	r, folder := &Report{printer: printer}, ""
	for _, role := range roles {
		if c.Args().Present() && c.Args().First() != role.Name {
			continue
		}
		cfg, check, err := role.Load(c)
		if err == nil && !c.Args().Present() && len(roles) > 1 && !isConfigured(cfg) {
			folder = cfg.Dir
			continue
		}
		r.Role = role.Name
		r.line(output.Plain, "The "+role.Name)
		if r.settings(cfg, err) {
			check(r)
		}
	}
	switch {
	case r.Role == "":
		return fmt.Errorf("%s has settings for no master and no minion: name their folder with -c, or a role to check with its defaults", folder)
	case r.problems > 0:
		return cli.Exit(cli.ExitFailure)
	}
	r.line(output.Plain, "No problem found.")
	return r.err
}

func isConfigured(cfg *config.Common) bool {
	_, err := os.Stat(cfg.Files[0])
	return err == nil || len(cfg.Files) > 1
}

// Report prints findings as they are made.
type Report struct {
	Role string // The one being examined.

	printer  *cli.Printer
	problems int
	err      error
}

// Finding is what one check saw.
type Finding struct{ report *Report }

// OK reports a check that passed.
func (r *Report) OK(topic, format string, operands ...any) {
	r.add(output.Green, "ok", topic, fmt.Sprintf(format, operands...))
}

// Warning reports what may be meant.
func (r *Report) Warning(topic, format string, operands ...any) Finding {
	return r.add(output.Yellow, "warning", topic, fmt.Sprintf(format, operands...))
}

// Problem reports what needs mending.
func (r *Report) Problem(topic, format string, operands ...any) Finding {
	r.problems++
	return r.add(output.Red, "PROBLEM", topic, fmt.Sprintf(format, operands...))
}

// Do says what to do about a finding.
func (f Finding) Do(format string, operands ...any) {
	f.report.add(output.Plain, "", "", "-> "+fmt.Sprintf(format, operands...))
}

func (r *Report) add(color output.Color, verdict, topic, text string) Finding {
	for line := range strings.SplitSeq(text, "\n") {
		r.line(color, fmt.Sprintf("  %-8s %-12s %s", verdict, topic, line))
		verdict, topic = "", ""
	}
	return Finding{r}
}

func (r *Report) line(color output.Color, text string) {
	r.err = errors.Join(r.err, r.printer.Text(color, text))
}

func (r *Report) settings(cfg *config.Common, err error) bool {
	switch {
	case errors.Is(err, fs.ErrPermission):
		r.Problem("permissions", "%v", err).Do("Run this as root, or as the %s's user.", r.Role)
	case err != nil:
		r.Problem("settings", "%v", err).Do("Mend that: the %s does not start until then.", r.Role)
	case isConfigured(cfg):
		r.OK("settings", "read from %s", cfg.Dir)
	default:
		r.Warning("settings", "there is no %s, so the defaults apply", cfg.Files[0]).Do("If the settings are elsewhere, name their folder with -c.")
	}
	return err == nil
}
