package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/chocolatey"
	"github.com/natron-cm/natron/states/builtin/windows/features"
	"github.com/natron-cm/natron/states/builtin/windows/reg"
	"github.com/natron-cm/natron/states/builtin/windows/share"
	"github.com/natron-cm/natron/states/builtin/windows/syspath"
	"github.com/natron-cm/natron/states/builtin/windows/task"
)

func windowsSystemTypes() [][]states.Type {
	return [][]states.Type{chocolatey.Types(), features.Types(), reg.Types(), share.Types(), syspath.Types(), task.Types()}
}
