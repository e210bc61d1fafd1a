package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/reg"
	"github.com/natron-cm/natron/states/builtin/windows/share"
	"github.com/natron-cm/natron/states/builtin/windows/syspath"
)

func windowsSystemTypes() [][]states.Type {
	return [][]states.Type{reg.Types(), share.Types(), syspath.Types()}
}
