package mastercmd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/live"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
)

// jobView shows a job's events as they come.
type jobView struct {
	job     client.Job
	results *output.Printer
	remarks *output.Printer // For what is not a result, and must stay out of a document.
	line    *live.Line
	static  bool
	started time.Time

	id       string
	matched  int
	summary  output.Summary
	held     []value.Entry // With static, the answers so far.
	activity string
	err      error // The first failure to print.
}

func newJobView(job client.Job, results *output.Printer, line *live.Line, stderr io.Writer, static bool) *jobView {
	v := &jobView{job: job, results: results, remarks: results, line: line, static: static, started: time.Now()}
	if !results.ForPeople() {
		v.remarks = &output.Printer{Out: line.Above(stderr)}
	}
	return v
}

func (v *jobView) observe(e client.Event) {
	switch e.Kind {
	case client.Matched:
		if v.id, v.matched = e.Job, len(e.Minions); v.results.ShowJob && v.matched > 0 {
			v.err = v.remarks.Text(output.Plain, "jid: "+v.id)
		}
	case client.Progressed:
		state := output.ParseState(e.Key, e.State)
		v.activity = fmt.Sprintf("; %s: %s %s", e.Minion, state.Type, state.Name)
	case client.Returned:
		v.summary.Returned(e.Minion, e.Result.Value, e.Result.Retcode)
		v.show(e.Minion, e.Result.Value, e.Result.Retcode != 0)
	case client.Offline:
		v.summary.Missing(e.Minion, "offline", e.Reason)
		v.show(e.Minion, silence("Not connected", e.Reason), true)
	case client.Lost:
		v.summary.Missing(e.Minion, "lost", e.Reason)
		v.show(e.Minion, silence("No response", e.Reason), true)
	}
	if v.line != nil {
		failed := v.summary.Failed + v.summary.Silent
		v.line.Set(fmt.Sprintf("%d done, %d running, %d failed%s", v.summary.Succeeded, v.matched-v.summary.Succeeded-failed, failed, v.activity))
	}
}

// silence starts with Salt's words, which scripts look for.
func silence(fate, reason string) string {
	text := "Minion did not return. [" + fate + "]"
	if reason != "" && !strings.EqualFold(reason, fate) {
		text += "\n" + reason
	}
	return text
}

func (v *jobView) show(id string, answer value.Value, failed bool) {
	if v.static {
		v.held = append(v.held, value.Entry{Key: id, Value: answer})
	} else if v.err == nil {
		v.err = v.results.Returns(v.job.Request.Function, value.MapOf(id, answer), failed)
	}
}

// finish prints what is left, even of a job that was cut short, and gives the command's outcome.
func (v *jobView) finish(jobErr error, interrupted bool) error {
	failed := v.summary.Failed+v.summary.Silent > 0
	answered := v.summary.Succeeded + v.summary.Failed + v.summary.Silent
	if v.static && (jobErr == nil || answered > 0) {
		slices.SortFunc(v.held, func(a, b value.Entry) int { return strings.Compare(value.Str(a.Key), value.Str(b.Key)) })
		all := value.NewMap(len(v.held))
		for _, e := range v.held {
			all.Put(e)
		}
		v.err = cmp.Or(v.err, v.results.Returns(v.job.Request.Function, all, failed))
	}
	if answered > 0 && (v.results.Summary || v.results.Terminal && v.results.ForPeople() && v.matched > 1) {
		v.err = cmp.Or(v.err, v.remarks.Summarize(&v.summary, time.Since(v.started)))
	}
	switch {
	case interrupted && answered < v.matched:
		return cli.Failf(cli.ExitInterrupted, "stopped watching job %s, which goes on without this command on %d of %d minions", v.id, v.matched-answered, v.matched)
	case jobErr != nil || v.err != nil:
		return cmp.Or(jobErr, v.err)
	case v.matched == 0:
		return cli.Failf(cli.ExitNoMatch, "No minions matched the target %q. Nothing was sent; 'natron key list' shows the accepted ones.", v.job.Target)
	case failed:
		return cli.Exit(cli.ExitFailure)
	}
	return nil
}
