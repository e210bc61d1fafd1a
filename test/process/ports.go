package process

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// claims holds a UDP socket for each TCP port that was given out, so that no other test process gives out the same one.
var claims sync.Map

// FreePort stays below the range that outgoing connections take theirs from, so that a port is still free after a restart.
func FreePort() int {
	for {
		port := 20000 + rand.IntN(12000)
		address := fmt.Sprint("127.0.0.1:", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		claims.Store(port, claim)
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return port
		}
	}
}
