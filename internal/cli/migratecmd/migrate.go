// Package migratecmd is `natron migrate`.
package migratecmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/validatecmd"
	"github.com/natron-cm/natron/internal/offline/migrate"
)

const exitMisuse = 2

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "migrate", Usage: "report what of a Salt set-up works as it is, and what does not",
		Description: "It reads the settings, in /etc/salt unless told, and the trees that they name. It changes and runs nothing.\n" +
			"It exits with 0 if all works, 1 if something does not, and 2 if the set-up cannot be read.\n\n" +
			"Example:\n   natron migrate -c /etc/salt",
		Flags:  append(validatecmd.SiteFlags(), cli.Switch("json", "print the report as JSON")),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	if c.NArg() > 0 {
		return cli.Failf(exitMisuse, "name the configuration folder with -c")
	}
	options := validatecmd.SiteOptions(c, "")
	options.ConfigDir = cmp.Or(options.ConfigDir, "/etc/salt")
	items, err := migrate.Read(c.Context, options)
	if err != nil {
		return cli.Failf(exitMisuse, "%s", err)
	}
	if c.Bool("json") {
		err = json.NewEncoder(c.App.Writer).Encode(map[string]any{"version": 1, "items": items})
	} else {
		_, err = io.WriteString(c.App.Writer, text(items))
	}
	if err == nil && len(items) > 0 && items[0].Status == migrate.Blocked {
		return cli.Exit(cli.ExitFailure)
	}
	return err
}

// text ends with what does not work, where it stays in sight.
func text(items []migrate.Item) string {
	var out strings.Builder
	var counts []string
	for _, status := range slices.Backward(migrate.Statuses()) {
		own := slices.DeleteFunc(slices.Clone(items), func(item migrate.Item) bool { return item.Status != status })
		if counts = append(counts, fmt.Sprintf("%s: %d", status, len(own))); len(own) == 0 {
			continue
		}
		fmt.Fprintf(&out, "%s\n", strings.ToUpper(string(status)))
		for _, item := range own {
			line := item.File
			if item.Line > 0 {
				line += ":" + strconv.Itoa(item.Line)
			}
			if item.Message != "" {
				line += ": " + item.Kind + ": " + item.Message
			}
			fmt.Fprintf(&out, "  %s\n", strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
		}
		out.WriteString("\n")
	}
	return out.String() + strings.Join(counts, ", ") + "\n"
}
