package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// Drop removes a journal, if there is one.
func Drop(ctx context.Context, backend Backend, name string) error {
	return backend.request(ctx, func(ctx context.Context) error {
		return unlessAbsent(backend.call(ctx, "$JS.API.STREAM.DELETE."+name, nil, nil))
	})
}

func unlessAbsent(err error) error {
	if errors.Is(err, nats.ErrStreamNotFound) {
		return nil
	}
	return err
}

// Copy replaces a journal with that of another store, if it has one. It pipes JetStream's
// snapshot into its restore, so entries keep their positions and their ages.
func Copy(ctx context.Context, from, to Backend, name string) error {
	err := Drop(ctx, to, name)
	if err == nil {
		err = copyStream(ctx, from, to, name)
	}
	if err != nil {
		return fmt.Errorf("cannot copy the %s store: %w", name, err)
	}
	return nil
}

// streamInfo is what a snapshot says of its stream, and a restore must be told.
type streamInfo struct {
	Config map[string]json.RawMessage `json:"config"`
	State  json.RawMessage            `json:"state"`
}

// snapshot starts one, whose chunks are nil if there is no such stream. A stream that is
// between leaders does not answer, and each attempt has a subject of its own so that no two mix.
func (b Backend) snapshot(ctx context.Context, name string) (stream streamInfo, chunks *nats.Subscription, err error) {
	err = b.request(ctx, func(ctx context.Context) error {
		inbox, err := b.Conn.SubscribeSync(b.Conn.NewInbox())
		if err != nil {
			return err
		}
		request := fmt.Appendf(nil, `{"deliver_subject":%q,"no_consumers":true}`, inbox.Subject)
		if err := b.call(ctx, "$JS.API.STREAM.SNAPSHOT."+name, request, &stream); err != nil {
			return errors.Join(unlessAbsent(err), inbox.Unsubscribe())
		}
		chunks = inbox
		return nil
	})
	return stream, chunks, err
}

func copyStream(ctx context.Context, from, to Backend, name string) error {
	stream, chunks, err := from.snapshot(ctx, name)
	if chunks == nil {
		return err
	}
	defer chunks.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	step := func(subject string, request []byte, answer any) error {
		ctx, cancel := context.WithTimeout(ctx, 4*requestTimeout)
		defer cancel()
		return to.call(ctx, subject, request, answer)
	}
	stream.Config["num_replicas"] = fmt.Append(nil, max(to.Replicas, 1))
	var restore struct {
		Subject string `json:"deliver_subject"`
	}
	request, err := json.Marshal(stream)
	if err == nil {
		err = step("$JS.API.STREAM.RESTORE."+name, request, &restore)
	}
	for more := true; more && err == nil; {
		var chunk *nats.Msg
		if chunk, err = chunks.NextMsg(requestTimeout); err != nil {
			break
		}
		if status := chunk.Header.Get("Status"); status != "" && status != "204" {
			return fmt.Errorf("status %s: %s", status, chunk.Header.Get("Description"))
		}
		if more, err = len(chunk.Data) > 0, step(restore.Subject, chunk.Data, nil); err == nil && chunk.Reply != "" {
			err = chunk.Respond(nil)
		}
	}
	return err
}
