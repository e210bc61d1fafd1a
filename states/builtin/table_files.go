package builtin

import "github.com/natron-cm/natron/states"

func filesTypes() [][]states.Type {
	return [][]states.Type{}
}
