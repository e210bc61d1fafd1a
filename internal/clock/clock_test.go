package clock

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestASleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, cause := time.Now(), errors.New("killed")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, cause)
		defer cancel()
		if err := Sleep(ctx, Seconds(1.5)); err != nil || time.Since(began) != 1500*time.Millisecond {
			t.Errorf("a short sleep gave %v after %v", err, time.Since(began))
		}
		for _, endless := range []float64{1e10, math.Inf(1)} {
			if err := Sleep(ctx, Seconds(endless)); !errors.Is(err, cause) || time.Since(began) != time.Minute {
				t.Errorf("a sleep of %v s gave %v after %v", endless, err, time.Since(began))
			}
		}
	})
}
