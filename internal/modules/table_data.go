package modules

import "github.com/natron-cm/natron/internal/call"

func dataFunctions() [][]call.Function {
	return [][]call.Function{}
}
