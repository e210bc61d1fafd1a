package transport

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
)

type scripted struct {
	net.Conn
	said  io.Reader
	heard bytes.Buffer
}

func (s *scripted) Read(p []byte) (int, error)  { return s.said.Read(p) }
func (s *scripted) Write(p []byte) (int, error) { return s.heard.Write(p) }

func TestPingsAreAnsweredOnlyUntilTheClientIsLetIn(t *testing.T) {
	info := "INFO {" + strings.Repeat(" ", 1000) + "}\r\n"
	const rest = "PONG\r\nPING\r\nMSG a 1 4\r\nPING\r\n"
	for _, pace := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		server := &scripted{said: pace(strings.NewReader(info + "PING\r\nPING\r\n" + rest))}
		got, err := io.ReadAll(pace(newGreeting(server)))
		if string(got) != info+rest || err != nil || server.heard.String() != "PONG\r\nPONG\r\n" {
			t.Errorf("read %q, %v, and wrote %q", got, err, server.heard.String())
		}
	}
}
