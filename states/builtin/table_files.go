package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

func filesTypes() [][]states.Type {
	return [][]states.Type{file.Types()}
}
