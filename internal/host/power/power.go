// Package power owns whether a host needs a reboot, telling one boot from the next, and shutting down.
package power

import (
	"context"
	"errors"
	"time"

	"github.com/natron-cm/natron/internal/host"
)

// Order is a shutdown or a reboot.
type Order struct {
	Reboot  bool
	Delay   time.Duration
	Message string // For those who are logged on.
	Force   bool   // Windows: close programs that have unsaved work.
}

// Machine is the part of a host that a test cannot let be real.
type Machine interface {
	// Pending gives the reasons for which a reboot is needed, in order.
	Pending(ctx context.Context, h host.Reader) ([]string, error)
	// BootID gives text that is the same until the next boot.
	BootID() (string, error)
	// Shutdown starts the countdown, and returns.
	Shutdown(ctx context.Context, order Order) error
}

type machineKey struct{}

// With returns a context in which m stands in for this machine.
func With(ctx context.Context, m Machine) context.Context {
	return context.WithValue(ctx, machineKey{}, m)
}

// Of returns this machine, or its stand-in.
func Of(ctx context.Context) Machine {
	if m, ok := ctx.Value(machineKey{}).(Machine); ok {
		return m
	}
	return system{}
}

// Countdown holds Salt's arguments for when and how a Windows host goes down.
type Countdown struct {
	Message    string `arg:"message"`                    // Shown to those who are logged on.
	Timeout    int    `arg:"timeout" default:"5"`        // Minutes from the order to the shutdown.
	ForceClose bool   `arg:"force_close" default:"true"` // On Windows, close programs that have unsaved work.
	InSeconds  bool   `arg:"in_seconds"`                 // The timeout is in seconds.
}

// Order checks the arguments.
func (c Countdown) Order(reboot bool) (Order, error) {
	const longest = 7 * 24 * time.Hour
	unit := time.Minute
	if c.InSeconds {
		unit = time.Second
	}
	if c.Timeout < 0 || c.Timeout > int(longest/unit) {
		return Order{}, errors.New("timeout must be from 0 to a week")
	}
	return Order{Reboot: reboot, Delay: time.Duration(c.Timeout) * unit, Message: c.Message, Force: c.ForceClose}, nil
}
