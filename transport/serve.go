package transport

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/natron-cm/natron/transport/wire"
)

// maxServing bounds the requests that the master works on at once for one client.
const maxServing = 512

// Route lets one role make one kind of request. A request with no Route is refused.
type Route struct {
	routeKey
	handle func(ctx context.Context, from Address, body []byte) ([]byte, error)
}

type routeKey struct {
	role Role
	verb string
}

// Allow makes a Route on the master. Each request is handled in a goroutine of its own.
func Allow[Request, Reply any](role Role, verb wire.Verb[Request, Reply], handle func(context.Context, Address, Request) (Reply, error)) Route {
	return Route{routeKey{role, string(verb)}, func(ctx context.Context, from Address, body []byte) ([]byte, error) {
		request, err := wire.Unmarshal[Request](body)
		if err != nil {
			return nil, err
		}
		reply, err := handle(ctx, from, request)
		if err != nil {
			return nil, err
		}
		return wire.Marshal(reply)
	}}
}

// Obey makes a Route on a client, for what the master tells it.
func Obey[Request any](verb wire.Verb[Request, wire.Empty], handle func(Request) error) Route {
	return Allow(Master().Role, verb, func(_ context.Context, _ Address, request Request) (wire.Empty, error) {
		return wire.Empty{}, handle(request)
	})
}

// receive takes each incoming frame, in order. It never waits for a handler.
func (c *Conn) receive(from Address, verb string, data []byte) {
	f, ok := decodeFrame(data)
	if !ok {
		c.log.Debug("dropped a message with no header", "from", from)
		return
	}
	switch verb {
	case replyVerb:
		c.settle(exchange{from, f.request}, outcome{frame: f})
	case pieceVerb:
		piece, err := c.piece(from, f.body)
		c.answer(from, verb, f, piece, err)
	case receiptVerb:
		c.discard(exchange{from, f.request})
	default:
		if err := c.dispatch(from, verb, f); err != nil {
			c.answer(from, verb, f, nil, err)
		}
	}
}

func (c *Conn) dispatch(from Address, verb string, f frame) error {
	if err := f.compatible(from.String(), c.self.String()); err != nil {
		c.log.Warn("refused a message", "error", err)
		return err
	}
	route, ok := c.routes[routeKey{from.Role, verb}]
	if !ok {
		return fmt.Errorf("%s takes no %.40q request from %s", c.self, verb, from)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ctx.Err() != nil:
		return ErrDisconnected
	case from != Master() && c.serving[from.Principal] >= maxServing:
		return fmt.Errorf("%s already has %d requests under way", from, maxServing)
	}
	c.serving[from.Principal]++
	c.workers.Go(func() {
		defer c.served(from.Principal)
		if c.busy != nil {
			defer c.busy()()
		}
		reply, err := c.serve(from, route, f)
		c.answer(from, verb, f, reply, err)
	})
	return nil
}

func (c *Conn) served(p Principal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.serving[p]--; c.serving[p] == 0 {
		delete(c.serving, p)
	}
}

func (c *Conn) serve(from Address, route Route, f frame) (reply []byte, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.log.Error("a request hit a fault", "from", from, "request", route.verb, "fault", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("the %s request hit a fault in Natron; see the log of %s", route.verb, c.self)
		}
	}()
	body, err := c.open(c.ctx, from, f)
	if err != nil {
		return nil, err
	}
	return route.handle(c.ctx, from, body)
}

// answer replies to a request, if it asked for a reply.
func (c *Conn) answer(to Address, verb string, request frame, reply []byte, err error) {
	if c.ctx.Err() != nil {
		return // The asker sees the connection end, and may ask again.
	}
	if err == nil && request.request != 0 {
		err = c.send(to, replyVerb, request.request, reply, "")
	}
	switch {
	case err == nil:
	case request.request == 0:
		c.log.Warn("a request failed", "from", to, "request", verb, "error", err)
	default:
		text := err.Error()
		failure := newFrame(failureFrame, request.request, []byte(text[:min(len(text), maxInline)]))
		_ = c.publish(to, replyVerb, failure, "") // This fails only once the connection has ended.
	}
}
