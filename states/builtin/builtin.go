// Package builtin lists the state types. Each subpackage holds one family of them.
package builtin

import (
	"slices"

	"github.com/natron-cm/natron/states"
)

// Types returns every built-in state type.
func Types() states.Table {
	return states.NewTable(slices.Concat(coreTypes(), filesTypes(), systemTypes(), sysconfTypes(), eventTypes(), appTypes(), windowsSystemTypes())...)
}
