package minion

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/transport/wire"
)

// uplink is a member's call.Uplink.
type uplink struct{ *member }

func (u uplink) send(ctx context.Context, event wire.Sent, data *value.Map) (err error) {
	event.Nonce = rand.Uint64() //nolint:gosec // It is no secret.
	if event.Data, err = wire.Pack(data); err == nil {
		_, err = link.Ask(ctx, u.link, wire.SendEvent, event)
	}
	return err
}

func (u uplink) SendEvent(ctx context.Context, tag string, data *value.Map) error {
	return u.send(ctx, wire.Sent{Tag: tag}, data)
}

func (u uplink) Publish(ctx context.Context, change call.MineChange) error {
	request := wire.MineChange{Clear: change.Clear, Delete: change.Delete}
	for _, entry := range change.Set {
		data, err := wire.Pack(entry.Data)
		if err != nil {
			return fmt.Errorf("mine entry %s: %w", entry.Name, err)
		}
		request.Set = append(request.Set, wire.MineEntry{Name: entry.Name, Data: data, Readers: entry.Readers, ReadersKind: entry.ReadersKind})
	}
	_, err := link.Ask(ctx, u.link, wire.ChangeMine, request)
	return err
}

func (u uplink) Mine(ctx context.Context, query call.MineQuery) (*value.Map, error) {
	found, err := link.Ask(ctx, u.link, wire.ReadMine, wire.MineQuery(query))
	if err != nil {
		return nil, err
	}
	return found.Map()
}

func (u uplink) Reload(ctx context.Context) error {
	du := u.duties.Load()
	if du == nil {
		return nil
	}
	// A broken pillar does not fail this in Salt either. It fails each job that needs pillar.
	err := du.reload(ctx)
	if errors.Is(err, errNoPillar) {
		u.log.Warn("the schedule, beacons and mine_functions stay as they were", "error", err)
		return nil
	}
	return err
}
