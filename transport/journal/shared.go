package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
)

// This file is what a journal needs when it is replicated, and masters take turns to write it.

// Term is one master's turn as the only writer.
type Term interface {
	// Name is that of no other Term.
	Name() string
	// Context ends with the Term.
	Context() context.Context
	// Resign ends it.
	Resign(cause error)
}

const (
	writerHeader = "Natron-Term"
	// outage is how long a request is made again. JetStream takes up to 9 s to elect a stream's leader.
	outage = 25 * time.Second
	// A request to a leader that has just died gets no answer, so the first waits are short.
	firstWait  = time.Second
	retryPause = 50 * time.Millisecond
)

// ErrInDoubt is in the error of a write that the next Term may find to be stored.
var ErrInDoubt = errors.New("the store did not confirm the write")

var errOvertaken = errors.New("another master has written to the store")

// request makes a request of JetStream. In a cluster it does so until there is an answer, and ends the
// Term if none comes: a write that has failed may yet turn out to be stored, which only the next Term can tell.
func (b Backend) request(ctx context.Context, attempt func(context.Context) error) error {
	if b.Replicas == 0 {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return attempt(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if b.Term != nil {
		defer context.AfterFunc(b.Term.Context(), cancel)()
	}
	for wait, giveUp := firstWait, time.Now().Add(outage); ; time.Sleep(retryPause) {
		if b.Term != nil && b.Term.Context().Err() != nil {
			return context.Cause(b.Term.Context())
		}
		patience, stop := context.WithTimeout(ctx, wait)
		err := attempt(patience)
		if patience.Err() != nil {
			wait += firstWait / 4
		}
		if stop(); err == nil || ctx.Err() != nil {
			return err
		}
		if errors.Is(err, errOvertaken) || time.Now().After(giveUp) {
			if b.Term != nil {
				b.Term.Resign(fmt.Errorf("the store has failed: %w", err))
			}
			return err
		}
	}
}

// fence appends an empty commit. Since each write names the position that it expects to follow,
// none of an earlier Term's can succeed after this.
func (j *Journal) fence() error {
	return j.request(context.Background(), func(ctx context.Context) error {
		ack, err := j.js.Publish(j.name+".fence", append([]byte{formatVersion, 0, 0}, s2.Encode(nil, nil)...), nats.Context(ctx), nats.RetryAttempts(0))
		if err == nil {
			j.last = ack.Sequence
		}
		return err
	})
}

// publish stores one message after the last, exactly once.
func (j *Journal) publish(subject string, data []byte) error {
	err := j.request(context.Background(), func(ctx context.Context) error {
		message, options := &nats.Msg{Subject: subject, Data: data}, []nats.PubOpt{nats.Context(ctx)}
		if j.Term != nil {
			message.Header = nats.Header{writerHeader: {j.Term.Name()}}
			options = append(options, nats.ExpectLastSequence(j.last), nats.RetryAttempts(0))
		}
		ack, err := j.js.PublishMsg(message, options...)
		if err == nil {
			j.last = ack.Sequence
		} else if refusal, ok := errors.AsType[*nats.APIError](err); ok && refusal.ErrorCode == nats.JSErrCodeStreamWrongLastSequence {
			return j.claim(ctx)
		}
		return err
	})
	if err != nil && j.Term != nil {
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return err
}

// claim succeeds if the next message is from an earlier attempt, whose answer was lost.
func (j *Journal) claim(ctx context.Context) error {
	next, err := j.js.GetMsg(j.name, j.last+1, nats.Context(ctx))
	if err != nil {
		return err
	} else if next.Header.Get(writerHeader) != j.Term.Name() {
		return errOvertaken
	}
	j.last = next.Sequence
	return nil
}

// confirm asks the stream's leader for the next message, if there is one. Any replica
// may answer a direct get, and so end a read early with what it has so far. The stream
// may have more replicas than the Backend asks for, just after that setting is lowered.
func (j *Journal) confirm(ctx context.Context, pattern string, after uint64) (next []message, err error) {
	var answer struct {
		Message struct {
			Position uint64 `json:"seq"`
			Data     []byte `json:"data"`
		} `json:"message"`
	}
	err = j.call(ctx, "$JS.API.STREAM.MSG.GET."+j.name, fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q}`, after+1, j.name+"."+pattern), &answer)
	if refusal, ok := errors.AsType[*nats.APIError](err); ok && refusal.ErrorCode == nats.JSErrCodeMessageNotFound {
		return nil, nil
	}
	return []message{{answer.Message.Position, answer.Message.Data}}, err
}

// Dropped is the position up to which entries are gone, by the word of the stream's leader. Another replica may have them yet.
func (j *Journal) Dropped(ctx context.Context) (position uint64, err error) {
	err = j.request(ctx, func(ctx context.Context) error {
		first, err := j.confirm(ctx, ">", 0)
		if err == nil && len(first) > 0 {
			position = first[0].position - 1
		}
		return err
	})
	return position, err
}

// call makes a request of JetStream's API that the client library does not offer. The answer may be nil.
func (b Backend) call(ctx context.Context, subject string, request []byte, answer any) error {
	reply, err := b.Conn.RequestWithContext(ctx, subject, request)
	if err != nil || len(reply.Data) == 0 {
		return err
	}
	var outcome struct{ Error *nats.APIError }
	if err := json.Unmarshal(reply.Data, &outcome); err != nil {
		return err
	} else if outcome.Error != nil {
		return outcome.Error
	} else if answer == nil {
		return nil
	}
	return json.Unmarshal(reply.Data, answer)
}
