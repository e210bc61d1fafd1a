package validate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
)

// Level says how grave a finding is.
type Level int

// The levels.
const (
	Error Level = iota
	Warning
	Unchecked // It depends on something that only a live host has.
)

func (l Level) String() string { return [...]string{"error", "warning", "not checked"}[l] }

// Rule names a kind of finding.
type Rule string

// The rules.
const (
	RulePillar      Rule = "pillar"
	RuleTop         Rule = "top"
	RuleSLS         Rule = "sls"
	RuleRequisite   Rule = "requisite"
	RuleState       Rule = "state"
	RuleFile        Rule = "file"
	RuleConflict    Rule = "conflict"
	RuleSecret      Rule = "readable-secret"
	RuleTrap        Rule = "yaml-trap"
	RuleUnsupported Rule = "unsupported"
	RuleStandIn     Rule = "stand-in"
)

// Finding is one problem, however many hosts have it.
type Finding struct {
	Level   Level
	Rule    Rule
	Pos     diag.Pos
	Message string
	Notes   []string
	Help    string
	Hosts   []string
}

// Report is all that was found, by level and then by place.
type Report struct {
	Findings []*Finding
	Hosts    int
	StandIns bool     // Whether the hosts were made up.
	Files    []string // The paths of the SLS files that were checked, sorted.
}

// Count returns how many findings have a level.
func (r *Report) Count(level Level) (n int) {
	for _, f := range r.Findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

// noted is a problem as one host has it.
type noted struct {
	level Level
	rule  Rule
	*diag.Diagnostic
}

// A unit is what a set of platforms gets as a whole: an entry of the state top file, or a pillar file.
type unit string

const topUnit unit = "top"

type platforms map[string]bool

type place struct {
	level        Level
	file         string
	line, column int
	message      string // Only where there is no line to tell problems apart.
}

type entry struct {
	*Finding
	certain bool // A real host has it.
	on      map[unit]platforms
	hosts   map[string]bool
}

// ledger merges the hosts' problems.
type ledger struct {
	entries  map[place]*entry
	admitted map[unit]platforms
	reached  map[string]bool    // By path.
	failing  map[unit]platforms // Those for which a table in a file has no row, by its path.
}

func newLedger() *ledger {
	return &ledger{entries: map[place]*entry{}, admitted: map[unit]platforms{}, reached: map[string]bool{}, failing: map[unit]platforms{}}
}

func mark(sets map[unit]platforms, u unit, platform string) {
	if sets[u] == nil {
		sets[u] = platforms{}
	}
	sets[u][platform] = true
}

// enter takes in one host's check. If the host is only an example, its errors count by platform.
func (l *ledger) enter(c *check, example bool) {
	for _, u := range c.units {
		mark(l.admitted, u, c.host.Platform)
	}
	for _, path := range c.reached {
		l.reached[path] = true
	}
	for _, found := range c.found {
		e := l.record(c.host, found.unit, found.noted)
		e.certain = e.certain || !example
		if found.level == Error && mentions(found.Message, "of type NoneType", "has no key for") {
			mark(l.failing, unit(pathOf(found.Pos)), c.host.Platform)
		}
	}
}

func (l *ledger) record(h *offline.Host, u unit, n noted) *entry {
	at := place{level: n.level, file: pathOf(n.Pos), line: n.Pos.Line, column: n.Pos.Column}
	if at.line == 0 {
		at.message = n.Message
	}
	if n.level == Unchecked {
		at.column = 0
	}
	e := l.entries[at]
	if e == nil {
		finding := &Finding{Level: n.level, Rule: n.rule, Pos: n.Pos, Message: n.Message, Notes: slices.Clone(n.Notes), Help: n.Help}
		e = &entry{Finding: finding, on: map[unit]platforms{}, hosts: map[string]bool{}}
		l.entries[at] = e
	}
	const maxNotes = 4
	if also := "also: " + n.Message; n.Message != e.Message && len(e.Notes) < maxNotes && !slices.Contains(e.Notes, also) {
		e.Notes = append(e.Notes, also)
	}
	if h != nil {
		if mark(e.on, u, h.Platform); !e.hosts[h.String()] {
			e.hosts[h.String()], e.Hosts = true, append(e.Hosts, h.String())
		}
	}
	return e
}

func pathOf(pos diag.Pos) string {
	if pos.File == nil {
		return ""
	}
	return cmp.Or(pos.File.Path, pos.File.Name)
}

// settle makes a warning of an error that some platform of its top file entry does not have.
// A misspelling is the same on a platform that the file's table leaves out, where it cannot show.
func (l *ledger) settle(e *entry) {
	affected := platforms{}
	for u, have := range e.on {
		maps.Copy(affected, have)
		spared := false
		for platform := range l.admitted[u] {
			hidden := strings.HasPrefix(e.Help, "did you mean") && l.failing[unit(pathOf(e.Pos))][platform]
			spared = spared || !have[platform] && !hidden
		}
		if !spared {
			return
		}
	}
	names := slices.DeleteFunc(offline.Platforms(), func(name string) bool { return !affected[name] })
	e.Level, e.Notes = Warning, append(e.Notes, "it is an error only on "+strings.Join(names, ", ")+"; an inventory would tell whether such a host exists")
}

func (l *ledger) report(hosts int, standIns bool) *Report {
	r := &Report{Hosts: hosts, StandIns: standIns, Files: slices.Sorted(maps.Keys(l.reached))}
	flagged := map[place]bool{}
	for at := range l.entries {
		flagged[place{file: at.file, line: at.line}] = flagged[place{file: at.file, line: at.line}] || at.level != Unchecked
	}
	for at, e := range l.entries {
		if e.Level == Error && !e.certain {
			l.settle(e)
		}
		if e.Level != Unchecked || !flagged[place{file: at.file, line: at.line}] {
			r.Findings = append(r.Findings, e.Finding)
		}
	}
	slices.SortFunc(r.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(pathOf(a.Pos), pathOf(b.Pos)),
			cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Message, b.Message))
	})
	return r
}
