package transport

import (
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/transport/wire"
)

// replyVerb carries the answer to any request.
const replyVerb = "reply"

// Refusal is an error that the other end answered with.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Ask makes a request and waits for its reply.
func Ask[Request, Reply any](ctx context.Context, c *Conn, to Address, verb wire.Verb[Request, Reply], request Request) (Reply, error) {
	body, err := wire.Marshal(request)
	var reply frame
	if err == nil {
		reply, err = c.ask(ctx, to, string(verb), body)
	}
	if err == nil {
		body, err = c.open(ctx, to, reply)
	}
	if err != nil {
		return *new(Reply), err
	}
	return wire.Unmarshal[Reply](body)
}

// Tell makes a request that gets no reply. If the master gives a tag, which is one subject
// token, its Bounced hook gets the tag back when no one is at the address.
func Tell[Request any](c *Conn, to Address, verb wire.Verb[Request, wire.Empty], request Request, tag string) error {
	body, err := wire.Marshal(request)
	if err != nil {
		return err
	}
	return c.send(to, string(verb), 0, body, tag)
}

func (c *Conn) ask(ctx context.Context, to Address, verb string, body []byte) (frame, error) {
	key, answered := exchange{to, c.serial.Add(1)}, make(chan outcome, 1)
	c.mu.Lock()
	c.waiting[key] = answered
	c.mu.Unlock()
	defer c.settle(key, outcome{})
	if err := c.send(to, verb, key.number, body, requestTag(key.number)); err != nil {
		return frame{}, err
	}
	select {
	case got := <-answered:
		return got.frame, got.err
	case <-c.Done():
		return frame{}, ErrDisconnected
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return frame{}, fmt.Errorf("%s did not answer in time: %w", to, ctx.Err())
		}
		return frame{}, ctx.Err()
	}
}

// settle ends the wait for a reply, if there is one.
func (c *Conn) settle(key exchange, result outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered, ok := c.waiting[key]; ok {
		delete(c.waiting, key)
		answered <- result
	}
}

// open returns the message that a frame holds or stands for.
func (c *Conn) open(ctx context.Context, from Address, f frame) ([]byte, error) {
	if f.kind == failureFrame {
		return nil, Refusal(f.body)
	}
	if err := f.compatible(from.String(), c.self.String()); err != nil {
		return nil, err
	}
	switch f.kind { //nolint:exhaustive // A failure is handled above.
	case inlineFrame:
		return f.body, nil
	case parcelFrame:
		return c.collect(ctx, from, f.body)
	}
	return nil, fmt.Errorf("malformed message: frame kind %d", f.kind)
}
