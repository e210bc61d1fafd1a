package execcmd

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/transport/wire"
)

// deliveryFlags say when minions get a job, and how it is watched.
func deliveryFlags() []urfave.Flag {
	return []urfave.Flag{
		cli.Switch("async", "print the job's id, and do not wait for it"),
		cli.Switch("follow", "show a command's output, or each state, as it comes"),
		cli.Text("queue", "deliver to offline minions that connect within `DURATION`, such as 30m or 2d"),
		cli.Text("batch-size batch b", "run on `N` or N% of the minions at a time"),
		cli.Text("batch-wait", "wait `SECONDS` after a minion ends before the next takes its place"),
		cli.Text("canary", "run on `N` or N% first, and on no other unless all of those succeed"),
		cli.Text("max-failures", "start no more minions once `N` or N% have failed"),
		cli.Switch("failhard", "the same as --max-failures 1"),
		cli.Text("subset", "run on only `N` of the matching minions, chosen at random"),
	}
}

func readDelivery(c *urfave.Context, job *client.Job) (err error) {
	var subset wire.Share
	for name, share := range map[string]*wire.Share{
		"batch-size": &job.Rollout.Window, "canary": &job.Rollout.Canaries, "max-failures": &job.Rollout.Failures, "subset": &subset,
	} {
		if !c.IsSet(name) {
			continue
		}
		if *share, err = wire.ParseShare(c.String(name)); err != nil {
			return cli.Usagef("--%s: %v", name, err)
		}
	}
	for name, length := range map[string]*time.Duration{"queue": &job.Queue, "batch-wait": &job.Rollout.Wait} {
		if amount, plain := strconv.ParseFloat(strings.TrimSuffix(c.String(name), "s"), 64); !c.IsSet(name) || plain == nil && amount == 0 {
			continue
		}
		if *length, err = args.ParseDuration(c.String(name)); err != nil {
			return cli.Usagef("--%s: %v", name, err)
		}
	}
	if c.Bool("failhard") {
		job.Rollout.Failures = cmp.Or(job.Rollout.Failures, wire.Share{Amount: 1})
	}
	job.Subset = int(subset.Amount)
	switch r := job.Rollout; {
	case subset.Percent:
		return cli.Usagef("--subset takes a number, not a percentage")
	case c.Bool("async") && c.Bool("follow"):
		return cli.Usagef("--async does not wait, so it cannot --follow")
	case r != wire.Rollout{} && r.Window.Amount == 0 && r.Canaries.Amount == 0:
		return cli.Usagef("--batch-wait, --max-failures and --failhard need --batch-size or --canary")
	}
	return nil
}

// Watch shows a job that has started as exec would. If patient, it also waits for the queued minions.
func Watch(ctx context.Context, c *urfave.Context, master *client.Client, printer *cli.Printer, id string, patient bool) error {
	printer.ShowJob = printer.ShowJob || !patient // A retry's id is new.
	view := newJobView(c, printer, "")
	return view.finish(master.Attach(ctx, id, patient, view.observe), c.Context.Err() != nil)
}
