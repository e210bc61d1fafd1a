package mastercmd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/orchestrate"
)

// followEvents is state.event, which prints as it goes.
func followEvents(ctx context.Context, master *client.Client, request call.Request, out, warnings io.Writer) error {
	var f orchestrate.Event
	if err := args.Bind(&f, request.Args, request.Kwargs); err != nil {
		return cli.Usagef("state.event: %v", err)
	}
	options := value.JSONOptions{ASCII: true}
	if f.Pretty {
		options.Indent, options.SortKeys = value.Spaces(4), true
	}
	listener, err := master.Listen(ctx, f.Pattern)
	for left := f.Count; left != 0 && err == nil; left-- {
		tag, data, err := listener.Next(ctx)
		if errors.Is(ctx.Err(), context.Canceled) && left < 0 {
			return nil
		} else if err != nil {
			return err
		}
		if listener.Missed > 0 {
			fmt.Fprintf(warnings, "%d events were dropped, as they came faster than they were read\n", listener.Missed)
			listener.Missed = 0
		}
		text, err := value.AppendJSON(nil, data, options)
		if err != nil { // One minion's odd data must not end the stream.
			text, _ = value.AppendJSON(nil, value.Repr(data), options)
		}
		if !f.Quiet {
			if _, err := fmt.Fprintf(out, "%s\t%s\n", output.Clean(tag), text); err != nil {
				return err
			}
		}
	}
	return err
}

// printRunner prints an orchestration as a state run, unless a format for scripts was asked for.
func printRunner(printer *cli.Printer, result call.Result) error {
	answer, _ := result.Value.(*value.Map)
	if runs, ok := answer.At("data").(*value.Map); ok && answer.At("outputter") == "highstate" && printer.ForPeople() {
		return printer.Returns("state.sls", runs, result.Retcode != 0)
	}
	return printer.Print(result.Value)
}
