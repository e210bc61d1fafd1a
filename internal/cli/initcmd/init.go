// Package initcmd holds the command that writes a starter tree.
package initcmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/examples"
	"github.com/natron-cm/natron/internal/cli"
)

// Command is natron init.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "init", Usage: "write a starter tree of states and pillar, with a job that validates it", ArgsUsage: "[DIR]",
		Description: "It writes nothing if any of its files is there already.\n\nExamples:\n   natron init /srv/natron\n   natron init --ci gitlab",
		Flags:       []urfave.Flag{cli.Text("ci", "write the job for `SYSTEM`: github (the default), gitlab, jenkins or none")},
		Action:      run,
	}
}

func run(c *urfave.Context) error {
	if c.NArg() > 1 {
		return cli.Usagef("name one folder")
	}
	sources, err := choose(cmp.Or(c.String("ci"), "github"))
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(c.Args().First())
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(sources))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, so nothing was written: name a new folder", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := write(filepath.Join(dir, name), sources[name]); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(c.App.Writer, "Wrote in %s:\n  %s\n\nCheck it with `natron validate` there. To serve it, the master's settings need:\n"+
		"  file_roots: {base: [%s]}\n  pillar_roots: {base: [%s]}\n",
		dir, strings.Join(names, "\n  "), strconv.Quote(filepath.Join(dir, "states")), strconv.Quote(filepath.Join(dir, "pillar")))
	return err
}

// choose maps each file to write to its place among the examples.
func choose(ci string) (map[string]string, error) {
	sources, known := map[string]map[string]string{
		"github":  {".github/workflows/validate.yml": "ci/github-actions.yml"},
		"gitlab":  {".gitlab-ci.yml": "ci/gitlab-ci.yml"},
		"jenkins": {"Jenkinsfile": "ci/Jenkinsfile"},
		"none":    {},
	}[ci]
	if !known {
		return nil, cli.Usagef("--ci is one of github, gitlab, jenkins and none, not %q", ci)
	}
	return sources, fs.WalkDir(examples.Files, "starter", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sources[strings.TrimPrefix(path, "starter/")] = path
		}
		return err
	})
}

func write(path, source string) error {
	text, err := examples.Files.ReadFile(source)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}
