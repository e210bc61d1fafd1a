// Package client is the operator's side of a master: it submits jobs and watches them.
// A job runs on the master, and goes on if its watcher leaves.
package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
	"github.com/natron-cm/natron/transport/wire"
)

// Client is a connection to a master. It is safe for concurrent use.
type Client struct {
	settings transport.Client

	mu     sync.Mutex
	conn   *transport.Conn
	closed bool
}

// Dial connects to the master as the operator whose key cfg names, by default its local one.
func Dial(ctx context.Context, cfg *config.Master) (*Client, error) {
	credentials, err := pki.OperatorTLS(cfg.OperatorPath())
	if errors.Is(err, fs.ErrNotExist) && cfg.Clustered() {
		return nil, fmt.Errorf("%w; that file is written once the cluster has had a leader, and the master's log says what it waits for", err)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w\nThe settings were sought in %s. Start the master, or name its folder with -c; on a minion, use 'natron-minion call'", err, cfg.Dir)
	} else if err != nil {
		return nil, err
	}
	c := &Client{settings: transport.Client{
		Master: cfg.LocalAddress(), TLS: credentials, Log: slog.New(slog.DiscardHandler),
		Self: transport.NewAddress(pki.PrincipalOf(credentials.Certificates[0].Leaf)),
	}}
	if c.conn, err = transport.Dial(ctx, c.settings); err != nil {
		return nil, err
	}
	return c, nil
}

// connection gives the connection, or a new one if that has ended.
func (c *Client) connection(ctx context.Context) (*transport.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.conn.Done():
	default:
		return c.conn, nil
	}
	if c.closed {
		return nil, errClosed
	}
	conn, err := transport.Dial(ctx, c.settings)
	if err == nil {
		c.conn = conn
	}
	return conn, err
}

var errClosed = errors.New("the connection is closed")

func ask[Request, Reply any](ctx context.Context, c *Client, verb wire.Verb[Request, Reply], request Request) (Reply, error) {
	conn, err := c.connection(ctx)
	if err != nil {
		return *new(Reply), err
	}
	return transport.Ask(ctx, conn, transport.Master(), verb, request)
}

// Close ends the connection. Jobs go on without it.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.conn.Close()
}

// Run calls a runner, which is a function on the master.
func (c *Client) Run(ctx context.Context, request call.Request) (call.Result, error) {
	packed, err := wire.PackCall(request)
	if err != nil {
		return call.Result{}, err
	}
	answer, err := ask(ctx, c, wire.CallRunner, packed)
	if err != nil {
		return call.Result{}, err
	}
	return answer.Result()
}

// Answer is Run for a caller that wants only the value: the runner's failure is an error.
func (c *Client) Answer(ctx context.Context, request call.Request) (value.Value, error) {
	result, err := c.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	return result.Answer()
}

// Ask connects to the master for the Answer of one runner.
func Ask(ctx context.Context, cfg *config.Master, runner string, arguments ...value.Value) (value.Value, error) {
	c, err := Dial(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Answer(ctx, call.Request{Function: runner, Args: arguments})
}
