package journal

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
)

// One request for messages is bounded, as the broker sends them with no window.
const (
	batchMessages = 2048
	batchBytes    = 4 << 20
)

// Read gives, oldest first, the entries after a position whose topics match a subject pattern.
// A commit that a crash or the limits have left incomplete is passed over.
func (j *Journal) Read(ctx context.Context, pattern string, after uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var body []byte
		next := byte(0)
		for message, err := range j.messages(ctx, pattern, after) {
			if err == nil && (len(message) < headerSize || message[0] != formatVersion) {
				err = fmt.Errorf("the %s store was written by a newer release of Natron", j.name)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			number, last := message[1], message[2]
			if number == 0 {
				body, next = nil, 0
			}
			if number != next {
				next = 0
				continue
			}
			if body, next = append(body, message[headerSize:]...), next+1; number < last {
				continue
			}
			if body, err = s2.Decode(nil, body); err != nil {
				yield(nil, fmt.Errorf("the %s store is damaged: %w", j.name, err))
				return
			}
			for entry := range entriesOf(body) {
				if !yield(entry, nil) {
					return
				}
			}
			next = 0
		}
	}
}

func entriesOf(commit []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := commit; len(rest) > 0; {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) || !yield(rest[n:][:size]) {
				return
			}
			rest = rest[n:][size:]
		}
	}
}

// Topics lists, in order, those that match a pattern and have entries.
func (j *Journal) Topics(ctx context.Context, pattern string) (topics []string, err error) {
	var info *nats.StreamInfo
	if err := j.request(ctx, func(ctx context.Context) (err error) {
		info, err = j.js.StreamInfo(j.name, &nats.StreamInfoRequest{SubjectsFilter: j.name + "." + pattern}, nats.Context(ctx))
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot read the %s store: %w", j.name, err)
	}
	for subject := range info.State.Subjects {
		topics = append(topics, subject[len(j.name)+1:])
	}
	slices.Sort(topics)
	return topics, nil
}

type message struct {
	position uint64
	data     []byte
}

// messages reads by direct get, which needs no consumer.
func (j *Journal) messages(ctx context.Context, pattern string, after uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for more := true; more; {
			var batch []message
			err := j.request(ctx, func(ctx context.Context) (err error) {
				batch, more, err = j.fetch(ctx, pattern, after)
				if err == nil && j.Replicas > 0 && len(batch) == 0 {
					batch, err = j.confirm(ctx, pattern, after)
				}
				return err
			})
			if err != nil {
				yield(nil, fmt.Errorf("cannot read the %s store: %w", j.name, err))
				return
			}
			for _, m := range batch {
				if !yield(m.data, nil) {
					return
				}
				after, more = m.position, more || j.Replicas > 0
			}
		}
	}
}

func (j *Journal) fetch(ctx context.Context, pattern string, after uint64) (batch []message, more bool, err error) {
	inbox, err := j.Conn.SubscribeSync(j.Conn.NewInbox())
	if err != nil {
		return nil, false, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	request := fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q,"batch":%d,"max_bytes":%d}`, after+1, j.name+"."+pattern, batchMessages, batchBytes)
	if err := j.Conn.PublishRequest("$JS.API.DIRECT.GET."+j.name, inbox.Subject, request); err != nil {
		return nil, false, err
	}
	for {
		m, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return nil, false, err
		}
		switch status := m.Header.Get("Status"); status {
		case "":
			position, _ := strconv.ParseUint(m.Header.Get(nats.JSSequence), 10, 64)
			batch, more = append(batch, message{position, m.Data}), m.Header.Get("Nats-Num-Pending") != "0"
		case "204", "404": // The end of the batch, and nothing found.
			return batch, more, nil
		default:
			return nil, false, fmt.Errorf("status %s: %s", status, m.Header.Get("Description"))
		}
	}
}
