// Package modules lists the execution functions. Each subpackage holds one family of them.
package modules

import (
	"slices"

	"github.com/natron-cm/natron/internal/call"
)

// Functions lists every family but those that describe or run the others (sys and state).
func Functions() [][]call.Function {
	return slices.Concat(coreFunctions(), dataFunctions(), renderFunctions(), filesFunctions(), systemFunctions(), sysconfFunctions(), eventFunctions(), windowsSystemFunctions())
}
