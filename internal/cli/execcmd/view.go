package execcmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/live"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

// jobView shows a job's events as they come.
type jobView struct {
	target  string
	results *output.Printer
	remarks *output.Printer // For what is not a result, and must stay out of a document.
	notices *output.Printer // Standard error.
	line    *live.Line
	static  bool
	follow  bool
	started time.Time

	id, function string
	matched      int
	missing      map[client.EventKind]int
	summary      output.Summary
	held         []value.Entry     // With static, the answers so far.
	streamed     map[string][]byte // By minion, the output that has been shown.
	activity     string
	err          error // The first failure to print.
}

func newJobView(c *urfave.Context, printer *cli.Printer, target string) *jobView {
	line, results := printer.ShowProgress(c), &printer.Printer
	v := &jobView{
		target: target, results: results, remarks: results, notices: &output.Printer{Out: line.Above(c.App.ErrWriter)}, line: line,
		static: c.Bool("static") || results.Whole(), follow: c.Bool("follow"), started: time.Now(), streamed: map[string][]byte{},
		missing: map[client.EventKind]int{},
	}
	if results.Failed = map[string]bool{}; !results.ForPeople() {
		v.remarks = v.notices
	}
	return v
}

func (v *jobView) observe(e client.Event) {
	switch e.Kind { //nolint:exhaustive // Every other kind is an end with no answer.
	case client.Matched:
		if v.id, v.function, v.matched = e.Job, e.Function, len(e.Minions); v.results.ShowJob && v.matched > 0 {
			v.err = v.remarks.Text(output.Plain, "jid: "+v.id)
		}
	case client.Reconnecting:
		v.err = cmp.Or(v.err, v.notices.Text(output.Plain, "The master has gone. Job "+v.id+" is stored; waiting for the master to come back."))
	case client.Progressed:
		v.progress(e)
	case client.Returned:
		v.summary.Returned(e.Minion, e.Result.Value, e.Result.Retcode)
		if !v.finishOutput(e) {
			v.show(e.Minion, e.Result.Value, e.Result.Retcode != 0)
		}
	default:
		v.missing[e.Kind]++
		v.summary.Missing(e.Minion, e.Kind.String(), e.Reason)
		v.show(e.Minion, wire.Absence(e.Kind, e.Reason), true)
	}
	if v.line != nil {
		failed := v.summary.Failed + v.summary.Silent
		v.line.Set(fmt.Sprintf("%d done, %d to go, %d failed%s", v.summary.Succeeded, v.matched-v.summary.Succeeded-failed, failed, v.activity))
	}
}

// progress gives a line to each state, but in a fleet's run the unchanged ones only pass through the progress line.
func (v *jobView) progress(e client.Event) {
	if e.State == nil {
		v.streamed[e.Minion] = append(v.streamed[e.Minion], e.Output...)
		v.err = cmp.Or(v.err, v.remarks.Lines(e.Minion, e.Output))
		return
	}
	state := output.ParseState(e.Key, e.State)
	v.activity = fmt.Sprintf("; %s: %s %s", e.Minion, state.Type, state.Name)
	if v.follow || v.line != nil && (v.matched == 1 || !state.Clean()) {
		v.err = cmp.Or(v.err, v.remarks.Step(e.Minion, state))
	}
}

// finishOutput shows the part of a command's output that was not streamed. It reports false if the answer must be shown whole.
func (v *jobView) finishOutput(e client.Event) bool {
	shown := string(v.streamed[e.Minion])
	delete(v.streamed, e.Minion)
	text, isText := e.Result.Value.(string)
	if !v.follow || !isText || v.static || !v.results.ForPeople() {
		return false
	}
	rest, continues := strings.CutPrefix(text, shown)
	if !continues {
		// An answer has lost the white space at its end.
		if rest = ""; strings.TrimSpace(text) != strings.TrimSpace(shown) {
			return false
		}
	}
	if v.err = cmp.Or(v.err, v.results.Lines(e.Minion, rest)); e.Result.Retcode != 0 {
		v.err = cmp.Or(v.err, v.results.Text(output.Red, fmt.Sprintf("%s ended with code %d", e.Minion, e.Result.Retcode)))
	}
	return true
}

func (v *jobView) show(id string, answer value.Value, failed bool) {
	if v.static {
		v.results.Failed[id] = failed
		v.held = append(v.held, value.Entry{Key: id, Value: answer})
	} else if v.err == nil {
		v.err = v.results.Returns(v.function, value.MapOf(id, answer), failed)
	}
}

// finish prints what is left, even of a job that was cut short, and gives the command's outcome.
func (v *jobView) finish(jobErr error, interrupted bool) error {
	v.line.Stop()
	failed := v.summary.Failed+v.summary.Silent > 0
	answered := v.summary.Succeeded + v.summary.Failed + v.summary.Silent
	if v.static && (jobErr == nil || answered > 0) {
		slices.SortFunc(v.held, func(a, b value.Entry) int { return strings.Compare(value.Str(a.Key), value.Str(b.Key)) })
		all := value.NewMap(len(v.held))
		for _, e := range v.held {
			all.Put(e)
		}
		v.err = cmp.Or(v.err, v.results.Returns(v.function, all, failed))
	}
	if answered > 0 && (v.results.Summary || v.results.Terminal && v.results.ForPeople() && v.matched > 1) {
		v.err = cmp.Or(v.err, v.remarks.Summarize(&v.summary, time.Since(v.started)))
	}
	queued, unreached := v.missing[client.Queued], v.missing[client.Offline]+v.missing[client.Lost]
	advice := fmt.Sprintf("\n  To watch it:  natron run jobs.watch %s\n  To cancel it: natron run jobs.cancel %[1]s", v.id)
	switch {
	case interrupted && answered < v.matched:
		return cli.Failf(cli.ExitInterrupted, "stopped watching job %s, which goes on without this command on %d of %d minions%s", v.id, v.matched-answered, v.matched, advice)
	case jobErr != nil || v.err != nil:
		return cmp.Or(jobErr, v.err)
	case v.matched == 0:
		return noMatch(v.target)
	case queued > 0:
		return cli.Failf(cli.ExitFailure, "job %s is queued for %d of %d minions%s", v.id, queued, v.matched, advice)
	case unreached > 0 && v.results.ForPeople():
		return cli.Failf(cli.ExitFailure, "%d of %d minions did not answer; on such a host, 'natron-minion doctor' looks for the cause\n"+
			"  To run the job there later: natron run jobs.retry %s", unreached, v.matched, v.id)
	case failed:
		return cli.Exit(cli.ExitFailure)
	}
	return nil
}

func noMatch(target string) error {
	return cli.Failf(cli.ExitNoMatch, "No minions matched the target %q. Nothing was sent; 'natron key list' shows the accepted ones.", target)
}
