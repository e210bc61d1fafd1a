package keycmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/trust"
)

// patience is how long to wait for a process that has the keys open and does not listen:
// a master that is starting, or another key command.
const patience = 10 * time.Second

// call runs a key runner: in the master if it is up, and here if it is down. Either way the
// keys have one writer, and none while the operator is being asked a question.
func (s *session) call(function string, kwargs ...value.Value) (value.Value, error) {
	ctx, request := s.Context.Context, call.Request{Function: function, Kwargs: value.MapOf(kwargs...)}
	log := cli.NewLogger(&s.cfg.Common, s.App.ErrWriter, s.IsSet("log-file"))
	for giveUp := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		authority, err := trust.Open(s.cfg, log)
		inUse := err
		if err == nil {
			defer authority.Close()
			scope := call.NewScope(call.Setup{Config: s.cfg.ForHost(""), Functions: call.NewTable(trust.Functions()), Log: log})
			return scope.Execute(authority.Context(ctx), request).Answer()
		} else if !errors.Is(err, trust.ErrInUse) {
			return nil, err
		}
		master, err := client.Dial(ctx, s.cfg)
		if err == nil {
			defer master.Close()
			return master.Answer(ctx, request)
		} else if ctx.Err() != nil || time.Now().After(giveUp) {
			return nil, fmt.Errorf("%w, and %w", inUse, err)
		}
	}
}

func (s *session) listing(function string, kwargs ...value.Value) (trust.Listing, error) {
	answer, err := s.call(function, kwargs...)
	if err != nil {
		return trust.Listing{}, err
	}
	return trust.ReadAnswer[trust.Listing](answer)
}
