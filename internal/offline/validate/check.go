package validate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/states/compile"
)

// check is the work on one host, and what it has found.
type check struct {
	*validator
	host *offline.Host
	run  *offline.Run
	// alone is set if no top file says which other files are in the run.
	alone bool

	compiled *offline.Compiled
	failed   []*compile.File    // Those that did not load whole.
	absent   []*diag.Diagnostic // Of the SLS names that have no file.
	walked   int

	found   []found
	units   []unit
	reached []string
	matched []int
}

type found struct {
	unit unit
	noted
}

func (v *validator) newCheck(ctx context.Context, h *offline.Host) *check {
	return &check{validator: v, host: h, run: v.site.Start(ctx, h)}
}

// finished adds the doubts, and lets go of all but the results.
func (c *check) finished() *check {
	c.reportDoubts()
	c.run.Close()
	c.run, c.compiled, c.failed = nil, nil, nil
	return c
}

func (c *check) begin(u unit) { c.units = append(c.units, u) }

// add notes a problem, at the level that it has once stand-ins are taken into account.
func (c *check) add(u unit, rule Rule, d *diag.Diagnostic) {
	switch source, depends := c.dependsOn(d); {
	case isUnsupported(d):
		c.note(u, Warning, RuleUnsupported, d)
	case depends:
		c.unchecked(d.Pos, source)
	case d.Severity == diag.Warning && !isMalformedTarget(d):
		c.note(u, Warning, rule, d)
	default:
		c.note(u, Error, rule, blame(c.blamePillar(d)))
	}
}

func (c *check) note(u unit, level Level, rule Rule, d *diag.Diagnostic) {
	masked := *d
	masked.Message, masked.Help = c.run.Scope.Secrets.Text(d.Message), c.run.Scope.Secrets.Text(d.Help)
	c.found = append(c.found, found{u, noted{level, rule, &masked}})
}

// isMalformedTarget leaves out an unknown nodegroup, which the master's settings may well have.
func isMalformedTarget(d *diag.Diagnostic) bool {
	return strings.HasSuffix(d.Message, "; it matches no host") && !strings.Contains(d.Message, "nodegroup")
}

// isUnsupported is true of what is right for Salt, but that Natron cannot run.
func isUnsupported(d *diag.Diagnostic) bool {
	return strings.Contains(d.Message, "Natron does not implement") ||
		slices.ContainsFunc(strings.Fields("pydsl pyobjects mako wempy cheetah genshi stateconf yamlex json5 hjson toml tomlmod msgpack dson nacl pass aws_kms"), func(name string) bool {
			return strings.Contains(d.Message, `renderer "`+name+`" is not available`) || strings.Contains(d.Message, `format "`+name+`" is not supported`)
		})
}

func (c *check) pillar(ctx context.Context) {
	for _, layer := range c.run.Layers {
		if t, err := c.site.Pillar.Tree(ctx, layer.Environment); err == nil && layer.File != "" {
			c.reach(t.Path(layer.File))
			c.begin(unit(t.Path(layer.File)))
			c.traps(nil, layer.Data, nil, false)
		}
	}
	for _, problem := range c.run.PillarProblems {
		path := pathOf(problem.Pos)
		c.reach(path)
		c.begin(unit(path))
		c.add(unit(path), RulePillar, problem)
	}
}

func (c *check) reach(path string) {
	if strings.HasSuffix(path, ".sls") {
		c.reached = append(c.reached, path)
	}
}

func (c *check) states(ctx context.Context, entries []top.Entry) {
	c.compiled = c.run.CompileAll(ctx, entries)
	high := c.compiled.High
	for _, entry := range entries {
		c.begin(entryUnit(entry.Pos, entry.SLS))
	}
	paths := make(map[*compile.File]string, len(high.Files))
	for _, file := range high.Files {
		if t, err := c.site.States.Tree(ctx, file.Saltenv); err == nil {
			paths[file] = t.Path(file.Name)
			c.reach(paths[file])
		}
	}
	for _, problem := range c.compiled.PassedOver {
		file, placed := c.fileOf(problem, paths)
		c.add(c.unitOf(file, problem), RuleSLS, placed)
	}
	for i, problem := range c.compiled.Program.Problems {
		file, placed := c.fileOf(problem, paths)
		if i >= len(high.Problems) {
			c.requisite(ctx, c.unitOf(file, problem), placed)
			continue
		}
		if c.add(c.unitOf(file, problem), RuleSLS, placed); strings.HasPrefix(problem.Message, "No matching sls") {
			c.absent = append(c.absent, problem)
		} else if file != nil {
			c.failed = append(c.failed, file)
		}
	}
	written := map[string]writing{}
	for i := range c.compiled.States {
		c.state(ctx, &c.compiled.States[i], written)
	}
}

// fileOf finds the SLS file that a problem arose in, which may lie in something that the file imports.
// It returns the problem with its file's path filled in.
func (c *check) fileOf(problem *diag.Diagnostic, paths map[*compile.File]string) (*compile.File, *diag.Diagnostic) {
	files, at := c.compiled.High.Files, problem.Pos.File
	for _, file := range files {
		if at != nil && at.Path == "" && at.Name == file.Name {
			placed := *problem
			placed.Pos.File = &diag.File{Name: at.Name, Path: paths[file], Text: at.Text}
			return file, &placed
		} else if at != nil && at.Path == paths[file] {
			return file, problem
		}
	}
	for _, file := range files {
		if slices.ContainsFunc(problem.Notes, func(note string) bool {
			return note == "included from "+file.Pos.String() || strings.HasPrefix(note, "imported from "+file.Name+":")
		}) {
			return file, problem
		}
	}
	return nil, problem
}

func entryUnit(pos diag.Pos, sls string) unit {
	if pos.File == nil {
		return unit(sls)
	}
	return unit(pos.String())
}

func (c *check) unitOf(file *compile.File, problem *diag.Diagnostic) unit {
	if file == nil {
		if u := entryUnit(problem.Pos, ""); slices.Contains(c.units, u) {
			return u
		}
		return c.units[len(c.units)-1]
	}
	for file.Parent != nil {
		file = file.Parent
	}
	return entryUnit(file.Pos, file.SLS)
}

// requisite reports a problem of linking, unless it may only follow from another.
func (c *check) requisite(ctx context.Context, u unit, problem *diag.Diagnostic) {
	if missing, ok := errors.AsType[compile.Unresolved](problem); !ok || !c.excuse(ctx, missing.Reference, problem) {
		c.add(u, RuleRequisite, problem)
	}
}
