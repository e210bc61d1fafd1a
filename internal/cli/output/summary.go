package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/value"
)

const (
	namesShown  = 5  // Of the minions that share a failure.
	groupsShown = 10 // Of the distinct failures.
	linesShown  = 4  // Of one failure's text.
)

// Summary gathers how a job went across a fleet. Its zero value is ready for use.
type Summary struct {
	Succeeded, Failed, Silent int
	changed, pending          int
	problems                  map[problem][]string // To the minions that have it.
}

type problem struct{ title, detail string }

// Returned counts a minion's answer.
func (s *Summary) Returned(id string, answer value.Value, retcode int) {
	states, _ := ParseStates(answer)
	tally := Count(states)
	if retcode == 0 {
		s.Succeeded++
		if tally.Pending > 0 {
			s.pending++
		} else if tally.Changed > 0 {
			s.changed++
		}
		return
	}
	s.Failed++
	if tally.Failed == 0 {
		s.add(id, fmt.Sprintf("exit code %d", retcode), joinLines(answer))
	}
	for _, state := range states {
		// A state that was only skipped says nothing that its failed requisite does not.
		if state.Failed && !strings.HasPrefix(state.Comment, "One or more requisite failed") {
			s.add(id, state.Type+" "+state.ID, state.Comment)
		}
	}
}

// Missing counts a minion that gave no answer.
func (s *Summary) Missing(id, fate, reason string) {
	s.Silent++
	s.add(id, fate, reason)
}

func (s *Summary) add(id, title, detail string) {
	if s.problems == nil {
		s.problems = map[problem][]string{}
	}
	lines := splitLines(detail)
	if len(lines) > linesShown {
		lines = append(lines[:linesShown], "...")
	}
	key := problem{title, strings.Join(lines, "\n")}
	if ids := s.problems[key]; len(ids) == 0 || ids[len(ids)-1] != id {
		s.problems[key] = append(ids, id)
	}
}

// Summarize writes the counts, then each distinct failure once, the most widespread first.
func (p *Printer) Summarize(s *Summary, took time.Duration) error {
	out, color := p.newPage(), Green
	if s.Failed+s.Silent > 0 {
		color = Red
	}
	succeeded := "succeeded"
	if detail := Counts(Part{s.changed, "changed"}, Part{s.pending, "would change"}); detail != "" {
		succeeded += " (" + detail + ")"
	}
	out.line(Dim, 0, rule)
	out.line(color, 0, "Minions: ", Counts(Part{s.Succeeded, succeeded}, Part{s.Failed, "failed"}, Part{s.Silent, "did not return"}),
		" in ", took.Round(time.Millisecond).String())
	groups := slices.SortedFunc(maps.Keys(s.problems), func(a, b problem) int {
		return cmp.Or(len(s.problems[b])-len(s.problems[a]), strings.Compare(a.title, b.title), strings.Compare(a.detail, b.detail))
	})
	for _, group := range groups[:min(len(groups), groupsShown)] {
		out.line(Red, 2, someOf(s.problems[group]), ": ", indented(group.title, 4))
		if group.detail != "" {
			out.line(Plain, 4, indented(group.detail, 4))
		}
	}
	if more := len(groups) - groupsShown; more > 0 {
		out.line(Red, 2, fmt.Sprintf("and %d other failures", more))
	}
	_, err := p.Out.Write(out.text)
	return err
}

func someOf(ids []string) string {
	slices.Sort(ids)
	if len(ids) <= namesShown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:namesShown], ", "), len(ids)-namesShown)
}
