package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/windows/chocolatey"
	"github.com/natron-cm/natron/internal/modules/windows/features"
	"github.com/natron-cm/natron/internal/modules/windows/reg"
	"github.com/natron-cm/natron/internal/modules/windows/share"
	"github.com/natron-cm/natron/internal/modules/windows/syspath"
	"github.com/natron-cm/natron/internal/modules/windows/task"
)

func windowsSystemFunctions() [][]call.Function {
	return [][]call.Function{chocolatey.Functions(), features.Functions(), reg.Functions(), share.Functions(), syspath.Functions(), task.Functions()}
}
