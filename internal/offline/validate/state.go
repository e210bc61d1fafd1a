package validate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// writing is a state that gives a file all its content.
type writing struct {
	state   *offline.State
	content string
}

func (c *check) state(ctx context.Context, state *offline.State, written map[string]writing) {
	if c.guessed(state) {
		return
	}
	add := func(rule Rule, problem *diag.Diagnostic) {
		u := c.unitOf(state.Declaration.File, problem)
		problem = atType(state, problem)
		if _, unresolved := errors.AsType[compile.Unresolved](problem); unresolved {
			c.requisite(ctx, u, problem)
		} else if !c.isUnsure(state, problem) {
			c.add(u, rule, problem)
		}
	}
	problems, meant := c.argumentProblems(ctx, state)
	for _, problem := range slices.Concat(problems, c.typeProblems(state), c.functionProblems(state)) {
		if !followsFrom(problem, meant) {
			add(RuleState, problem)
		}
	}
	for _, problem := range slices.Concat(state.FileProblems, c.sourceProblems(ctx, state)) {
		if !followsFrom(problem, meant) {
			add(RuleFile, problem)
		}
	}
	for _, e := range state.Unsure {
		if source, ok := value.StandInWithin(e.Value); ok {
			c.unchecked(e.Origin.Pos(), source)
		} else {
			c.note("", Unchecked, RuleStandIn, diag.Warningf(e.Origin.Pos(), "a slot is filled only as the state runs"))
		}
	}
	if state.Bound.State == nil {
		return
	}
	c.argumentTraps(state)
	for _, file := range state.Files {
		if problem := conflict(state, file, written); problem != nil {
			add(RuleConflict, problem)
		}
		if problem := c.readableSecret(state, file); problem != nil {
			add(RuleSecret, problem)
		}
	}
}

// typePos finds the type of a state with no arguments, which YAML places at its id even if it is on a later line.
func typePos(state *offline.State) diag.Pos {
	const within = 4
	at := state.Pos()
	for line := at.Line; state.Declaration.TypeOrigin == state.Declaration.Origin && line < at.Line+within; line++ {
		text, _ := diag.Pos{File: at.File, Line: line}.Excerpt()
		if before, _, found := strings.Cut(text, " "+state.TypeName()); found {
			return diag.Pos{File: at.File, Line: line, Column: utf8.RuneCountInString(before) + 2, Length: len(state.TypeName())}
		}
	}
	return at
}

func atType(state *offline.State, problem *diag.Diagnostic) *diag.Diagnostic {
	if problem.Pos != state.Pos() || !mentions(problem.Message, "state type", "missing argument") {
		return problem
	}
	placed := *problem
	placed.Pos = typePos(state)
	// In the form with the function as a list item, a module that the suggestion changes is on a line above.
	for line := placed.Pos.Line - 1; problem.Help != "" && !strings.Contains(problem.Help, `"`+state.Module+".") && line > state.Declaration.Origin.Pos().Line; line-- {
		if text, _ := (diag.Pos{File: placed.Pos.File, Line: line}).Excerpt(); strings.TrimSpace(text) == state.Module+":" {
			placed.Pos.Line, placed.Pos.Column, placed.Pos.Length = line, indentOf(text)+1, len(state.Module)
		}
	}
	return &placed
}

// isUnsure is true of a problem with the value of an argument that only a run would tell.
func (c *check) isUnsure(state *offline.State, problem *diag.Diagnostic) bool {
	if key, ok := strings.CutPrefix(problem.Message, "Pillar "); ok && strings.HasSuffix(key, " does not exist") {
		if source, unknown := c.run.PillarStandIn(strings.TrimSuffix(key, " does not exist")); unknown {
			c.unchecked(problem.Pos, source)
			return true
		}
	}
	return !mentions(problem.Message, "has no argument") && slices.ContainsFunc(state.Unsure, func(e value.Entry) bool {
		at := e.Origin.Pos()
		return at.Line == problem.Pos.Line && pathOf(at) == pathOf(problem.Pos)
	})
}

// kernelsOf gives the systems that have a module of Salt's, or nil if it is not tied to any.
func kernelsOf(module string) []string {
	switch module {
	case "reg", "chocolatey", "lgpo", "lgpo_reg", "dism", "powercfg", "wua", "wusa":
		return []string{"Windows"}
	case "selinux", "iptables", "ipset", "nftables", "firewalld", "lvm", "debconf", "alternatives":
		return []string{"Linux"}
	case "sysrc":
		return []string{"FreeBSD"}
	}
	if strings.HasPrefix(module, "win_") {
		return []string{"Windows"}
	}
	return nil
}

