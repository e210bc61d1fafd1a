// Package clustercmd is `natron cluster`.
package clustercmd

import (
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/cluster"
)

// Command makes the command.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "cluster", Usage: "start a cluster of masters, and look at it", ArgsUsage: "init | status | remove NAME",
		Description: "init makes the key that masters know one another by. Run it on the one master whose CA, keys and history\n" +
			"the cluster is to start with. remove is for a master that is gone for good.\n\n" +
			"Examples:\n   natron cluster init\n   natron cluster status",
		Flags:  append(cli.ConfigFlags(), cli.OutputFlags()...),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	verb := c.Args().First()
	if want, known := map[string]int{"init": 1, "status": 1, "remove": 2}[verb]; !known || c.NArg() != want {
		return cli.Usagef("say what to do: init, status or remove NAME")
	}
	cfg, err := cli.LoadMaster(c)
	if err != nil {
		return err
	}
	if verb == "init" {
		return initialize(c, cfg)
	}
	answer, err := client.Ask(c.Context, cfg, "cluster."+verb, value.ListOf(c.Args().Tail()).Items...)
	if err != nil {
		return err
	}
	printer, err := cli.NewPrinter(c, &cfg.Common)
	if err != nil {
		return err
	}
	defer printer.Close()
	return printer.Print(answer)
}

func initialize(c *urfave.Context, cfg *config.Master) error {
	if err := cli.BecomeUser(&cfg.Common); err != nil {
		return err
	}
	path, err := cluster.Init(cfg)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, `Wrote %s. Guard it as you do the CA's key. Next:
1. Copy it to the pki_dir of each other master.
2. List the masters under cluster_peers in the configuration of each.
3. Start the others, and then start or restart this one.
`, path)
	return err
}
