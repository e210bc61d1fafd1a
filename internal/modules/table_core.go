package modules

import "github.com/natron-cm/natron/internal/call"

func coreFunctions() [][]call.Function {
	return [][]call.Function{}
}
