package validate

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/compile"
)

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// dependsOn names the stand-in without which there might be no such problem.
func (c *check) dependsOn(d *diag.Diagnostic) (source string, ok bool) {
	if source, ok := value.StandsIn(d.Message); ok {
		return source, true
	}
	if owner, key, ok := failedLookup(d.Message); ok && owner == "grains" && c.site.MayGiveGrain(key) {
		return offline.FromGrain, true
	}
	madeUp := c.host.Target != "" && (strings.Contains(d.Message, offline.MadeUp) || strings.Contains(d.Message, c.host.ID) && !strings.Contains(c.host.Target, c.host.ID))
	if madeUp && mentions(d.Message, "not found", "No matching sls", "there is no", "not exist", "not in this run") {
		return offline.FromName, true
	}
	if line, _ := d.Pos.Excerpt(); strings.Contains(d.Message, "NoneType") {
		if c.host.Target != "" && strings.Contains(line, "grains.get(") {
			return offline.FromGrain, true
		} else if len(c.site.Pillar.Names()) == 0 && strings.Contains(line, "pillar.get") {
			return offline.FromPillar, true
		}
	}
	// No value that is printed can cause or mend these.
	plain := mentions(d.Message, "is undefined", "has no key", "has no attribute", "has no argument", "there is no", "No matching sls", "not in this run")
	for _, doubt := range c.run.Doubts {
		switch {
		case pathOf(doubt.Pos) != pathOf(d.Pos), doubt.Source == jinja.AfterMistake && c.isPassedOver(d):
		case doubt.Kind == jinja.Guessed && (covers(doubt, d.Pos) || mentions(d.Message, "not a NoneType", "missing argument") && inBodyOf(d.Pos, doubt)),
			doubt.Kind != jinja.Printed && doubt.Source == jinja.AfterMistake && mentions(d.Message, "YAML") && d.Pos.Line >= doubt.Pos.Line,
			doubt.Source == jinja.AfterMistake && d.Pos.Line == 0,
			doubt.Kind == jinja.Printed && covers(doubt, d.Pos) && !plain,
			doubt.Kind == jinja.Spliced && !plain && (mentions(d.Message, "YAML") || d.Pos.Line <= doubt.LastLine && d.Pos.Line >= doubt.Pos.Line-2):
			return doubt.Source, true
		}
	}
	return "", false
}

// isPassedOver is true of a mistake itself, which the doubts that it causes do not excuse.
func (c *check) isPassedOver(d *diag.Diagnostic) bool {
	return c.compiled != nil && slices.ContainsFunc(c.compiled.PassedOver, func(mistake *diag.Diagnostic) bool {
		return mistake.Message == d.Message && mistake.Pos.Line == d.Pos.Line
	})
}

func covers(doubt jinja.Doubt, pos diag.Pos) bool {
	return pathOf(doubt.Pos) == pathOf(pos) && doubt.Pos.Line <= pos.Line && pos.Line <= doubt.LastLine
}

// inBodyOf reports whether a doubt starts after pos and before the next id, so that a guess may have left out what pos lacks.
func inBodyOf(pos diag.Pos, doubt jinja.Doubt) bool {
	lines := strings.Split(doubt.Pos.File.Text, "\n")
	return pos.Line < doubt.Pos.Line && doubt.Pos.Line <= len(lines) &&
		!slices.ContainsFunc(lines[pos.Line:doubt.Pos.Line-1], func(line string) bool { return isYAML(line) && indentOf(line) == 0 })
}

// guessed reports whether a state is there only by a guess.
func (c *check) guessed(state *offline.State) bool {
	return slices.ContainsFunc(c.compiled.Doubts, func(doubt jinja.Doubt) bool { return doubt.Kind == jinja.Guessed && covers(doubt, state.Pos()) })
}

func (c *check) unchecked(pos diag.Pos, source string) {
	d := diag.Warningf(pos, "this depends on %s, which needs a live host", source).WithHelp("give its answer under stand_ins in an inventory")
	if pos.Line == 0 { // The doubt that led to it has the line.
		return
	}
	switch source {
	case offline.FromBrokenPillar, jinja.AfterMistake:
		return
	case offline.FromHost:
		d = diag.Warningf(pos, "this depends on a download, the clock or a file of the host")
	case render.NeedsPython:
		d = diag.Warningf(pos, "this is Python, which is not run without --allow-plugins")
	case offline.FromGrain:
		d = diag.Warningf(pos, "this depends on a grain that the built-in platforms do not have").WithHelp("give the grain in an inventory")
	case offline.FromName:
		d = diag.Warningf(pos, "this depends on the host's name").WithHelp("give real hosts in an inventory")
	case offline.FromPillar:
		d = diag.Warningf(pos, "this depends on pillar that a real host may have").WithHelp("give --pillar, or real hosts in an inventory")
	default:
		if c.site.FunctionOwner(source) == offline.Tree {
			d.Message = "this depends on " + source + ", which the tree defines and which is not run without --allow-plugins"
		}
	}
	c.found = append(c.found, found{"", noted{Unchecked, RuleStandIn, d}})
}

