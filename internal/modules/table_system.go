package modules

import "github.com/natron-cm/natron/internal/call"

func systemFunctions() [][]call.Function {
	return [][]call.Function{}
}
