package transport

import "testing"

func TestAMinionThatCollectsNothingCannotFillTheMastersMemory(t *testing.T) {
	c, body := newConn(Master(), nil), make([]byte, maxHeld/64)
	fill := func(p Principal) (held int) {
		for ; held < 100; held++ {
			if _, err := c.deposit(NewAddress(p), body); err != nil {
				break
			}
		}
		return held
	}
	if a, b := fill(Minion("a")), fill(Minion("b")); a != 64 || b != 64 {
		t.Errorf("the master holds %d and %d parcels, want 64 for each", a, b)
	}
	for key := range c.parcels {
		c.discard(key)
	}
	if len(c.holding) != 0 {
		t.Errorf("still counted: %v", c.holding)
	}
}
