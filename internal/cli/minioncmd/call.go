package minioncmd

import (
	"context"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	functions "github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/live"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion"
)

// Call calls a function on this host, as salt-call does.
func Call() *urfave.Command {
	return &urfave.Command{
		Name: "call", Usage: "call a function on this host", ArgsUsage: "FUNCTION [ARGUMENT...]",
		Description: "Examples:\n   natron call grains.get os\n   natron call --local --file-root ./salt state.apply web test=True",
		Flags: append([]urfave.Flag{
			cli.SetsTo("file_client", "local", cli.Switch("local", "use this host's file_roots and pillar_roots, and no master")),
			cli.SetsRoot("file_roots", cli.Text("file-root", "with --local, read states from `DIR`")),
			cli.SetsRoot("pillar_roots", cli.Text("pillar-root", "with --local, read pillar from `DIR`")),
			cli.Sets("id", cli.Text("id", "act as the minion `ID`")),
			cli.Sets("master", cli.Text("master", "use the master at `ADDRESS`")),
			cli.Sets("cachedir", cli.Text("cachedir", "keep caches in `DIR`")),
			&urfave.StringFlag{Name: "timeout", Aliases: []string{"t"}, Hidden: true}, // An absent master is an error at once.
			cli.Switch("grains g", "print this host's grains"),
			cli.Switch("retcode-passthrough", "exit with the function's own code, not just 0 or 1"),
			cli.Switch("skip-grains refresh-grains-cache no-return-event", ""),
			cli.Unsupported("module-dirs m states-dir module-executors executor-opts return metadata set-metadata proxyid priv resources r tgt tgt-type profiling-path enable-profiling"),
		}, cli.RequestFlags()...),
		Action: call,
	}
}

func call(c *urfave.Context) error {
	cli.SpendMemoryOnSpeed()
	words := c.Args().Slice()
	if c.Bool("grains") {
		words = []string{"grains.items"}
	}
	request, err := cli.Request(c, words)
	if err != nil {
		return err
	}
	cfg, err := load(c, value.Entry{Key: "__cli", Value: "salt-call"}, value.Entry{Key: "local", Value: c.Bool("local")})
	if err != nil {
		return err
	}
	if cfg.FileClient != "local" && (c.IsSet("file-root") || c.IsSet("pillar-root")) {
		return cli.Usagef("--file-root and --pillar-root need --local: without it, files and pillar come from the master")
	}
	if err := cli.BecomeUser(&cfg.Common); err != nil {
		return err
	}
	printer, err := cli.NewPrinter(c, &cfg.Common)
	if err != nil {
		return err
	}
	defer printer.Close()
	var line *live.Line
	if functions.IsStateRun(request.Function) {
		line = printer.ShowProgress(c)
	}
	printer.Notes = nil // The function's own warnings, which say more, are seen here.
	log := cli.NewLogger(&cfg.Common, line.Above(c.App.ErrWriter), c.IsSet("log-file"))
	local := cfg.FileClient == "local" || c.Bool("grains") || c.Bool("doc")
	if !local {
		keepID(cfg, log)
	}
	ctx, goDown := minion.Restartable(c.Context, cfg, log, local, request)
	result, err := minion.Call(ctx, cfg, log, local, request, showStates(line))
	line.Stop()
	if err != nil {
		return err
	}
	if err := printer.Returns(request.Function, value.MapOf("local", result.Value), result.Retcode != 0); err != nil {
		return err
	}
	if err := c.Context.Err(); err != nil {
		return err
	}
	if err := goDown(); err != nil {
		return err
	}
	if result.Retcode != 0 && !c.Bool("retcode-passthrough") {
		return cli.Exit(cli.ExitFailure)
	}
	return cli.Exit(result.Retcode)
}

func showStates(line *live.Line) func(string, *value.Map) {
	if line == nil {
		return nil
	}
	done, failed := 0, 0
	return func(key string, result *value.Map) {
		state := output.ParseState(key, result)
		if done++; state.Failed {
			failed++
		}
		line.Set(fmt.Sprintf("%d done, %d failed; last: %s %s", done, failed, state.Type, state.Name))
	}
}

// CompleteCall offers a function, then its arguments.
func CompleteCall(_ context.Context, t cli.Typed) []string {
	return cli.CompleteCall(catalog.Functions(), t.Operands)
}
