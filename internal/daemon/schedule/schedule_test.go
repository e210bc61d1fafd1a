package schedule

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func read(t *testing.T, text string, run func(context.Context, *Job)) ([]Task, error) {
	t.Helper()
	parsed, err := saltyaml.Load(text, &diag.File{Name: "minion", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return Tasks(parsed.(*value.Map), call.Table{"f.f": {}}, run)
}

// runs keeps each schedule in force for a while, on a clock that starts at a Saturday's local midnight.
// It returns when each run began. A run takes as many seconds as its metadata says.
func runs(t *testing.T, each time.Duration, schedules ...string) (began []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2000, 1, 8, 0, 0, 0, 0, time.Local)))
		ctx, stop := context.WithCancel(t.Context())
		var group Group
		var mu sync.Mutex
		start := time.Now()
		for _, text := range schedules {
			tasks, err := read(t, text, func(_ context.Context, job *Job) {
				mu.Lock()
				began = append(began, time.Since(start))
				mu.Unlock()
				takes, _ := job.Metadata.(int)
				time.Sleep(time.Duration(takes) * time.Second)
			})
			if err != nil {
				t.Error(err)
			}
			group.Set(ctx, tasks)
			time.Sleep(each)
		}
		stop()
		group.Wait()
	})
	return began
}

func TestJobsRunAtTheirTimes(t *testing.T) {
	for timing, want := range map[string]string{
		"days: 1": "[24h0m0s 48h0m0s]",
		"hours: 24, minutes: 1, run_on_start: True":    "[0s 24h1m0s 48h2m0s]",
		"cron: '30 2 * * sun,mon'":                     "[26h30m0s 50h30m0s]",
		"when: [Sunday 5:00pm, 11:15]":                 "[11h15m0s 35h15m0s 41h0m0s]",
		"hours: 20, metadata: 80000":                   "[20h0m0s]",
		"hours: 20, metadata: 80000, maxrunning: 2":    "[20h0m0s 40h0m0s]",
		"hours: 20, splay: {start: 60, end: 60}":       "[20h1m0s 40h1m0s]",
		"hours: 1, run_on_start: True, enabled: False": "[]",
	} {
		if got := fmt.Sprint(runs(t, 55*time.Hour, "a: {function: f.f, "+timing+"}")); got != want {
			t.Errorf("%s: ran at %s, not %s", timing, got, want)
		}
	}
}

func TestSplayVariesAndDoesNotAddUp(t *testing.T) {
	began, delays := runs(t, 100*time.Minute+30*time.Second, "a: {function: f.f, minutes: 1, splay: 10}"), map[time.Duration]bool{}
	for i, at := range began {
		delay := at - time.Duration(i+1)*time.Minute
		if delays[delay] = true; delay < 0 || delay > 10*time.Second {
			t.Fatalf("run %d began at %s", i, at)
		}
	}
	if len(began) != 100 || len(delays) < 90 {
		t.Errorf("%d runs had %d delays", len(began), len(delays))
	}
}

func TestAReloadDisturbsOnlyWhatHasChanged(t *testing.T) {
	const slow, fast = "a: {function: f.f, seconds: 10, run_on_start: True}", "a: {function: f.f, seconds: 4}"
	if got := fmt.Sprint(runs(t, 7*time.Second, slow, slow, fast, "{}")); got != "[0s 10s 18s]" {
		t.Errorf("ran at %s", got)
	}
}

func TestABadEntryIsNamedAndSparesTheOthers(t *testing.T) {
	for entry, want := range map[string]string{
		"{function: f.g, seconds: 1}":                 "'f.g' is not available",
		"{function: f.f}":                             "give one of",
		"{function: f.f, seconds: 1, cron: '@daily'}": "give one of",
		"{function: f.f, seconds: -1}":                "the interval must be",
		"{function: f.f, when: []}":                   "the interval must be",
		"{function: f.f, secnds: 1}":                  "unknown argument",
		"{function: f.f, cron: '0 0 31 2 *'}":         "never comes",
		"{function: f.f, cron: TZ=UTC}":               "needs a schedule",
		"{function: f.f, when: teatime}":              "want a time",
		"{function: f.f, days: 1, splay: -1}":         "want seconds",
		"{function: f.f, days: 1, returner: x}":       "does not implement",
		"[1]":                                         "want a mapping",
	} {
		tasks, err := read(t, "good: {function: f.f, days: 1}\nbad: "+entry+"\n__mine_interval: {}", nil)
		if text := fmt.Sprint(err); len(tasks) != 1 || !strings.Contains(text, want) || !strings.HasPrefix(text, `minion:2`) || !strings.Contains(text, `schedule "bad"`) {
			t.Errorf("%s: %d tasks, and %v", entry, len(tasks), err)
		}
	}
}

type diary map[string]time.Time

func (d diary) Last(name string) (time.Time, bool)    { due, ok := d[name]; return due, ok }
func (d diary) Note(name string, due time.Time) error { d[name] = due; return nil }

func TestDaemonsThatTakeTurnsRunEachTimeOnce(t *testing.T) {
	for _, c := range []struct {
		entry     string
		up, apart time.Duration // Three daemons run for so long each, and so far apart.
		want      string
	}{
		{"minutes: 1", 50 * time.Second, 0, "[1m0s 2m0s]"},
		{"minutes: 1", 55 * time.Second, 11 * time.Second, "[1m6s 2m0s 3m0s]"},
		{"hours: 1", 45 * time.Minute, 25 * time.Minute, "[3h0m0s]"},
		{"days: 1, run_on_start: true", time.Minute, time.Second, "[0s]"},
		{"cron: '* * * * *'", 65 * time.Second, 0, "[1m0s 2m0s 3m0s]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			parsed, err := saltyaml.Load("a: {function: f.f, "+c.entry+"}", &diag.File{})
			if err != nil {
				t.Fatal(err)
			}
			var began []time.Duration
			shared, start := diary{}, time.Now()
			for range 3 {
				tasks, _ := SharedTasks(parsed.(*value.Map), call.Table{"f.f": {}}, shared, func(context.Context, *Job) { began = append(began, time.Since(start)) })
				ctx, stop := context.WithTimeout(t.Context(), c.up+time.Nanosecond)
				var group Group
				group.Set(ctx, tasks)
				group.Wait()
				stop()
				time.Sleep(c.apart - time.Nanosecond)
			}
			for i := range began {
				began[i] = began[i].Round(time.Second)
			}
			if got := fmt.Sprint(began); got != c.want {
				t.Errorf("%+v ran at %s", c, got)
			}
		})
	}
}
