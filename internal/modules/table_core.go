package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/cmd"
	"github.com/natron-cm/natron/internal/modules/environ"
	"github.com/natron-cm/natron/internal/modules/key"
	"github.com/natron-cm/natron/internal/modules/secret"
	"github.com/natron-cm/natron/internal/modules/vault"
)

func coreFunctions() [][]call.Function {
	return [][]call.Function{cmd.Functions(), environ.Functions(), key.Functions(), secret.Functions(), vault.Functions()}
}
