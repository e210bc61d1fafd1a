// Package client is the operator's side of a master: it submits jobs and watches them.
package client

import (
	"context"
	"errors"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
)

// Client is a connection to a master.
type Client struct{}

// Dial connects to the master on this machine, as its local operator.
func Dial(ctx context.Context, cfg *config.Master) (*Client, error) {
	return nil, errors.ErrUnsupported
}

// Close ends the connection. Jobs go on without it.
func (c *Client) Close() {}

// Exec runs a job, and calls observe for each event until every minion is accounted for.
func (c *Client) Exec(ctx context.Context, job Job, observe func(Event)) error {
	return errors.ErrUnsupported
}

// Run calls a runner, which is a function on the master.
func (c *Client) Run(ctx context.Context, request call.Request) (call.Result, error) {
	return call.Result{}, errors.ErrUnsupported
}
