// Package tasks owns the scheduled tasks of Windows. It writes and compares Task Scheduler's XML, and COM only carries that.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Status is how a task stands.
type Status struct {
	State, LastResult, Missed uint32
	LastRun, NextRun          float64 // Local times, in days since 30 December 1899.
}

// System is Task Scheduler's calls. A path starts with a backslash, and one that is missing gives fs.ErrNotExist.
type System interface {
	TaskNames(folder string, subfolders bool) ([]string, error)
	TaskXML(path string) (string, error)
	TaskStatus(path string) (Status, error)
	// RegisterTask creates or replaces a task, and its folder.
	RegisterTask(path, xml string, credentials Credentials) error
	DeleteTask(path string) error
	SetTaskRunning(path string, running bool) error
}

type native struct{}

// Folder is the argument that names a folder of tasks.
type Folder struct {
	Location string `arg:"location" default:"\\"` // The folder in Task Scheduler, such as \Acme.
}

func (f Folder) path() string { return `\` + strings.Trim(f.Location, `\`) }

// List names the folder's tasks, hidden ones too, or else its subfolders.
func (f Folder) List(h host.Reader, subfolders bool) ([]string, error) {
	system, err := win32.System[System](h, native{})
	if err != nil {
		return nil, err
	}
	names, err := system.TaskNames(f.path(), subfolders)
	if win32.Sort(names); err != nil {
		return nil, fmt.Errorf("task folder %s: %w", f.path(), err)
	}
	return names, nil
}

// Task holds the arguments that name a task.
type Task struct {
	Name string `arg:"name,required"` // The task's name.
	Folder
}

func (t Task) path() (string, error) {
	path := strings.TrimSuffix(t.Folder.path(), `\`) + `\` + strings.TrimPrefix(t.Name, `\`)
	isBad := func(name string) bool {
		return strings.Trim(name, ".") == "" || strings.TrimSpace(name) != name || strings.ContainsAny(name, "/:*?\"<>|\x00")
	}
	if slices.ContainsFunc(strings.Split(path[1:], `\`), isBad) {
		return "", fmt.Errorf("%s cannot be the name of a task", path)
	}
	return path, nil
}

func (t Task) call(h host.Reader, do func(s System, path string) error) error {
	path, err := t.path()
	if err != nil {
		return err
	}
	system, err := win32.System[System](h, native{})
	if err == nil {
		err = do(system, path)
	}
	if err != nil {
		return fmt.Errorf("task %s: %w", path, err)
	}
	return nil
}

// Registered is a task that exists.
type Registered struct{ Document Document }

// Find gives the task, or nil for none.
func (t Task) Find(h host.Reader) (found *Registered, err error) {
	err = t.call(h, func(s System, path string) error {
		var foreseen bool
		if found, foreseen = win32.Foreseen[Registered](h, path); foreseen {
			return nil
		}
		xml, err := s.TaskXML(path)
		if err == nil {
			found = &Registered{}
			found.Document, err = Parse(xml)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

// Delete removes the task.
func (t Task) Delete() win32.Change {
	return win32.Change{
		Apply: func(_ context.Context, w host.Writer) error { return t.call(w.Reader, System.DeleteTask) },
		Foresee: func(h host.Reader) {
			path, _ := t.path() // Find has checked it.
			win32.Foresee[Registered](h, path, nil)
		},
	}
}

// SetRunning starts the task, or stops every instance of it. It does not wait.
func (t Task) SetRunning(w host.Writer, running bool) error {
	// Windows would report success, and start nothing.
	if has, _ := t.Find(w.Reader); running && has != nil && has.Document.get("Settings/AllowStartOnDemand") != "true" {
		return fmt.Errorf("task %s cannot be started by hand, as allow_demand_start is off", t.Name)
	}
	return t.call(w.Reader, func(s System, path string) error { return s.SetTaskRunning(path, running) })
}

// Status looks at the task now.
func (t Task) Status(h host.Reader) (status Status, err error) {
	err = t.call(h, func(s System, path string) (err error) {
		status, err = s.TaskStatus(path)
		return err
	})
	return status, err
}

func (s Status) String() string {
	names := []string{"Unknown", "Disabled", "Queued", "Ready", "Running"}
	if s.State >= uint32(len(names)) {
		return names[0]
	}
	return names[s.State]
}

// when takes the dates before 2000, with which Windows says "never", for that.
func when(days float64) string {
	at := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(days * float64(day))).Round(time.Second)
	if at.Year() < 2000 {
		return "Never"
	}
	return at.Format(time.DateTime)
}

// Info describes a task as Salt's task.info does, but that last_run_result is the code.
func (r Registered) Info(s Status) *value.Map {
	d := r.Document
	is := func(name string) bool { return d.get("Settings/"+name) == "true" }
	span := func(name string) value.Value { return Span(d.get("Settings/" + name)).words() }
	settings := value.MapOf("allow_demand_start", is("AllowStartOnDemand"), "force_stop", is("AllowHardTerminate"),
		"delete_after", span("DeleteExpiredTaskAfter"), "execution_time_limit", span("ExecutionTimeLimit"),
		"restart_interval", span("RestartOnFailure/Interval"), "stop_if_on_batteries", is("StopIfGoingOnBatteries"), "wake_to_run", is("WakeToRun"))
	for name, policy := range instancePolicies() {
		if policy == d.get("Settings/MultipleInstancesPolicy") {
			settings.Set("multiple_instances", name)
		}
	}
	actions, triggers := value.NewList(), value.NewList()
	for i, l := range d {
		if isItem(l.path) {
			item := d[i:]
			if next := slices.IndexFunc(item[1:], func(l leaf) bool { return isItem(l.path) }); next >= 0 {
				item = item[:next+1]
			}
			if strings.HasPrefix(l.path, "Actions/") {
				actions.Append(item.action())
			} else {
				triggers.Append(item.trigger())
			}
		}
	}
	return value.MapOf("enabled", is("Enabled"), "status", s.String(), "last_run", when(s.LastRun), "last_run_result", int(s.LastResult),
		"missed_runs", int(s.Missed), "next_run", when(s.NextRun), "settings", settings,
		"conditions", value.MapOf("ac_only", is("DisallowStartIfOnBatteries"), "run_if_idle", is("RunOnlyIfIdle"),
			"run_if_network", is("RunOnlyIfNetworkAvailable"), "start_when_available", is("StartWhenAvailable")),
		"actions", actions, "triggers", triggers)
}

func (d Document) action() *value.Map {
	info := value.MapOf("action_type", strings.Replace(strings.TrimPrefix(d[0].path, "Actions/"), "Exec", "Execute", 1))
	for _, l := range []leaf{{"Command", "cmd"}, {"Arguments", "arguments"}, {"WorkingDirectory", "working_dir"}} {
		if text := d.get("Actions/*/" + l.path); text != "" {
			info.Set(l.text, text)
		}
	}
	return info
}

func (d Document) trigger() *value.Map {
	info := value.MapOf("trigger_type", strings.TrimPrefix(d[0].path, "Triggers/"), "enabled", d.get("Triggers/*/Enabled") == "true")
	for name, element := range triggerElements() {
		if slices.ContainsFunc(d, func(l leaf) bool { return strings.HasPrefix(l.path+"/", "Triggers/"+element+"/") }) {
			info.Set("trigger_type", name)
		}
	}
	for _, l := range []leaf{{"StartBoundary", "start"}, {"EndBoundary", "end"}} {
		if date, clock, ok := strings.Cut(d.get("Triggers/*/"+l.path), "T"); ok {
			info.Update(value.MapOf(l.text+"_date", date, l.text+"_time", clock))
		}
	}
	for _, l := range []leaf{{"RandomDelay", "random_delay"}, {"Delay", "delay"}, {"Repetition/Interval", "repeat_interval"}, {"Repetition/Duration", "repeat_duration"}} {
		info.Set(l.text, Span(d.get("Triggers/*/"+l.path)).words())
	}
	return info
}
