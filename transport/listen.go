package transport

import (
	"log/slog"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
)

// bouncePrefix starts the reply subject of a tagged message. No client may publish there,
// so all that arrives is the broker's "no responders".
const bouncePrefix = "bounce."

// backlogBytes bounds the frames that the master has received and not yet looked at.
const backlogBytes = 512 << 20

// Listen makes the master's end from its connection to the broker. Nothing is
// served until Serve is called, so that the handlers can be given the Conn.
func Listen(nc *nats.Conn, log *slog.Logger) *Conn {
	c := newConn(Master(), log)
	c.nc = nc
	return c
}

// Hooks tell the master what its connection sees. They must not block.
type Hooks struct {
	// Bounced gets each address where no one turned out to be, and the tag that was given to Tell.
	Bounced func(to Address, tag string)
	// Busy is called as work on a request starts, and what it returns as that ends.
	Busy func() (done func())
	// Deposed, if set, reports whether another master may be leading. Nothing is then taken in or sent.
	Deposed func() bool
}

// Serve starts answering requests.
func (c *Conn) Serve(routes []Route, hooks Hooks) error {
	c.busy, c.deposed = hooks.Busy, hooks.Deposed
	c.add(routes)
	receive := func(m *nats.Msg) {
		if from, verb, ok := parseAddress(m.Subject); ok && !c.isDeposed() {
			c.receive(from, verb, m.Data)
		}
	}
	bounce := func(m *nats.Msg) {
		to, tag, _ := parseAddress(strings.TrimPrefix(m.Subject, bouncePrefix))
		if number, ok := parseRequestTag(tag); ok {
			c.settle(exchange{to, number}, outcome{err: ErrDisconnected})
		}
		hooks.Bounced(to, tag)
	}
	for subject, handle := range map[string]nats.MsgHandler{
		FromAny(RoleMinion, "*.*"): receive, FromAny(RoleOperator, "*.*"): receive, bouncePrefix + ">": bounce,
	} {
		subscription, err := c.nc.Subscribe(subject, handle)
		if err == nil {
			err = subscription.SetPendingLimits(-1, backlogBytes)
		}
		if err != nil {
			return err
		}
	}
	return c.nc.Flush()
}

// parseAddress reads a subject that ends in a session and one more token. The session
// goes into the subjects of replies, so it must be plain.
func parseAddress(subject string) (from Address, last string, ok bool) {
	p, rest, ok := ParseFrom(subject)
	session, last, _ := strings.Cut(rest, ".")
	plain := len(session) == sessionLength && strings.Trim(session, sessionAlphabet) == ""
	return Address{p, session}, last, ok && plain
}

const requestTagPrefix = "#"

func requestTag(number uint64) string { return requestTagPrefix + strconv.FormatUint(number, 36) }

func parseRequestTag(tag string) (uint64, bool) {
	digits, tagged := strings.CutPrefix(tag, requestTagPrefix)
	number, err := strconv.ParseUint(digits, 36, 64)
	return number, tagged && err == nil
}

func (c *Conn) isDeposed() bool { return c.deposed != nil && c.deposed() }
