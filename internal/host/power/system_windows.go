package power

import (
	"context"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/reboot"
)

type system struct{}

func (system) Pending(context.Context, host.Reader) ([]string, error) {
	signs, err := reboot.Signs()
	maps.DeleteFunc(signs, func(_ string, there bool) bool { return !there })
	return slices.Sorted(maps.Keys(signs)), err
}

func (system) BootID() (string, error) { return reboot.BootID() }

func (system) Shutdown(_ context.Context, order Order) error {
	return reboot.Initiate(order.Message, order.Delay, order.Force, order.Reboot)
}
