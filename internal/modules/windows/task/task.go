// Package task owns the task.* functions.
package task

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/tasks"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[ListTasks]("task.list_tasks"),
		call.Observer[ListFolders]("task.list_folders"),
		call.Observer[Info]("task.info"),
		call.Observer[Status]("task.status"),
		call.Changer[Create]("task.create_task"),
		call.Changer[CreateFromXML]("task.create_task_from_xml").Needing(call.NeedsFiles),
		call.Changer[Delete]("task.delete_task"),
		call.Changer[Start]("task.run"),
		call.Changer[Stop]("task.stop"),
	}
}

// ListTasks names the scheduled tasks of a folder.
type ListTasks struct{ tasks.Folder }

// Call implements call.Query.
func (f ListTasks) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	names, err := f.List(s.Host, false)
	return value.ListOf(names), err
}

// ListFolders names the folders in a folder of scheduled tasks.
type ListFolders struct{ tasks.Folder }

// Call implements call.Query.
func (f ListFolders) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	names, err := f.List(s.Host, true)
	return value.ListOf(names), err
}

// Info describes a scheduled task.
type Info struct{ tasks.Task }

// Call implements call.Query.
func (f Info) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	found, err := f.Find(s.Host)
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, fmt.Errorf("%s not found in %s", f.Name, f.Location)
	}
	status, err := f.Status(s.Host)
	return found.Info(status), err
}

// Status tells whether a scheduled task is Ready, Running, Queued or Disabled.
type Status struct{ tasks.Task }

// Call implements call.Query.
func (f Status) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	status, err := f.Status(s.Host)
	return status.String(), err
}

// Create creates a scheduled task, as task.present does.
type Create struct{ tasks.Definition }

// Run implements call.Action.
func (f Create) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	update, err := f.Compare(s, w.Reader)
	if err != nil || update.Changes.Len() == 0 {
		return true, err
	}
	return true, update.Apply(ctx, w)
}

// CreateFromXML creates a scheduled task from what Task Scheduler exports, which may have many triggers and actions.
type CreateFromXML struct {
	tasks.Task
	Text string `arg:"xml_text"` // The XML.
	Path string `arg:"xml_path"` // Or its file's path or URL, in UTF-8 or UTF-16.
	tasks.Login
	Force bool `arg:"force"` // Replace a task of this name.
}

// Run implements call.Action.
func (f CreateFromXML) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if (f.Text == "") == (f.Path == "") {
		return nil, errors.New("give one of xml_text and xml_path")
	} else if found, err := f.Find(w.Reader); err != nil {
		return nil, err
	} else if found != nil && !f.Force {
		return nil, fmt.Errorf("%s already exists", f.Name)
	}
	if f.Path != "" {
		data, err := source.Read(ctx, s, f.Path)
		if err == nil {
			f.Text, _, err = transform.String(unicode.BOMOverride(transform.Nop), string(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return true, f.RegisterXML(s, w, f.Text, f.Login)
}

// Delete removes a scheduled task.
type Delete struct{ tasks.Task }

// Run implements call.Action.
func (f Delete) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, f.Delete().Apply(ctx, w)
}

// Start starts a scheduled task now, and does not wait for it.
type Start struct{ tasks.Task }

// Run implements call.Action.
func (f Start) Run(_ context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, f.SetRunning(w, true)
}

// Stop stops a scheduled task that is running.
type Stop struct{ tasks.Task }

// Run implements call.Action.
func (f Stop) Run(_ context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, f.SetRunning(w, false)
}
