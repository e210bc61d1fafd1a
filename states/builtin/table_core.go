package builtin

import "github.com/natron-cm/natron/states"

func coreTypes() [][]states.Type {
	return [][]states.Type{}
}
