package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/windows/reg"
	"github.com/natron-cm/natron/internal/modules/windows/share"
	"github.com/natron-cm/natron/internal/modules/windows/syspath"
)

func windowsSystemFunctions() [][]call.Function {
	return [][]call.Function{reg.Functions(), share.Functions(), syspath.Functions()}
}
