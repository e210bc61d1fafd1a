package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/modules/grains"
	"github.com/natron-cm/natron/internal/modules/http"
	"github.com/natron-cm/natron/internal/modules/match"
	"github.com/natron-cm/natron/internal/modules/network"
	"github.com/natron-cm/natron/internal/modules/pillar"
	"github.com/natron-cm/natron/internal/modules/random"
	"github.com/natron-cm/natron/internal/modules/saltutil"
	"github.com/natron-cm/natron/internal/modules/status"
	"github.com/natron-cm/natron/internal/modules/test"
)

func dataFunctions() [][]call.Function {
	return [][]call.Function{
		test.Functions(), grains.Functions(), pillar.Functions(), config.Functions(), match.Functions(), saltutil.Functions(), saltutil.JobFunctions(),
		network.Functions(), status.Functions(), http.Functions(), random.Functions(),
	}
}
