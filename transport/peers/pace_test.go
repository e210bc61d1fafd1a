package peers

import (
	"crypto/tls"
	"testing"
	"testing/synctest"
	"time"
)

func TestHandshakesFollowThePaceOfRoundTrips(t *testing.T) {
	// A client is always waiting. It returns how many got through in the tenth second.
	rate := func(roundTrip time.Duration) (count int) {
		synctest.Test(t, func(t *testing.T) {
			p := newPacer()
			handshake := p.paced(t.Context(), func() *tls.Certificate { count++; return nil })
			for range 10 {
				count = 0
				for began := time.Now(); time.Since(began) < time.Second; {
					handshake()
				}
				p.observe(roundTrip)
			}
		})
		return count
	}
	if quick, steady, slow := rate(time.Millisecond), rate(brisk), rate(time.Second); quick < 10_000 || steady != firstPace || slow != slowestPace {
		t.Errorf("the paces are %d, %d and %d", quick, steady, slow)
	}
}
