package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/event"
	"github.com/natron-cm/natron/internal/modules/mine"
)

func eventFunctions() [][]call.Function {
	return [][]call.Function{event.Functions(), mine.Functions()}
}
