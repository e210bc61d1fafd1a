package validate

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
)

// slsFile is a file that an SLS name leads to.
type slsFile struct {
	offline.File
	sls, path string
}

// slsFiles leaves out top files, the files that others import or copy, and a formula's test data.
func slsFiles(ctx context.Context, trees tree.Environments) (found []slsFile) {
	files, _ := offline.Files(ctx, trees, ".") // The hosts' own runs report what cannot be read.
	quoted := regexp.MustCompile(`(?:(?:import\w*|from|include|extends)\b[^\n]*?["']|salt://)/?(?:\.\./|\./)*([\w./-]+\.sls)\b`)
	used, isFormula := map[string]bool{}, false
	for _, f := range files {
		isFormula = isFormula || f.Name == "FORMULA" || f.Name == "pillar.example" || strings.HasSuffix(f.Name, "kitchen.yml")
		if extension := path.Ext(f.Name); extension == ".sls" || extension == ".jinja" {
			for text := f.Text(ctx); strings.Contains(text, ".sls"); text = "" {
				for _, name := range quoted.FindAllStringSubmatch(text, -1) {
					used[name[1]] = true
				}
			}
		}
	}
	for _, f := range files {
		stem, isSLS := strings.CutSuffix(f.Name, ".sls")
		first, _, _ := strings.Cut(f.Name, "/")
		imported := false
		for rest, more := f.Name, isSLS; more && !imported; _, rest, more = strings.Cut(rest, "/") {
			imported = used[rest] && rest != "init.sls"
		}
		if isSLS && !imported && !strings.Contains(stem, ".") && path.Base(stem) != "top" && !strings.HasSuffix(stem, "_top") && !strings.HasPrefix(first, "_") && !strings.HasSuffix(first, "-formula") &&
			(!isFormula || !slices.Contains([]string{"test", "tests", "docs", "examples", "pillar", "pillars", "pillar.sls"}, first)) {
			found = append(found, slsFile{f, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."), f.Tree.Path(f.Name)})
		}
	}
	return found
}

type errand struct {
	host *offline.Host
	file slsFile
}

// unreached checks each file that no host got, on a host of each platform that may have any pillar.
func (v *validator) unreached(ctx context.Context, hosts []*offline.Host) error {
	if !v.site.HasInventory() {
		hosts = offline.Generic()
	}
	var examples []*offline.Host
	for _, h := range onePerPlatform(hosts) {
		example := *h
		example.Vague, example.Target = true, cmp.Or(h.Target, h.ID)
		examples = append(examples, &example)
	}
	pillarFiles := slsFiles(ctx, v.site.Pillar)
	if err := v.each(ctx, examples, pillarFiles, (*check).pillarFile); err != nil {
		return err
	}
	// A file is checked as part of one nearer the root that includes it, and not again alone.
	byDepth := map[int][]slsFile{}
	for _, f := range v.stateFiles() {
		isPillar := slices.Contains(strings.Split(path.Dir(f.Name), "/"), "pillar")
		if depth := strings.Count(f.sls, "."); f.Name != v.site.StateTop() && !isPillar {
			byDepth[depth] = append(byDepth[depth], f)
		}
	}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		if err := v.each(ctx, examples, byDepth[depth], (*check).stateFile); err != nil {
			return err
		}
	}
	return nil
}

func (v *validator) each(ctx context.Context, hosts []*offline.Host, files []slsFile, do func(*check, context.Context, slsFile)) error {
	var errands []errand
	for _, f := range files {
		for i := 0; i < len(hosts) && !v.reached[f.path]; i++ {
			errands = append(errands, errand{hosts[i], f})
		}
	}
	checks, err := inParallel(ctx, errands, func(e errand) *check {
		c := v.newCheck(ctx, e.host)
		c.alone, c.run.Doubts = true, nil
		c.reach(e.file.path)
		do(c, ctx, e.file)
		return c.finished()
	})
	for _, c := range checks {
		v.enter(c, true)
	}
	return err
}

func (c *check) pillarFile(ctx context.Context, f slsFile) {
	data, err := c.run.RenderPillar(ctx, f.File, f.sls)
	c.begin(unit(f.path))
	c.traps(nil, data, nil, false)
	var problems diag.List
	problems.Add(diag.Pos{File: &diag.File{Name: f.Name, Path: f.path}}, err)
	problems = append(problems, missingIncludes(ctx, f, data)...)
	for _, problem := range problems {
		c.add(unit(f.path), RulePillar, problem)
	}
}

// missingIncludes looks for the files that a pillar file includes by their full names.
func missingIncludes(ctx context.Context, f slsFile, data value.Value) (problems diag.List) {
	body, _ := data.(*value.Map)
	included, _ := body.At("include").(*value.List)
	for i := 0; included != nil && i < included.Len(); i++ {
		if name, _ := included.Items[i].(string); name != "" && name[0] != '.' && !strings.ContainsAny(name, "*?[") {
			if _, found, err := top.Find(ctx, f.Tree, name); err == nil && !found {
				problems = append(problems, diag.Errorf(included.Origin(i).Pos(), "No matching sls found for '%s' in env '%s'", name, f.Environment))
			}
		}
	}
	return problems
}

func (c *check) stateFile(ctx context.Context, f slsFile) {
	if text := f.Text(ctx); mentions(text, "  local.", "  runner.", "  wheel.", "  caller.") || strings.Contains(f.Name, "reactor") && mentions(text, "data[", "data.", "tag") {
		file := &diag.File{Name: f.Name, Path: f.path, Text: text}
		c.note("", Unchecked, RuleStandIn, diag.Warningf(file.Locate(1, 0), "this is a reactor's file, which depends on an event"))
		return
	}
	c.states(ctx, []top.Entry{{Environment: f.Environment, SLS: f.sls}})
}
