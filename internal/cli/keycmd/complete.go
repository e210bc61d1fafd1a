package keycmd

import (
	"context"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
)

// Complete offers a verb, then the names that a running master has keys for.
func Complete(ctx context.Context, t cli.Typed) (names []string) {
	switch {
	case len(t.Operands) == 0:
		return slices.Collect(maps.Keys(verbs()))
	case t.Operands[0] == "list":
		return []string{"accepted", "pending", "rejected", "denied", "all"}
	case verbs()[t.Operands[0]].most >= 0:
		return nil
	}
	cfg, err := config.LoadMaster(t.Flags["config-dir"])
	if err != nil {
		return nil
	}
	master, err := client.Dial(ctx, cfg)
	if err != nil {
		return nil
	}
	defer master.Close()
	result, _ := master.Run(ctx, call.Request{Function: "key.show", Kwargs: value.MapOf("brief", true)}) // A failure leaves the listing empty.
	listing, _ := trust.ReadAnswer[trust.Listing](result.Value)
	for _, key := range listing.Keys {
		if t.Operands[0] != "accept" || key.State != keys.Accepted {
			names = append(names, key.ID)
		}
	}
	return names
}
