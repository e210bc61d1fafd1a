package client

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

// Listener follows the master's events. The master drops it soon after its last Next.
type Listener struct {
	client *Client
	stream string
	queue  []wire.Tagged
	// Missed counts the events that were dropped, as they were not read fast enough.
	Missed int
}

// Listen returns once the master keeps the events whose tags fit a glob.
func (c *Client) Listen(ctx context.Context, pattern string) (*Listener, error) {
	heard, err := ask(ctx, c, wire.ReadEvents, wire.Listen{Pattern: pattern})
	return &Listener{client: c, stream: heard.Stream}, err
}

// Next waits for an event.
func (l *Listener) Next(ctx context.Context) (tag string, data *value.Map, err error) {
	for len(l.queue) == 0 {
		askCtx, cancel := context.WithTimeout(ctx, watchTimeout)
		heard, err := ask(askCtx, l.client, wire.ReadEvents, wire.Listen{Stream: l.stream})
		if cancel(); err != nil {
			return "", nil, fmt.Errorf("cannot follow events: %w", err)
		}
		l.queue, l.Missed = heard.Events, l.Missed+heard.Missed
	}
	event := l.queue[0]
	l.queue = l.queue[1:]
	data, err = event.Data.Map()
	return event.Tag, data, err
}