func (c *check) reportDoubts() {
	for _, doubt := range c.run.Doubts {
		if doubt.Kind != jinja.Called {
			c.unchecked(doubt.Pos, doubt.Source)
		} else if line, _ := doubt.Pos.Excerpt(); strings.Contains(line, doubt.Source) && c.site.FunctionOwner(doubt.Source) == offline.SaltOnly {
			c.note("", Warning, RuleUnsupported, diag.Warningf(doubt.Pos, "%s is a function of Salt's that Natron does not implement", doubt.Source))
		}
	}
}

// excuse deals with a reference to a state that is missing, if the run is not whole and the state may be in the rest.
func (c *check) excuse(ctx context.Context, r compile.Reference, problem *diag.Diagnostic) bool {
	for _, state := range c.compiled.States {
		if state.Owner == offline.Nobody && (state.ID == r.Pattern || state.Name == r.Pattern) {
			return true // Its type is misspelt.
		}
		for _, key := range []string{state.ID, state.Name} {
			if pattern := strings.ReplaceAll(key, value.StandIn(jinja.AfterMistake), "*"); pattern != key && (r.Module == "" || r.Module == state.Module) && glob.Match(pattern, r.Pattern) {
				return true
			}
		}
	}
	elsewhere := func() (string, bool) {
		for _, f := range c.stateFiles() {
			if !slices.Contains(c.reached, f.path) && (r.Module == "sls" && glob.Match(r.Pattern, f.sls) || mayDeclare(f.Text(ctx), r)) {
				return f.sls, true
			}
		}
		return "", false
	}
	isSlip := strings.HasPrefix(problem.Help, "did you mean") || strings.HasPrefix(problem.Help, "that is a ")
	mayBeIn := func(text string, includes bool) bool {
		if mayDeclare(text, r) {
			return true
		}
		_, found := elsewhere()
		return includes && found && !isSlip
	}
	for _, doubt := range c.compiled.Doubts {
		lines := strings.SplitAfter(doubt.Pos.File.Text, "\n")
		text := strings.Join(lines[min(doubt.Pos.Line-1, len(lines)):min(doubt.LastLine, len(lines))], "")
		// A line that failed would hardly have given whole states, unless it calls a macro.
		spliced := doubt.Kind == jinja.Spliced && (doubt.Source != jinja.AfterMistake || strings.Contains(text, "("))
		if spliced && !isSlip || doubt.Kind != jinja.Called && mayBeIn(text, doubt.Kind == jinja.Guessed && strings.Contains(doubt.Pos.File.Text, "include:")) {
			c.unchecked(problem.Pos, doubt.Source)
			return true
		}
	}
	for _, file := range c.failed {
		t, _ := c.site.States.Tree(ctx, file.Saltenv) // The file was read from it.
		text := offline.File{Tree: t, Name: file.Name}.Text(ctx)
		if mayBeIn(text, strings.Contains(text, "includ")) || !isSlip && mentions(text, " import ") && strings.Contains(text, "\n{{") {
			return true
		}
	}
	for _, absent := range c.absent {
		name := strings.Split(absent.Message, "'")[1]
		related := pathOf(absent.Pos) == pathOf(problem.Pos) || mentions(r.Pattern, strings.Split(name, ".")...)
		if _, found := elsewhere(); found && (related || absent.Help != "") || absent.Help == "" && related && !isSlip {
			return true
		}
	}
	if sls, found := elsewhere(); found && c.alone && !isSlip {
		c.note("", Unchecked, RuleRequisite, diag.Warningf(problem.Pos, "%s is there only if %s is in the same run", r, sls))
		return true
	}
	return false
}

var naming = sync.OnceValues(func() (line, expression *regexp.Regexp) {
	return regexp.MustCompile(`(?m)^(?:[ \t]*- (?:name: +)?([^:\n]+?):?|[ \t]*([^-#\s].*):|([^-#\s].*?): .*)[ \t\r]*$`), regexp.MustCompile(`\{\{.*?\}\}`)
})

// mayDeclare reports whether SLS source has a line that could give a state the id or name that r means.
func mayDeclare(text string, r compile.Reference) bool {
	if r.Module == "sls" {
		return false
	}
	line, expression := naming()
	for _, found := range line.FindAllStringSubmatch(text, -1) {
		written := strings.Trim(found[1]+found[2]+found[3], `"' `)
		pattern := expression.ReplaceAllString(written, "*")
		if written == r.Pattern || glob.Match(r.Pattern, written) || pattern != written && glob.Match(pattern, r.Pattern) && (pattern != "*" || strings.Contains(text, r.Module)) {
			return true
		}
	}
	return false
}
