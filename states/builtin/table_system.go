package builtin

import "github.com/natron-cm/natron/states"

func systemTypes() [][]states.Type {
	return [][]states.Type{}
}