// isComputed is true of an argument whose line has a Jinja expression.
func isComputed(state *offline.State, name string) bool {
	return slices.ContainsFunc(state.Declaration.Args, func(e value.Entry) bool {
		line, _ := e.Origin.Pos().Excerpt()
		return e.Key == name && strings.Contains(line, "{{")
	})
}

// functionProblems finds a misspelt function that a state is to call. Any other may come from a module that is not here.
func (c *check) functionProblems(state *offline.State) (problems diag.List) {
	if state.Module != "module" {
		return nil
	}
	called := slices.DeleteFunc(slices.Clone(state.Args.Entries()), func(e value.Entry) bool { return !strings.Contains(value.Str(e.Key), ".") })
	if len(called) == 0 {
		called = []value.Entry{{Key: state.Name, Origin: state.NameEntry.Origin}}
	}
	for _, e := range called {
		if name := value.Str(e.Key); c.site.FunctionOwner(name) == offline.Nobody {
			if help := diag.DidYouMean(name, maps.Keys(c.run.Scope.Functions)); help != "" {
				problems = append(problems, diag.Errorf(e.Origin.Pos(), "there is no function %q", name).WithHelp(help))
			}
		}
	}
	return problems
}

func (c *check) typeProblems(state *offline.State) diag.List {
	kernels := kernelsOf(state.Module)
	switch kernel := c.host.Grains.Text("kernel"); {
	case state.Owner == offline.Tree && c.run.Scope.Plugins == nil:
		c.note("", Unchecked, RuleStandIn, diag.Warningf(typePos(state), "%s is the tree's own state type, which is not run without --allow-plugins", state.TypeName()))
	case state.Owner == offline.SaltOnly && kernels != nil && !slices.Contains(kernels, kernel):
		return diag.List{diag.Errorf(state.Pos(), "state type %q is for %s, not %s", state.TypeName(), strings.Join(kernels, " and "), kernel)}
	case state.Owner == offline.SaltOnly:
		return diag.List{diag.Warningf(state.Pos(), "%s is a state type of Salt's that Natron does not implement, so its arguments are not checked", state.TypeName())}
	case state.Bound.State != nil && slices.Contains([]string{"file.managed", "file.directory", "file.recurse", "file.absent", "file.symlink", "file.serialize"}, state.TypeName()):
		if name := state.Name; !strings.ContainsAny(name[:min(len(name), 1)], `/\~%`) && !strings.HasPrefix(name[min(len(name), 1):], ":") {
			if len(c.site.Pillar.Names()) == 0 && isComputed(state, "name") {
				c.unchecked(state.NameEntry.Origin.Pos(), offline.FromPillar)
				return nil
			}
			return diag.List{diag.Errorf(state.NameEntry.Origin.Pos(), "the name %q is not an absolute path", name).WithHelp("give the path as the id, or as name")}
		}
	}
	return nil
}

// argumentProblems takes an unknown argument for an error if it is plainly a slip for one that the state lacks.
// It also gives the names that were meant.
func (c *check) argumentProblems(ctx context.Context, state *offline.State) (problems diag.List, meant []string) {
	for _, problem := range slices.Concat(state.Bound.Problems, c.strayVariables(ctx, state)) {
		suggestion, isSlip := strings.CutPrefix(problem.Help, "did you mean ")
		if name := strings.Trim(suggestion, `"?`); isSlip && strings.Contains(problem.Message, "has no argument") && !state.Args.Has(name) {
			grave := *problem
			grave.Severity, grave.Message = diag.Error, strings.TrimSuffix(problem.Message, ", so it is ignored")
			problem, meant = &grave, append(meant, name)
		}
		problems = append(problems, problem)
	}
	return problems, meant
}

// followsFrom is true of a problem that comes of lacking an argument which is only misspelt.
func followsFrom(problem *diag.Diagnostic, meant []string) bool {
	return slices.ContainsFunc(meant, func(name string) bool {
		return problem.Message == `missing argument "`+name+`"` || name == "name" && mentions(problem.Message, "not an absolute path") ||
			(name == "context" || name == "defaults") && mentions(problem.Message, "is undefined")
	})
}

