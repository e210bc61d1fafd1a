// Package execcmd is the command that sends a job and shows its answers. It links nothing of the master or the minion.
package execcmd

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// targetKind is a flag that says how to read the target.
type targetKind struct{ kind, flag, usage string }

func targetKinds() []targetKind {
	return []targetKind{
		{"list", "list L", "the target is a list: web1,web2"},
		{"pcre", "pcre E", "the target is a regular expression of ids"},
		{"grain", "grain G", "the target is a grain and a glob: os:Debian"},
		{"grain_pcre", "grain-pcre P", "the target is a grain and a regular expression"},
		{"pillar", "pillar I", "the target is a pillar key and a glob: role:web"},
		{"pillar_pcre", "pillar-pcre J", "the target is a pillar key and a regular expression"},
		{"ipcidr", "ipcidr S", "the target is an address or a subnet: 10.0.0.0/8"},
		{"nodegroup", "nodegroup N", "the target is one of the master's nodegroups"},
		{"compound", "compound C", "the target is an expression: 'web* and not G@os:Debian'"},
	}
}

// Command calls a function on minions, as salt does.
func Command() *urfave.Command {
	var flags []urfave.Flag
	for _, t := range targetKinds() {
		flags = append(flags, cli.Switch(t.flag, t.usage))
	}
	return &urfave.Command{
		Name: "exec", Usage: "call a function on the minions that match a target", ArgsUsage: "TARGET FUNCTION [ARGUMENT...]",
		Description: "Examples:\n   natron '*' test.ping\n   natron -G os:Debian state.apply web test=True\n   natron exec master cmd.run uptime",
		Flags: slices.Concat(flags, []urfave.Flag{
			cli.Sets("timeout", cli.Text("timeout t", "check on a minion after `SECONDS` of silence; a busy one is waited for")),
			cli.Text("delimiter", "separate the keys in a grain or pillar target with `TEXT`, not a colon"),
			cli.Switch("static s", "print all answers at the end, as one document"),
			cli.SetsTo("cli_summary", true, cli.Switch("summary", "end with the fleet's summary, even in a pipe")),
			cli.SetsTo("show_jid", true, cli.Switch("show-jid verbose v", "print the job's id")),
			cli.Switch("progress p show-timeout", ""),
			cli.Unsupported("batch-safe-limit batch-safe-size hide-timeout " +
				"return return_config return_kwargs metadata start-event args-separator range R preview-target " +
				"config-dump module-executors executor-opts " + ExternalAuthFlags),
		}, deliveryFlags(), cli.RequestFlags()),
		Action: exec,
	}
}

func exec(c *urfave.Context) error {
	job, err := readJob(c)
	if err == nil {
		err = send(c, job)
	}
	if err != nil {
		return cli.Advise(err, slipIn(c.Args().Slice(), job.Kind))
	}
	return nil
}

func send(c *urfave.Context, job client.Job) error {
	return WithMaster(c, func(cfg *config.Master, master *client.Client, printer *cli.Printer) error {
		job.Timeout = Timeout(cfg)
		if c.Bool("async") {
			return submit(c, master, printer, job)
		}
		view := newJobView(c, printer, job.Target)
		job.Progress = view.follow || view.line != nil && call.IsStateRun(job.Request.Function)
		return view.finish(master.Exec(c.Context, job, view.observe), c.Context.Err() != nil)
	})
}

func submit(c *urfave.Context, master *client.Client, printer *cli.Printer, job client.Job) error {
	id, err := master.Submit(c.Context, job)
	switch {
	case err != nil:
		return err
	case id == "":
		return noMatch(job.Target)
	case !printer.ForPeople():
		return printer.Print(value.MapOf("jid", id))
	}
	return printer.Text(output.Plain, "Executed command with job ID: "+id)
}

func readJob(c *urfave.Context) (job client.Job, err error) {
	words := c.Args().Slice()
	switch {
	case c.Bool("doc") && len(words) < 2:
		words = append([]string{"*"}, words...)
	case len(words) == 0:
		return job, cli.Usagef("name a target and a function, such as '*' test.ping")
	case len(words) == 1:
		return job, cli.Usagef("%q is not a command, and as a target it needs a function, such as test.ping", words[0])
	}
	job.Target, job.Kind, job.Delimiter = words[0], "glob", c.String("delimiter")
	for _, t := range targetKinds() {
		if !c.Bool(cli.Switch(t.flag, "").Name) {
			continue
		} else if job.Kind != "glob" {
			return job, cli.Usagef("a target has one kind; to combine kinds, use -C")
		}
		job.Kind = t.kind
	}
	if err := readDelivery(c, &job); err != nil {
		return job, err
	}
	job.Request, err = cli.Request(c, words[1:])
	return job, err
}
