// Package sysconf owns the functions for the host's own settings, with a file for each family,
// and the arguments that they share with the states of the same families.
package sysconf

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return slices.Concat(cronFunctions(), kernelFunctions(), nameFunctions(), settingFunctions(), alternativeFunctions(),
		mountFunctions(), firewallFunctions(), selinuxFunctions(), systemFunctions())
}

// applier makes changes that were planned without an error, and gives the answer.
type applier func(changes conf.Changes, err error) (value.Value, error)

func answering(ctx context.Context, h host.Writer, answer value.Value) applier {
	return func(changes conf.Changes, err error) (value.Value, error) {
		if err == nil {
			err = changes.Apply(ctx, h)
		}
		if err != nil {
			return nil, err
		}
		return answer, nil
	}
}

func list(items []string, err error) (value.Value, error) { return value.ListOf(items), err }

// option looks a setting up as config.option does.
func option(ctx context.Context, s *call.Scope, key, otherwise string) (string, error) {
	v, err := config.Option{Key: key, Default: otherwise}.Call(ctx, s)
	return value.Str(v), err
}
