// Package catalog puts together everything that a job can call.
package catalog

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules"
	"github.com/natron-cm/natron/internal/modules/state"
	"github.com/natron-cm/natron/internal/modules/sys"
)

// Functions returns every execution function.
func Functions() call.Table {
	return call.NewTable(append(modules.Functions(), state.Functions(), sys.Functions())...)
}
