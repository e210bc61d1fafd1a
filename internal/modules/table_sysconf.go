package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/sysconf"
)

func sysconfFunctions() [][]call.Function { return [][]call.Function{sysconf.Functions()} }
