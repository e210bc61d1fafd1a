package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/defaults"
	"github.com/natron-cm/natron/internal/modules/hashutil"
	"github.com/natron-cm/natron/internal/modules/log"
	"github.com/natron-cm/natron/internal/modules/postgres"
	"github.com/natron-cm/natron/internal/modules/slsutil"
)

func renderFunctions() [][]call.Function {
	return [][]call.Function{defaults.Functions(), hashutil.Functions(), log.Functions(), postgres.Functions(), slsutil.Functions()}
}
