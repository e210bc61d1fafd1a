package broker

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheNewestClientGoesFirstAndTheStaleAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate turnstile
		for range abreast {
			gate.enter(0)
		}
		if err := gate.pass(time.Second); !errors.Is(err, errOverloaded) {
			t.Errorf("a full turnstile gave %v", err)
		}
		entered := make(chan int, 3)
		for client := range cap(entered) {
			go func() {
				if gate.enter(time.Minute) {
					entered <- client
				}
			}()
			synctest.Wait()
		}
		var order []int
		for range cap(entered) {
			gate.leave()
			order = append(order, <-entered)
		}
		for range abreast {
			gate.leave()
		}
		if !slices.Equal(order, []int{2, 1, 0}) || gate.pass(0) != nil || gate.passing != 0 || gate.waiting.Len() != 0 {
			t.Errorf("they entered as %v, and %d places are still taken", order, gate.passing)
		}
	})
}
