package modules

import "github.com/natron-cm/natron/internal/call"

func filesFunctions() [][]call.Function {
	return [][]call.Function{}
}
