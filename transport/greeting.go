package transport

import (
	"bufio"
	"net"
)

// greeting is a connection that answers the server's pings until the client has been let in. A stock server
// pings after 2 s, also while it waits for a master's word on the client, and the client library takes that for an error.
type greeting struct {
	net.Conn
	in     *bufio.Reader
	unread []byte // Of the current line.
	over   bool
}

func newGreeting(conn net.Conn) *greeting {
	return &greeting{Conn: conn, in: bufio.NewReaderSize(conn, 256)} // Larger reads pass it by.
}

func (g *greeting) Read(p []byte) (n int, err error) {
	for len(g.unread) == 0 {
		if g.over {
			return g.in.Read(p)
		}
		if g.unread, err = g.in.ReadSlice('\n'); len(g.unread) == 0 {
			return 0, err
		}
		switch string(g.unread) {
		case "PONG\r\n":
			g.over = true
		case "PING\r\n":
			g.unread = nil
			if _, err := g.Write([]byte("PONG\r\n")); err != nil {
				return 0, err
			}
		}
	}
	n = copy(p, g.unread)
	g.unread = g.unread[n:]
	return n, nil
}
