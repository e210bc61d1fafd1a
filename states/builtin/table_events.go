package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/event"
	"github.com/natron-cm/natron/states/builtin/salt"
)

func eventTypes() [][]states.Type { return [][]states.Type{event.Types(), salt.Types()} }
