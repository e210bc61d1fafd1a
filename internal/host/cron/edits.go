package cron

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host/conf"
)

// Outcome says what an Edit found or did, in the words that Salt's functions return.
type Outcome string

// The outcomes.
const (
	Present Outcome = "present"
	Absent  Outcome = "absent"
	New     Outcome = "new"
	Updated Outcome = "updated"
	Removed Outcome = "removed"
)

// Edit changes a crontab in memory. It replaces the lists that it changes, as copies of a Tab share them.
type Edit func(*Tab) (Outcome, error)

// SetJob adds or updates a job. With no comment, the job keeps the one it has.
// A time may be "random", or "low:high" for a random one of those; a time once drawn is kept.
func SetJob(want Job) Edit {
	return func(t *Tab) (Outcome, error) {
		job := want
		job.Command, job.Identifier = strings.TrimSpace(job.Command), strings.TrimSpace(job.Identifier)
		var old Job
		at := t.find(job.Identifier, job.Command)
		if at >= 0 {
			old = t.Jobs[at]
		}
		job.Comment = cmp.Or(plainComment(job.Comment), old.Comment)
		if job.Special != "" {
			job.Times = [5]string{}
		}
		for i, time := range job.Times {
			job.Times[i] = draw(i, strings.ToLower(time), old.Times[i])
		}
		if err := cmp.Or(conf.CheckLine("command", job.Command), conf.CheckLine("identifier", job.Identifier)); err != nil {
			return "", err
		} else if back := Parse(Tab{Jobs: []Job{job}}.String()).Jobs; len(back) != 1 || back[0] != job {
			return "", fmt.Errorf("%q is not a valid schedule, or the job has no command", cmp.Or(job.Special, strings.Join(job.Times[:], " ")))
		}
		switch {
		case at < 0:
			t.setJobs(append(slices.Clip(t.Jobs), job))
			return New, nil
		case job == old:
			return Present, nil
		}
		t.setJobs(slices.Replace(slices.Clone(t.Jobs), at, at+1, job))
		return Updated, nil
	}
}

func draw(field int, time, old string) string {
	low, high := [5]int{0, 0, 1, 1, 0}[field], [5]int{59, 23, 28, 12, 6}[field] // Every month has a 28th.
	if time == "random" {
		if old != "" && old != "*" {
			return old
		}
	} else if _, err := fmt.Sscanf(time, "%d:%d", &low, &high); err != nil {
		return time
	}
	low, high = min(low, high), max(low, high)
	if low < 0 || high > 99 {
		return time // For crontab to refuse.
	}
	if n, err := strconv.Atoi(old); err == nil && low <= n && n <= high {
		return old
	}
	return strconv.Itoa(low + rand.IntN(high-low+1)) //nolint:gosec // It only spreads load.
}

// RemoveJob removes a job, if it has those parts of the schedule that want gives.
func RemoveJob(want Job) Edit {
	return func(t *Tab) (Outcome, error) {
		at := t.find(strings.TrimSpace(want.Identifier), strings.TrimSpace(want.Command))
		if at < 0 || want.Special != "" && want.Special != t.Jobs[at].Special {
			return Absent, nil
		}
		for i, time := range want.Times {
			if has := t.Jobs[at].Times[i]; time != "" && draw(i, strings.ToLower(time), has) != has {
				return Absent, nil
			}
		}
		t.setJobs(slices.Delete(slices.Clone(t.Jobs), at, at+1))
		return Removed, nil
	}
}

// SetVariable adds or updates a variable.
func SetVariable(name, text string) Edit {
	return func(t *Tab) (Outcome, error) {
		want := Variable{name, cmp.Or(strings.TrimSpace(text), `""`)}
		if err := cmp.Or(conf.CheckWords("variable name", name), conf.CheckLine("value", text)); err != nil {
			return "", err
		} else if back := Parse(Tab{Env: []Variable{want}}.String()).Env; len(back) != 1 || back[0] != want {
			return "", fmt.Errorf("%q is not a valid variable name", name)
		}
		at := slices.IndexFunc(t.Env, func(v Variable) bool { return v.Name == name })
		switch {
		case at < 0:
			t.Env = append(slices.Clip(t.Env), want)
			return New, nil
		case t.Env[at] == want:
			return Present, nil
		}
		t.Env = slices.Replace(slices.Clone(t.Env), at, at+1, want)
		return Updated, nil
	}
}

// RemoveVariable removes a variable.
func RemoveVariable(name string) Edit {
	return func(t *Tab) (Outcome, error) {
		before := len(t.Env)
		if t.Env = slices.DeleteFunc(slices.Clone(t.Env), func(v Variable) bool { return v.Name == name }); len(t.Env) == before {
			return Absent, nil
		}
		return Removed, nil
	}
}
