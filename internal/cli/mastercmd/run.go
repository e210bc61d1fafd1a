package mastercmd

import (
	"context"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

const externalAuthFlags = "auth a eauth external-auth username password make-token T"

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
			cli.Unsupported("jid profiling-path enable-profiling " + externalAuthFlags),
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
	return withMaster(c, func(cfg *config.Master, master *client.Client, printer *cli.Printer) error {
		ctx := c.Context
		if c.IsSet("timeout") {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, seconds(cfg.Timeout))
			defer cancel()
		}
		if request.Function == "state.event" {
			return followEvents(ctx, master, request, printer.Out, c.App.ErrWriter)
		}
		if id, ok := watched(request); ok {
			return watch(ctx, c, master, printer, id, true)
		}
		result, err := master.Run(ctx, request)
		if err != nil {
			return err
		}
		if started, ok := result.Value.(*value.Map); ok && request.Function == "jobs.retry" && !c.Bool("async") {
			return watch(ctx, c, master, printer, started.Text("jid"), false)
		}
		if request.Function == "manage.inventory" && printer.Format == "" {
			printer.Format = "yaml" // It is to be saved as a file.
		}
		if err := printRunner(printer, result); err != nil {
			return err
		}
		return cli.Exit(result.Retcode)
	})
}

func seconds(amount float64) time.Duration { return time.Duration(amount * float64(time.Second)) }

// withMaster runs an operator's command with its connection and printer.
func withMaster(c *urfave.Context, command func(*config.Master, *client.Client, *cli.Printer) error) error {
	cli.SpendMemoryOnSpeed()
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return err
	}
	log := cli.NewLogger(&cfg.Common, c.App.ErrWriter, c.IsSet("log-file"))
	log.Debug("connecting to the master", "config", cfg.Dir, "interface", cfg.Interface, "port", cfg.RetPort)
	master, err := client.Dial(c.Context, cfg)
	if err != nil {
		return err
	}
	defer master.Close()
	printer, err := cli.NewPrinter(c, &cfg.Common)
	if err != nil {
		return err
	}
	defer printer.Close()
	return command(cfg, master, printer)
}
