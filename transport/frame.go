package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The protocol versions that this build speaks. Adding a field or a verb changes neither.
const (
	Protocol       = 1
	OldestProtocol = 1
)

// frameKind says what a frame's body is.
type frameKind byte

const (
	inlineFrame  frameKind = iota // The message itself.
	parcelFrame                   // A ticket for a message that is too large for one frame.
	failureFrame                  // Why a request failed, as text.
)

// frame is the payload of one NATS message. Its header, and a failure frame, are the same in
// every protocol version, so that two builds can always tell each other why they cannot work together.
type frame struct {
	newest, oldest byte // The versions that the sender speaks.
	kind           frameKind
	request        uint64 // Pairs a reply with its request. 0 asks for no reply.
	body           []byte
}

const headerSize = 11

func newFrame(kind frameKind, request uint64, body []byte) frame {
	return frame{newest: Protocol, oldest: OldestProtocol, kind: kind, request: request, body: body}
}

func (f frame) appendTo(data []byte) []byte {
	data = append(data, f.newest, f.oldest, byte(f.kind))
	return append(binary.BigEndian.AppendUint64(data, f.request), f.body...)
}

func decodeFrame(data []byte) (frame, bool) {
	if len(data) < headerSize {
		return frame{}, false
	}
	return frame{
		newest: data[0], oldest: data[1], kind: frameKind(data[2]),
		request: binary.BigEndian.Uint64(data[3:]), body: data[headerSize:],
	}, true
}

// ErrProtocol is the error when two builds have no protocol version in common.
var ErrProtocol = errors.New("no protocol version in common")

// compatible says which side must be upgraded, in words that are true on both.
func (f frame) compatible(sender, receiver string) error {
	const format = "%w: %s speaks version %d at most, and %s needs %d or later; upgrade %[2]s"
	switch {
	case f.newest < OldestProtocol:
		return fmt.Errorf(format, ErrProtocol, sender, f.newest, receiver, OldestProtocol)
	case f.oldest > Protocol:
		return fmt.Errorf(format, ErrProtocol, receiver, Protocol, sender, f.oldest)
	}
	return nil
}
