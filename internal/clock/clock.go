// Package clock has what package time lacks: a sleep that a context can end, and lengths of time in seconds, as Salt's settings give them.
package clock

import (
	"context"
	"time"
)

// Sleep is cut short if ctx ends, and then returns the cause.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Seconds converts a number of them. One too large for a Duration gives 146 years, which leaves room to add to it.
func Seconds(n float64) time.Duration { return time.Duration(min(n*float64(time.Second), 1<<62)) }
