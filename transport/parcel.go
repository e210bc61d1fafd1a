package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/transport/wire"
)

// A message too large for one frame waits with its sender as a parcel, and the receiver pulls it
// in pieces. Pushing it would overrun a slow receiver, and the broker would drop messages.
const (
	// MaxMessage is the size of the largest pillar, result or other message.
	MaxMessage = 256 << 20

	maxInline   = 512 << 10          // Well within the broker's max_payload of 1 MiB.
	parcelIdle  = time.Minute        // How long either end waits for the other's next move.
	maxPulled   = 2 * wire.MaxResult // From one minion at a time.
	maxHeld     = 2 * MaxMessage     // For one minion at a time.
	pieceVerb   = "piece"
	receiptVerb = "receipt"
)

// ErrTooLarge is the error for a message over MaxMessage.
var ErrTooLarge = errors.New("the message is too large")

func tooLarge(size int64) error {
	return fmt.Errorf("%w: it has %d bytes, and the limit is %d MiB", ErrTooLarge, size, MaxMessage>>20)
}

type parcel struct {
	body   []byte
	expiry *time.Timer
}

// ticket names a parcel, or a piece of one.
type ticket struct {
	Parcel uint64 `cbor:"1,keyasint"`
	Size   int64  `cbor:"2,keyasint"`
	Offset int64  `cbor:"3,keyasint,omitempty"`
}

func (t ticket) encode() []byte {
	data, _ := wire.Marshal(t) // Numbers always encode.
	return data
}

// deposit keeps a message for one receiver, and returns the ticket to send in its place.
func (c *Conn) deposit(to Address, body []byte) ([]byte, error) {
	key := exchange{to, c.serial.Add(1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if to.Role == RoleMinion && c.holding[to.Principal]+int64(len(body)) > maxHeld {
		return nil, fmt.Errorf("%s has yet to collect %d MiB of messages", to, c.holding[to.Principal]>>20)
	}
	c.holding.add(to.Principal, int64(len(body)))
	c.parcels[key] = &parcel{body, time.AfterFunc(parcelIdle, func() { c.discard(key) })}
	return ticket{Parcel: key.number, Size: int64(len(body))}.encode(), nil
}

func (c *Conn) discard(key exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p, ok := c.parcels[key]; ok {
		p.expiry.Stop()
		delete(c.parcels, key)
		c.holding.add(key.peer.Principal, -int64(len(p.body)))
	}
}

func (c *Conn) piece(to Address, request []byte) ([]byte, error) {
	t, err := wire.Unmarshal[ticket](request)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p, ok := c.parcels[exchange{to, t.Parcel}]
	if !ok || t.Offset < 0 || t.Size < 0 || t.Size > maxInline || t.Offset > int64(len(p.body))-t.Size {
		return nil, errors.New("there is no such piece of a message")
	}
	p.expiry.Reset(parcelIdle)
	return p.body[t.Offset:][:t.Size], nil
}

// collect pulls the parcel that a ticket names.
func (c *Conn) collect(ctx context.Context, from Address, encoded []byte) ([]byte, error) {
	whole, err := wire.Unmarshal[ticket](encoded)
	if err != nil {
		return nil, err
	}
	defer c.publish(from, receiptVerb, newFrame(inlineFrame, whole.Parcel, nil), "") //nolint:errcheck // Else the parcel expires.
	if whole.Size < 0 || whole.Size > MaxMessage {
		return nil, tooLarge(whole.Size)
	}
	if from.Role == RoleMinion {
		defer c.charge(from.Principal, -whole.Size)
		if c.charge(from.Principal, whole.Size) > maxPulled {
			return nil, fmt.Errorf("a minion may have %d MiB on its way to the master", maxPulled>>20)
		}
	}
	pieces := Pull(ctx, whole.Size, func(ctx context.Context, offset int64, length int) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, parcelIdle)
		defer cancel()
		f, err := c.ask(ctx, from, pieceVerb, ticket{whole.Parcel, int64(length), offset}.encode())
		if f.kind == failureFrame {
			return nil, Refusal(f.body)
		}
		return f.body, err // A piece is never itself a parcel.
	})
	defer pieces.Close()
	var body bytes.Buffer // It grows with what arrives, not with what was claimed.
	_, err = pieces.WriteTo(&body)
	return body.Bytes(), err
}

// charge changes the bytes that are being pulled from a client, and returns them.
func (c *Conn) charge(p Principal, bytes int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pulling.add(p, bytes)
}

// tally counts bytes for each client.
type tally map[Principal]int64

func (t tally) add(p Principal, bytes int64) int64 {
	if t[p] += bytes; t[p] == 0 {
		delete(t, p)
	}
	return t[p]
}
