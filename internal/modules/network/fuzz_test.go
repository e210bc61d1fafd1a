package network

import (
	"strings"
	"testing"
)

func FuzzSockets(f *testing.F) {
	for _, seed := range []string{"0: 0100007F:0016 00000000:0000 0A 00000001:00000002 00:00000000 00000000 0 0 123\n", "1: 00000000000000000000000001000000:0016 00000000000000000000000000000000:0000 01 0:0 0 0 0 0 9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range parseSockets("tcp", text) {
			if s.state == "" || !strings.Contains(text, s.inode) {
				t.Errorf("got %+v", s)
			}
		}
	})
}
