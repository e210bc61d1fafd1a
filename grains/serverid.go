package grains

import (
	"encoding/binary"
	"math/bits"
)

// serverID is Salt's server_id, which trees hand to MySQL and so must not change when a host
// moves to Natron: Python 3.10's hash of the id, which is SipHash-2-4 with a key of zeros.
func serverID(id string) int {
	state := [4]uint64{0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573}
	rounds := func(n int) {
		a, b, c, d := state[0], state[1], state[2], state[3]
		for range n {
			a, c = a+b, c+d
			b, d = bits.RotateLeft64(b, 13)^a, bits.RotateLeft64(d, 16)^c
			a, c = bits.RotateLeft64(a, 32)+d, c+b
			b, d = bits.RotateLeft64(b, 17)^c, bits.RotateLeft64(d, 21)^a
			c = bits.RotateLeft64(c, 32)
		}
		state = [4]uint64{a, b, c, d}
	}
	message := append(append([]byte(id), make([]byte, 7-len(id)%8)...), byte(len(id)))
	for ; len(message) > 0; message = message[8:] {
		word := binary.LittleEndian.Uint64(message)
		state[3] ^= word
		rounds(2)
		state[0] ^= word
	}
	state[2] ^= 0xff
	rounds(4)
	return int((state[0] ^ state[1] ^ state[2] ^ state[3]) % (1 << 31))
}
