package cron

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host/conf"
)

// These marks are Salt's, so that either can take over a crontab from the other.
const (
	managedMark    = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// Tab is a crontab. Only what is below the managed mark is parsed or changed.
type Tab struct {
	Pre   []string // The lines above the mark.
	Env   []Variable
	Jobs  []Job
	other []string // Lines below the mark that are neither.

	places func() map[jobKey]int // The first of Jobs for each key.
}

// Variable is a line that sets the jobs' environment.
type Variable struct{ Name, Value string }

// Job is a command and its schedule.
type Job struct {
	Times      [5]string // Minute, hour, day of the month, month and day of the week.
	Special    string    // Such as @daily, in place of Times.
	Command    string
	Identifier string
	Comment    string
	Disabled   bool
}

var (
	jobLine      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(@\w+|-?[\d*~]\S*(?:\s+\S+){4})\s+(\S.*)$`) })
	variableLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([^\s=#]+)\s*=\s*(.*)$`) })
)

// Parse reads a crontab.
func Parse(text string) Tab {
	lines := conf.Split(text)
	mark := slices.Index(lines, managedMark)
	if mark < 0 {
		return Tab{Pre: lines}
	}
	tab := Tab{Pre: lines[:mark]}
	var comments []string
	for _, line := range lines[mark+1:] {
		bare, disabled := strings.CutPrefix(line, disabledMark)
		if found := jobLine().FindStringSubmatch(bare); found != nil {
			job := Job{Command: found[2], Disabled: disabled}
			if found[1][0] == '@' {
				job.Special = found[1]
			} else {
				copy(job.Times[:], strings.Fields(found[1]))
			}
			comment, identifier, _ := strings.Cut(strings.Join(comments, "\n"), identifierMark)
			identifier, more, _ := strings.Cut(identifier, "\n")
			job.Identifier, job.Comment = identifier, plainComment(comment+"\n"+more)
			tab.Jobs, comments = append(tab.Jobs, job), nil
		} else if found := variableLine().FindStringSubmatch(line); found != nil {
			tab.Env = append(tab.Env, Variable{found[1], found[2]})
		} else if strings.HasPrefix(line, "#") && line != managedMark {
			comments = append(comments, line)
		} else if strings.TrimSpace(line) != "" && line != managedMark {
			tab.other = append(tab.other, line)
		}
	}
	tab.other = append(tab.other, comments...)
	tab.setJobs(tab.Jobs)
	return tab
}

// plainComment gives a comment as it reads back from a crontab.
func plainComment(text string) string {
	lines := conf.Split(text)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimLeft(line, "# \t"))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// String writes the crontab in Salt's order: variables, timed jobs, special ones.
func (t Tab) String() string {
	lines := append(slices.Clone(t.Pre), managedMark)
	for _, v := range t.Env {
		lines = append(lines, v.Name+"="+v.Value)
	}
	var special []string
	for _, job := range t.Jobs {
		if job.Special == "" {
			lines = append(lines, job.lines()...)
		} else {
			special = append(special, job.lines()...)
		}
	}
	return conf.Join(slices.Concat(lines, special, t.other))
}

func (j Job) lines() []string {
	line, heading := cmp.Or(j.Special, strings.Join(j.Times[:], " "))+" "+j.Command, ""
	if j.Disabled {
		line = disabledMark + line
	}
	if j.Comment != "" {
		heading = " " + strings.ReplaceAll(j.Comment, "\n", "\n# ")
	}
	if j.Identifier != "" {
		heading += " " + identifierMark + j.Identifier
	}
	if heading == "" {
		return []string{line}
	}
	return []string{"#" + heading, line}
}

// jobKey is an identifier, or else the command of a job that has none.
type jobKey struct{ identifier, command string }

func (t *Tab) setJobs(jobs []Job) {
	t.Jobs, t.places = jobs, sync.OnceValue(func() map[jobKey]int {
		places := make(map[jobKey]int, len(jobs))
		for i, job := range slices.Backward(jobs) {
			if job.Identifier != "" {
				places[jobKey{identifier: job.Identifier}] = i
			} else {
				places[jobKey{command: job.Command}] = i
			}
		}
		return places
	})
}

// find goes by identifier, and else by the command of a job that has none.
func (t Tab) find(identifier, command string) int {
	if len(t.Jobs) == 0 {
		return -1
	}
	for _, key := range []jobKey{{identifier: identifier}, {command: command}} {
		if at, found := t.places()[key]; found {
			return at
		}
	}
	return -1
}
