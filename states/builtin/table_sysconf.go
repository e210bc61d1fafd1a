package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/sysconf"
	"github.com/natron-cm/natron/states/builtin/system"
)

func sysconfTypes() [][]states.Type { return [][]states.Type{sysconf.Types(), system.Types()} }
