package mastercmd

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master"
)

// CompleteExec offers a minion's id, then a function, then its arguments.
func CompleteExec(ctx context.Context, t cli.Typed) []string {
	if len(t.Operands) > 0 {
		return cli.CompleteCall(catalog.Functions(), t.Operands[1:])
	}
	return CompleteMinion(ctx, t)
}

// CompleteRun offers a runner, then its arguments.
func CompleteRun(_ context.Context, t cli.Typed) []string {
	return cli.CompleteCall(master.Runners(), t.Operands)
}

// CompleteMinion offers the ids that the master has accepted, also after the commas of a list.
// It offers none if the master cannot be asked, as a key press is no time for an error.
func CompleteMinion(ctx context.Context, t cli.Typed) []string {
	cfg, err := config.LoadMaster(t.Flags["config-dir"])
	if err != nil {
		return nil
	}
	connection, err := client.Dial(ctx, cfg)
	if err != nil {
		return nil
	}
	defer connection.Close()
	up, down, _ := presence(ctx, connection)
	ids, earlier := slices.Concat(up, down), t.Word[:strings.LastIndexByte(t.Word, ',')+1]
	for i, id := range ids {
		ids[i] = earlier + id
	}
	return ids
}
