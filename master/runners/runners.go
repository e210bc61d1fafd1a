// Package runners owns the functions that run on the master, for `natron run`.
package runners

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/modules/sys"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Functions lists the runners.
func Functions() []call.Function {
	return append([]call.Function{
		call.Observer[Status]("manage.status"),
		call.Observer[Up]("manage.up"),
		call.Observer[Down]("manage.down"),
		call.Observer[Inventory]("manage.inventory"),
		call.Observer[Versions]("manage.versions"),
		call.Pure[sys.Doc]("sys.doc"),
	}, jobFunctions()...)
}

// Master is the parts of the master that runners work with.
type Master struct {
	Registry   *registry.Registry
	Classifier *classify.Classifier
	Jobs       *jobs.Engine
	Start      func(context.Context, jobs.Order) (wire.Accepted, error)
	Caller     transport.Principal // Who asked.
}

// Attach makes s a scope that runners can be called in.
func (m Master) Attach(s *call.Scope) { *memo.Of[Master](s.Memo) = m }

func masterOf(s *call.Scope) *Master { return memo.Of[Master](s.Memo) }
