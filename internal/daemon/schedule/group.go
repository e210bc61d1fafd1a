package schedule

import (
	"context"
	"sync"

	"github.com/natron-cm/natron/internal/value"
)

// Task is something that goes on until it is stopped.
type Task struct {
	Name       string
	Definition value.Value // What it was made from.
	// Run must return soon after ctx ends. Work that should outlast a change of Definition goes in work.
	Run func(ctx context.Context, work func(func(context.Context)))
}

// Group keeps a set of tasks running. It is not for concurrent use. The zero Group is empty.
type Group struct {
	running map[string]running
	all     sync.WaitGroup
}

type running struct {
	definition value.Value
	stop       context.CancelFunc
}

// Set makes these the tasks, until ctx ends. One whose Definition is unchanged goes on undisturbed.
func (g *Group) Set(ctx context.Context, tasks []Task) {
	old := g.running
	g.running = make(map[string]running, len(tasks))
	for _, task := range tasks {
		if r, ok := old[task.Name]; ok && value.Equal(r.definition, task.Definition) {
			g.running[task.Name] = r
			delete(old, task.Name)
			continue
		}
		taskCtx, stop := context.WithCancel(ctx)
		g.running[task.Name] = running{task.Definition, stop}
		g.all.Go(func() {
			defer stop()
			task.Run(taskCtx, func(work func(context.Context)) { g.all.Go(func() { work(ctx) }) })
		})
	}
	for _, r := range old {
		r.stop()
	}
}

// Wait returns once the context given to Set has ended, and all work with it.
func (g *Group) Wait() { g.all.Wait() }