// strayVariables finds slips among the arguments that a state passes to its template, which does not use them.
func (c *check) strayVariables(ctx context.Context, state *offline.State) (problems diag.List) {
	name, saltenv, inTree := tree.ParseURL(state.Args.Text("source"))
	if !inTree || state.Owner != offline.Natron || state.Bound.State == nil || state.Args.At("template") == nil {
		return nil
	}
	own := args.Describe(c.site.Types[state.TypeName()].Struct)
	common := args.Describe(reflect.TypeFor[states.Common]())
	for _, e := range state.Args.Entries() {
		key := value.Str(e.Key)
		if own.Extra == nil || own.Knows(key) || common.Knows(key) {
			continue
		}
		help := diag.DidYouMean(key, slices.Values(slices.Concat(slices.Collect(own.Names()), slices.Collect(common.Names()), states.RequisiteNames())))
		if t, err := c.run.Scope.WithSaltenv(state.Saltenv).Tree(ctx, saltenv); err == nil && help != "" {
			if text := (offline.File{Tree: t, Name: name}).Text(ctx); text != "" && !mentions(text, key, "include", "import") {
				problems = append(problems, diag.Warningf(e.Origin.Pos(), "%s has no argument %q, and the template does not use it", state.TypeName(), key).WithHelp(help))
			}
		}
	}
	return problems
}

// sourceProblems looks for the salt:// files of the states that had no preview, for their type or for a bad argument.
func (c *check) sourceProblems(ctx context.Context, state *offline.State) (problems diag.List) {
	if _, previewed := state.Bound.State.(states.Previewer); previewed || state.Bound.State == nil && (state.Owner == offline.Tree || state.Args.Has("saltenv")) {
		return nil
	}
	for _, key := range []string{"source", "source_hash", "sources", "key_url", "requirements"} {
		var missing diag.List
		given, total := value.NewList(state.Args.At(key)), 0
		value.Walk(value.Copy(given), func(_, v value.Value, _ *value.Origin) value.Value {
			text, _ := v.(string)
			total++
			if name, saltenv, inTree := tree.ParseURL(text); inTree {
				t, err := c.run.Scope.WithSaltenv(state.Environment()).Tree(ctx, saltenv)
				if err == nil {
					_, err = t.Stat(ctx, name)
				}
				if err != nil {
					missing = append(missing, diag.Errorf(state.Argument(key), "Source file %s not found in saltenv '%s'", text, state.Environment()))
				}
			}
			return v
		})
		if key != "source" || len(missing) == total { // Of several, source takes the first that exists.
			problems = append(problems, missing...)
		}
	}
	return problems
}

func conflict(state *offline.State, file states.Written, written map[string]writing) *diag.Diagnostic {
	_, unsure := value.StandsIn(file.Path + file.Content)
	if file.Partial || unsure || isConditional(state) {
		return nil
	}
	name := path.Clean(file.Path)
	first, taken := written[name]
	switch {
	case !taken || first.state.Function == "recurse" && state.Function != "recurse": // A file that overrides one of a folder's is a known idiom.
		written[name] = writing{state, file.Content}
	case first.content != file.Content:
		return diag.Errorf(state.Declaration.Origin.Pos(), "the states %q and %q give %s different contents", first.state.ID, state.ID, name).
			WithNote("the first is at " + first.state.Declaration.Origin.Pos().String()).WithHelp("each run would change the file twice; keep one of them")
	}
	return nil
}

// isConditional is true of a state that may well leave its file alone.
func isConditional(state *offline.State) bool {
	common := state.Bound.Common
	return len(common.Onlyif)+len(common.Unless)+len(common.Creates) > 0 || state.Args.At("replace") == false || state.Args.At("create") == false ||
		slices.ContainsFunc(state.Requisites, func(r compile.Requisite) bool {
			return r.Kind == states.Prereq || strings.HasPrefix(r.Kind.String(), "on")
		})
}

func (c *check) readableSecret(state *offline.State, file states.Written) *diag.Diagnostic {
	const byOthers fs.FileMode = 0o004
	brokenPillar := c.run.PillarProblems.Err() != nil // Its stand-ins pass for secrets.
	if file.Partial || file.Mode != nil && *file.Mode&byOthers == 0 || c.host.Platform == "Windows" || brokenPillar ||
		file.Mode == nil && state.Bound.Umask != nil && *state.Bound.Umask.Umask()&byOthers != 0 || c.run.Scope.Secrets.In(file.Content) == secret.None {
		return nil //nolint:nilerr // A broken pillar has its own report.
	}
	return diag.Warningf(state.Argument("mode", "file_mode"), "%s holds a secret, and anyone can read it", file.Path).WithHelp("give it a mode such as '0640'")
}
