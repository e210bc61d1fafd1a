package trust

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the runners behind `natron key`. They need a context from Authority.Context.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Show]("key.show"),
		call.Changer[Accept]("key.accept"),
		call.Changer[Reject]("key.reject"),
		call.Changer[Delete]("key.delete"),
		call.Observer[Changes]("key.changes"),
		call.Changer[Approve]("key.approve"),
		call.Changer[CreateToken]("key.token"),
		call.Observer[ListTokens]("key.tokens"),
		call.Changer[RevokeToken]("key.revoke_token"),
		call.Changer[RotateCA]("key.rotate_ca"),
		call.Changer[AddOperator]("operator.add"),
		call.Changer[RemoveOperator]("operator.remove"),
		call.Observer[ListOperators]("operator.list"),
	}
}

type authorityKey struct{}

// Context lets the runners that are called with it work on a. A template's context never has
// one, so no pillar or state file can reach the keys.
func (a *Authority) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, authorityKey{}, a)
}

// withAuthority runs a runner's work, and turns its typed answer into a value.
func withAuthority[T any](ctx context.Context, work func(*Authority) (T, error)) (value.Value, error) {
	a, ok := ctx.Value(authorityKey{}).(*Authority)
	if !ok {
		return nil, errors.New("keys can be managed only by an operator, on the master")
	}
	answer, err := work(a)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	return value.ParseJSON(string(text))
}

// ReadAnswer fills a Listing, or whichever type a runner documents, from that runner's answer.
func ReadAnswer[T any](answer value.Value) (typed T, err error) {
	text, err := value.AppendJSON(nil, answer, value.JSONOptions{})
	if err == nil {
		err = json.Unmarshal(text, &typed)
	}
	return typed, err
}
