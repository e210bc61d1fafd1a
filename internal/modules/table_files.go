package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/cp"
	"github.com/natron-cm/natron/internal/modules/file"
	"github.com/natron-cm/natron/internal/modules/windacl"
)

func filesFunctions() [][]call.Function {
	return [][]call.Function{file.Functions(), cp.Functions(), windacl.Functions()}
}
