package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport/wire"
)

// Story is a job, and where it stands on each of its minions.
type Story struct {
	*history.Job
	// Events has one for every minion. It is Dispatched for one that is running the job, and Queued for one whose turn has not come.
	Events map[string]wire.Event
}

// Visible returns a job with only the minions that the operator of ctx may read of, and whether there are any.
func Visible(ctx context.Context, job *history.Job) (*history.Job, bool) {
	grant := access.Of(ctx)
	if !grant.IsLimited() {
		return job, true
	}
	part := *job
	part.Minions = slices.DeleteFunc(slices.Clone(job.Minions), func(minion string) bool { return !grant.MayRead(minion, job.Asked.Call.Function) })
	return &part, len(part.Minions) > 0
}

// Lookup tells a job's story from the history, as far as it is Visible.
func (e *Engine) Lookup(ctx context.Context, id string) (story Story, err error) {
	standing, open := e.standing(id)
	if story.Job = standing.Job; !open {
		if story.Job, err = e.History.Find(ctx, id); err != nil {
			return story, err
		}
	}
	var shown bool
	if story.Job, shown = Visible(ctx, story.Job); !shown {
		return Story{}, history.Unknown(id)
	}
	events, err := e.History.Events(ctx, story.Job)
	if err != nil {
		return story, err
	}
	story.Events = make(map[string]wire.Event, len(story.Minions))
	for _, minion := range story.Minions {
		stored, found := events[minion]
		switch now := standing.Events[minion]; {
		case stored.Kind.Final() || found && stored.Kind == now.Kind:
			story.Events[minion] = stored
		case open && !now.Kind.Final():
			story.Events[minion] = now
		default:
			story.Events[minion] = wire.Event{Kind: wire.Lost, Minion: minion, Reason: "what became of the job there has left the history"}
		}
	}
	return story, nil
}

// Active tells the stories of the jobs that have not ended, without their answers.
func (e *Engine) Active(ctx context.Context) (stories []Story) {
	for _, j := range e.all() {
		if story, open := e.standing(j.ID); open {
			if story.Job, open = Visible(ctx, story.Job); open {
				stories = append(stories, story)
			}
		}
	}
	return stories
}

func (e *Engine) standing(id string) (story Story, open bool) {
	j := e.find(id)
	if j == nil {
		return story, false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	story = Story{j.Job, make(map[string]wire.Event, len(j.Minions))}
	e.mu.Lock()
	if progress := e.state.Open[id]; progress != nil {
		for minion, standing := range progress.Standings {
			story.Events[minion] = wire.Event{Kind: standing.Kind, Minion: minion}
		}
	}
	e.mu.Unlock()
	for minion, t := range j.targets {
		event := wire.Event{Kind: wire.Dispatched, Minion: minion}
		switch {
		case t.phase == held:
			event.Kind, event.Reason = wire.Queued, "its turn in the rollout has not come"
		case t.phase == away:
			event.Kind = wire.Queued
		case t.phase == sent && t.lost:
			event.Kind = wire.Lost
		}
		story.Events[minion] = event
	}
	return story, true
}

// LastRun returns the end of the latest state run that the master sent to a minion.
func (e *Engine) LastRun(minion string) (history.Run, bool) {
	e.mu.Lock()
	run, ok := e.state.LastRuns[minion]
	e.mu.Unlock()
	return run, ok && e.wasFor(minion, time.UnixMilli(run.At))
}

// NoteRun records a state run that was no job of the master's. It reaches the disk with the next checkpoint.
func (e *Engine) NoteRun(minion string, run history.Run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state.LastRuns[minion] = run
	e.noted.Store(true)
}
