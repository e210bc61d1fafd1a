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
		err = unlessAbsent(copyStream(ctx, from, to, name))
	}
	if err != nil {
		return fmt.Errorf("cannot copy the %s store: %w", name, err)
	}
	return nil
}

func copyStream(ctx context.Context, from, to Backend, name string) error {
	chunks, err := from.Conn.SubscribeSync(from.Conn.NewInbox())
	if err != nil {
		return err
	}
	defer chunks.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	step := func(b Backend, subject string, request []byte, answer any) error {
		ctx, cancel := context.WithTimeout(ctx, 4*requestTimeout)
		defer cancel()
		return b.call(ctx, subject, request, answer)
	}
	var stream struct {
		Config map[string]json.RawMessage `json:"config"`
		State  json.RawMessage            `json:"state"`
	}
	request := fmt.Appendf(nil, `{"deliver_subject":%q,"no_consumers":true}`, chunks.Subject)
	if err := step(from, "$JS.API.STREAM.SNAPSHOT."+name, request, &stream); err != nil {
		return err
	}
	stream.Config["num_replicas"] = fmt.Append(nil, max(to.Replicas, 1))
	var restore struct {
		Subject string `json:"deliver_subject"`
	}
	if request, err = json.Marshal(stream); err == nil {
		err = step(to, "$JS.API.STREAM.RESTORE."+name, request, &restore)
	}
	for more := true; more && err == nil; {
		var chunk *nats.Msg
		if chunk, err = chunks.NextMsg(requestTimeout); err != nil {
			break
		}
		if status := chunk.Header.Get("Status"); status != "" && status != "204" {
			return fmt.Errorf("status %s: %s", status, chunk.Header.Get("Description"))
		}
		if more, err = len(chunk.Data) > 0, step(to, restore.Subject, chunk.Data, nil); err == nil && chunk.Reply != "" {
			err = chunk.Respond(nil)
		}
	}
	return err
}
