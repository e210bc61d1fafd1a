//go:build unix

package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

type system struct{}

// Pending fails on a host that keeps no sign, as "no" would leave it unpatched for ever.
func (system) Pending(_ context.Context, h host.Reader) ([]string, error) {
	const flag = "/var/run/reboot-required"
	switch _, err := files.Stat(h, flag); {
	case err == nil:
		return []string{flag + " exists"}, nil
	case !files.IsMissing(err):
		return nil, err
	case h.Platform.OSFamily != "Debian":
		return nil, errors.New("only Windows and Debian's family say whether a reboot is pending: set only_on_pending_reboot to False, and use onlyif or onchanges")
	}
	return nil, nil
}

func (system) Shutdown(ctx context.Context, order Order) error {
	result, err := command.System{}.Run(ctx, command.Tool(shutdownArgv(order)...))
	return cmp.Or(err, result.Err())
}

// shutdownArgv rounds up to whole minutes, which is all that shutdown takes.
func shutdownArgv(order Order) []string {
	argv := []string{"shutdown", powerOffFlag, "--", fmt.Sprintf("+%d", (order.Delay+time.Minute-1)/time.Minute)}
	if order.Reboot {
		argv[1] = "-r"
	}
	if message := strings.TrimLeft(order.Message, "- "); message != "" {
		argv = append(argv, message)
	}
	return argv
}
