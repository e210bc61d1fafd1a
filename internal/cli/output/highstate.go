package output

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

const fieldIndent = 14 // Where the values of a state's fields start.

// highstate is Salt's format for one host's state run.
func (p *Printer) highstate(out *page, id string, answer value.Value, failed bool) {
	states, isRun := ParseStates(answer)
	if problems, isList := value.Sequence(answer); isList && failed {
		out.line(Red, 0, id, ":")
		out.line(Red, 4, "Data failed to compile:")
		for _, problem := range problems {
			out.line(Red, 0, rule)
			out.line(Red, 4, indented(value.Str(problem), 4))
		}
		return
	} else if !isRun {
		out.nested(value.MapOf(id, answer), 0, "", keyColor(failed))
		return
	}
	tally := Count(states)
	folded := p.Terminal && p.StateVerbose == nil && p.StateOutput == ""
	if folded {
		out.line(tally.color(), 0, id, ": ", tally.brief())
	} else {
		out.line(tally.color(), 0, id, ":")
	}
	hideClean := folded || p.StateDiff || p.StateVerbose != nil && !*p.StateVerbose
	style, byID := strings.CutSuffix(p.StateOutput, "_id")
	for _, s := range states {
		if byID {
			s.Name = s.ID
		}
		switch {
		case hideClean && s.Clean() && s.warnings() == "":
		case style == "terse", style == "mixed" && !s.Failed, style == "changes" && s.Clean():
			p.terse(out, s)
		default:
			p.full(out, s, p.StateProfile && !folded)
		}
	}
	if !folded {
		p.hostSummary(out, id, tally)
	} else if tally.Clean < tally.Total {
		out.line(Plain, 0)
	}
}

func (p *Printer) full(out *page, s State, timed bool) {
	_, color := s.outcome()
	field := func(color Color, label, text string) {
		out.line(color, fieldIndent-2-len(label), label, ": ", indented(text, fieldIndent))
	}
	out.line(color, 0, rule)
	field(color, "ID", s.ID)
	field(color, "Function", s.Type)
	if s.Name != s.ID {
		field(color, "Name", s.Name)
	}
	field(color, "Result", value.Str(s.fields.At("result")))
	field(color, "Comment", s.Comment)
	if timed && s.fields.Has("start_time") {
		field(color, "Started", value.Str(s.fields.At("start_time")))
		field(color, "Duration", value.Str(s.fields.At("duration"))+" ms")
	}
	field(color, "Changes", "  ")
	changes, _ := s.fields.At("changes").(*value.Map)
	if runs, ok := changes.At("ret").(*value.Map); ok && changes.At("out") == "highstate" { // A step of an orchestration.
		inner := p.newPage()
		for id, run := range runs.All() {
			p.highstate(inner, value.Str(id), run, s.Failed)
		}
		for line := range bytes.Lines(inner.text) {
			out.text = append(append(out.text, strings.Repeat(" ", fieldIndent)...), line...)
		}
	} else if s.Changed {
		out.nested(s.fields.At("changes"), fieldIndent, "", Cyan)
	}
	if warnings := s.warnings(); warnings != "" {
		field(Red, "Warnings", warnings)
	}
}

func (p *Printer) terse(out *page, s State) {
	outcome, color := s.outcome()
	if warnings := s.warnings(); warnings != "" {
		out.line(Red, 0, "Warnings:\n", indented(warnings, 0))
	}
	name, started, duration := indented(s.Name, 8), value.Str(s.fields.At("start_time")), value.Str(s.fields.At("duration"))
	var before, after string
	if p.StateProfile && s.fields.Has("start_time") {
		before, after = fmt.Sprintf("%s [%7s ms] ", started, duration), " - Started: "+started+" - Duration: "+duration+" ms"
	}
	if module, function, _ := strings.Cut(s.Type, "."); p.StateTabular {
		out.line(color, 0, before, fmt.Sprintf("%10s.%-10s %-7s   Name: %s", module, function, outcome, name))
	} else {
		out.line(color, 2, "Name: ", name, " - Function: ", s.Type, " - Result: ", outcome, after)
	}
}

func (p *Printer) hostSummary(out *page, id string, t Tally) {
	succeeded := t.Total - t.Failed
	width := len("Succeeded: ") + len(strconv.Itoa(max(succeeded-t.Pending, t.Pending, t.Failed, t.Warned)))
	row := func(label string, figure value.Value) string {
		return fmt.Sprintf("%s: %*s", label, max(width-len(label)-2, 0), value.Str(figure))
	}
	var details []string
	if t.Pending > 0 {
		details = append(details, "unchanged="+strconv.Itoa(t.Pending))
	}
	if t.Changed > 0 {
		details = append(details, "changed="+strconv.Itoa(t.Changed))
	}
	detail := ""
	if details != nil {
		detail = " (" + strings.Join(details, ", ") + ")"
	}
	out.line(Cyan, 0, "\nSummary for ", id, "\n", strings.Repeat("-", width))
	out.line(Green, 0, row("Succeeded", succeeded), detail)
	out.line(keyColor(t.Failed > 0), 0, row("Failed", t.Failed))
	if p.StatePercent && t.Total > 0 {
		percent := func(n int) float64 { return math.Round(float64(n)/float64(t.Total)*1e4) / 100 }
		out.line(Green, 0, row("Success %", percent(succeeded)))
		out.line(keyColor(t.Failed > 0), 0, row("Failure %", percent(t.Failed)))
	}
	if t.Warned > 0 {
		out.line(Red, 0, row("Warnings", t.Warned))
	}
	out.line(Cyan, 0, strings.Repeat("-", width), fmt.Sprintf("\nTotal states run: %*d", width-7, t.Total))
	if p.StateProfile {
		elapsed, unit := t.elapsed()
		out.line(Cyan, 0, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit))
	}
}

func (t Tally) elapsed() (amount float64, unit string) {
	if t.Milliseconds > 999 {
		return t.Milliseconds / 1000, "s"
	}
	return t.Milliseconds, "ms"
}

func (t Tally) color() Color {
	switch {
	case t.Failed > 0:
		return Red
	case t.Pending > 0:
		return Yellow
	}
	return Green
}

// brief is a run in one line, such as "1 failed, 2 changed, 40 unchanged (12.5 ms)".
func (t Tally) brief() string {
	elapsed, unit := t.elapsed()
	counts := Counts(Part{t.Failed, "failed"}, Part{t.Pending, "would change"},
		Part{t.Total - t.Failed - t.Pending - t.Clean, "changed"}, Part{t.Clean, "unchanged"})
	return fmt.Sprintf("%s (%.1f %s)", cmp.Or(counts, "no states"), elapsed, unit)
}

// Part is a count and what it counts.
type Part struct {
	Count int
	Label string
}

// Counts lists the parts that are not zero.
func Counts(parts ...Part) string {
	var texts []string
	for _, part := range parts {
		if part.Count > 0 {
			texts = append(texts, strconv.Itoa(part.Count)+" "+part.Label)
		}
	}
	return strings.Join(texts, ", ")
}
