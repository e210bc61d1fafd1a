package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/apache"
	"github.com/natron-cm/natron/states/builtin/docker"
	"github.com/natron-cm/natron/states/builtin/git"
	"github.com/natron-cm/natron/states/builtin/library"
	"github.com/natron-cm/natron/states/builtin/sql"
)

func appTypes() [][]states.Type {
	return [][]states.Type{apache.Types(), docker.Types(), git.Types(), library.Types(), sql.Types()}
}
