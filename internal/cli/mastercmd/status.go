package mastercmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/execcmd"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// statusRows is how many hosts fit on a screen.
const statusRows = 20

// Status shows the fleet on one screen.
func Status() *urfave.Command {
	return &urfave.Command{
		Name: "status", Usage: "show who is up, and how each host's last state run went", ArgsUsage: "[TARGET]",
		Description: "Examples:\n   natron status\n   natron status --all 'web* and G@os:Debian'",
		Flags:       slices.Concat([]urfave.Flag{cli.Switch("all a", "list every host, not one screen of them")}, cli.ConfigFlags("l"), cli.OutputFlags()),
		Action:      status,
	}
}

func status(c *urfave.Context) error {
	request := call.Request{Function: "manage.fleet"}
	if c.Args().Present() {
		request.Kwargs = value.MapOf("tgt", strings.Join(c.Args().Slice(), " "), "tgt_type", "compound")
	}
	return execcmd.WithMaster(c, func(_ *config.Master, master *client.Client, printer *cli.Printer) error {
		answer, err := master.Answer(c.Context, request)
		fleet, ok := answer.(*value.Map)
		switch {
		case err != nil:
			return err
		case !ok:
			return cli.Failf(cli.ExitFailure, "%s", value.Str(answer))
		case !printer.ForPeople():
			return printer.Print(fleet)
		}
		return printStatus(&printer.Printer, fleet, c.Bool("all"))
	})
}

// hostStatus is a row, and how urgently it needs to be seen.
type hostStatus struct {
	output.Row
	urgency int
}

func printStatus(printer *output.Printer, fleet *value.Map, all bool) error {
	var hosts []hostStatus
	counts := map[string]int{}
	for id, v := range fleet.All() {
		fields, _ := v.(*value.Map)
		presence, verdict := "down", cmp.Or(fields.Text("last_run"), "none")
		if fields.At("up") == true {
			presence = "up"
		}
		host := hostStatus{Row: output.Row{Cells: append([]string{value.Str(id), presence, verdict}, runCells(fields)...)}}
		if verdict == "interrupted" || verdict == "killed" {
			verdict = "failed"
		}
		switch {
		case verdict == "failed":
			host.urgency, host.Color = 3, output.Red
		case presence == "down":
			host.urgency, host.Color = 2, output.Red
		case verdict == "drifted":
			host.urgency, host.Color = 1, output.Yellow
		}
		hosts = append(hosts, host)
		counts[presence]++
		counts[verdict]++
	}
	slices.SortStableFunc(hosts, func(a, b hostStatus) int { return b.urgency - a.urgency })
	var rows []output.Row
	for _, host := range hosts {
		if all || len(rows) < statusRows {
			rows = append(rows, host.Row)
		}
	}
	err := printer.Text(output.Plain, fmt.Sprintf("Minions: %d up, %d down. Last runs: %d failed, %d drifted, %d in order, %d none.",
		counts["up"], counts["down"], counts["failed"], counts["drifted"], counts["ok"]+counts["changed"], counts["none"]))
	if err == nil && len(rows) > 0 {
		err = printer.Table([]string{"MINION", "STATUS", "LAST RUN", "WHEN", "STATES", "JOB"}, rows)
	}
	if err == nil && len(rows) < len(hosts) {
		err = printer.Text(output.Dim, fmt.Sprintf("and %d more; --all lists them", len(hosts)-len(rows)))
	}
	return err
}

func runCells(fields *value.Map) []string {
	ended, err := time.Parse(time.RFC3339, fields.Text("time"))
	if err != nil {
		return nil
	}
	part := func(key, label string) output.Part {
		count, _ := fields.At(key).(int)
		return output.Part{Count: count, Label: label}
	}
	states := output.Counts(part("states", "in all"), part("failed", "failed"), part("pending", "would change"), part("changed", "changed"))
	return []string{age(time.Since(ended)) + " ago", states, fields.Text("jid")}
}

func age(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	case d >= 2*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(d, 0)/time.Second)
}
