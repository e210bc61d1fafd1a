package mastercmd

import (
	"context"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/execcmd"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/runners"
)

// Run calls a runner, as salt-run does.
func Run() *urfave.Command {
	return &urfave.Command{
		Name: "run", Usage: "call a function on the master", ArgsUsage: "FUNCTION [ARGUMENT...]",
		Description: "Example:\n   natron run manage.status",
		Flags: append([]urfave.Flag{
			cli.Sets("timeout", cli.Text("timeout t", "give up after `SECONDS`")),
			cli.Switch("skip-grains", ""),
			cli.Switch("async", "for jobs.retry: print the new job's id, and do not watch it"),
			cli.Switch("static s", "for jobs.watch and jobs.retry: print all answers at the end"),
			cli.Unsupported("jid profiling-path enable-profiling " + execcmd.ExternalAuthFlags),
		}, cli.RequestFlags()...),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	request, err := cli.Request(c, c.Args().Slice())
	if err != nil {
		return err
	}
	if c.Bool("async") && request.Function != "jobs.retry" {
		return cli.Usagef("of the runners, only jobs.retry takes --async")
	}
	return execcmd.WithMaster(c, func(cfg *config.Master, master *client.Client, printer *cli.Printer) error {
		ctx := c.Context
		if c.IsSet("timeout") {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, execcmd.Timeout(cfg))
			defer cancel()
		}
		if request.Function == "state.event" {
			return followEvents(ctx, master, request, printer.Out, c.App.ErrWriter)
		}
		if id, ok := watched(request); ok {
			return execcmd.Watch(ctx, c, master, printer, id, true)
		}
		result, err := master.Run(ctx, request)
		if err != nil {
			return err
		}
		if started, ok := result.Value.(*value.Map); ok && request.Function == "jobs.retry" && !c.Bool("async") {
			return execcmd.Watch(ctx, c, master, printer, started.Text("jid"), false)
		}
		if request.Function == "manage.inventory" && printer.Format == "" {
			printer.Format = "yaml" // It is to be saved as a file.
		}
		printer.NoteIfUnknown(request.Function, result.Value)
		if err := printRunner(printer, result); err != nil {
			return err
		}
		return cli.Exit(result.Retcode)
	})
}

// watched gives the job of a call of jobs.watch, which the command follows by itself so as to show each answer at once.
func watched(request call.Request) (id string, ok bool) {
	var f runners.WatchJob
	ok = request.Function == "jobs.watch" && args.Bind(&f, request.Args, request.Kwargs) == nil
	return string(f.ID), ok
}
