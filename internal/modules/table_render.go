package modules

import "github.com/natron-cm/natron/internal/call"

func renderFunctions() [][]call.Function {
	return [][]call.Function{}
}
