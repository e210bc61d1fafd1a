// Package explaincmd holds the commands that show what a tree would do: render, explain, graph, diff and schema.
package explaincmd

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline/explain"
	"github.com/natron-cm/natron/internal/offline/explain/schema"
	"github.com/natron-cm/natron/internal/reference"
	"github.com/natron-cm/natron/states/builtin"
)

// Render prints what a host would get.
func Render() *urfave.Command {
	return &urfave.Command{
		Name: "render", Usage: "print the pillar, states and files that a host would get", ArgsUsage: "HOST [SLS|FILE]",
		Description: aboutHosts + "Examples:\n   natron render web1\n   natron render web1@RHEL nginx --saltenv dev\n   natron render web1 /etc/nginx/nginx.conf",
		Flags:       hostFlags(),
		Action: func(c *urfave.Context) error {
			if c.NArg() < 1 || c.NArg() > 2 {
				return cli.Usagef("give a host, and at most one SLS or file")
			}
			subject, err := start(c)
			if err != nil {
				return err
			}
			var text string
			var isFile bool
			if c.NArg() == 1 {
				text, err = subject.Highstate(c.Context)
			} else {
				text, isFile, err = subject.Render(c.Context, c.Args().Get(1))
			}
			if !isFile || cli.IsTerminal(c.App.Writer) { // A file that is redirected keeps its bytes.
				text = output.Clean(text)
			}
			return finish(c, text, err, subject)
		},
	}
}

// Explain traces a pillar key or a state.
func Explain() *urfave.Command {
	return &urfave.Command{
		Name: "explain", Usage: "say where a pillar value comes from, or why a state runs", ArgsUsage: "HOST pillar:KEY | HOST state:ID [SLS...]",
		Description: aboutHosts + "Examples:\n   natron explain web1 pillar:nginx:port\n   natron explain web1 state:nginx-service",
		Flags:       hostFlags(),
		Action: func(c *urfave.Context) error {
			kind, name, _ := strings.Cut(c.Args().Get(1), ":")
			if name == "" || kind != "state" && (kind != "pillar" || c.NArg() > 2) {
				return cli.Usagef("give a host, and then pillar:KEY or state:ID")
			}
			subject, err := start(c)
			if err != nil {
				return err
			}
			var text string
			if kind == "pillar" {
				text, err = subject.PillarKey(c.Context, name)
			} else {
				text, err = subject.State(c.Context, name, c.Args().Slice()[2:]...)
			}
			return finish(c, output.Clean(text), err, subject)
		},
	}
}

// Schema prints the JSON Schema of SLS files.
func Schema() *urfave.Command {
	return &urfave.Command{
		Name: "schema", Usage: "print a JSON Schema of SLS files, for editors",
		Description: "Example:\n   natron schema > sls.schema.json",
		Flags:       []urfave.Flag{&urfave.StringSliceFlag{Name: "allow", Usage: "let any state of `MODULE` pass, such as one of your own; may be repeated"}},
		Action: func(c *urfave.Context) error {
			if c.NArg() > 0 {
				return cli.Usagef("it takes no arguments")
			}
			return json.NewEncoder(c.App.Writer).Encode(schema.SLS(builtin.Types(), reference.BuiltIn(), c.StringSlice("allow")))
		},
	}
}

// finish prints what could be made, and then the errors that were met, each once.
func finish(c *urfave.Context, text string, err error, subjects ...*explain.Subject) error {
	if _, err := io.WriteString(c.App.Writer, text); err != nil {
		return err
	}
	said := map[string]bool{}
	for _, subject := range subjects {
		subject.Errors.Add(diag.Pos{}, err)
		for _, problem := range subject.Errors {
			if !said[problem.Error()] {
				said[problem.Error()] = true
				_, _ = fmt.Fprintln(c.App.ErrWriter, output.Clean(subject.Mask(problem.Detail()))) // There is nowhere left to report a failure.
			}
		}
	}
	return cli.Exit(min(len(said), cli.ExitFailure))
}
