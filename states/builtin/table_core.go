package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/cmd"
	"github.com/natron-cm/natron/states/builtin/environ"
	"github.com/natron-cm/natron/states/builtin/grains"
	"github.com/natron-cm/natron/states/builtin/module"
	"github.com/natron-cm/natron/states/builtin/test"
)

func coreTypes() [][]states.Type {
	return [][]states.Type{cmd.Types(), environ.Types(), grains.Types(), module.Types(), test.Types()}
}
