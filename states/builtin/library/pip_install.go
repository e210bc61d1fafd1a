package library

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// requirementFiles is what a state's requirements files hold, with those that they include.
type requirementFiles struct {
	texts    map[string]string // By path or salt:// URL.
	requests []string
	opaque   bool // They ask for something that only installing can judge.
}

func (c PipCommand) readRequirements(ctx context.Context, env states.Env) (requirementFiles, error) {
	all := requirementFiles{texts: map[string]string{}}
	for _, name := range args.CommaSeparated(c.Requirements) {
		if !strings.Contains(name, "://") && !filepath.IsAbs(name) {
			name = filepath.Join(cmp.Or(c.Cwd, "/"), name)
		}
		if err := all.read(ctx, env, name, false); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (r *requirementFiles) read(ctx context.Context, env states.Env, name string, constrains bool) (err error) {
	var data []byte
	if _, seen := r.texts[name]; seen {
		return nil
	} else if strings.HasPrefix(name, "salt://") {
		data, err = source.Read(ctx, env.Scope, name)
	} else if strings.Contains(name, "://") {
		r.opaque = true
		return nil
	} else {
		data, err = files.Read(env.Host, name)
	}
	if err == nil {
		r.texts[name], err = textfile.Clean(name, data)
	}
	if err != nil {
		return fmt.Errorf("pip requirements file '%s': %w", name, err)
	}
	for line := range strings.Lines(strings.ReplaceAll(r.texts[name], "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+line, " #")
		line = strings.TrimSpace(line)
		if included, isConstraint := inclusion(line); included != "" {
			if err := r.read(ctx, env, beside(name, included), constrains || isConstraint); err != nil {
				return err
			}
			r.opaque = r.opaque || isConstraint
		} else if strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable") {
			r.opaque = true
		} else if line != "" && line[0] != '-' && !constrains {
			request, _, _ := strings.Cut(line, " --") // Such as --hash.
			r.requests = append(r.requests, strings.TrimSpace(request))
		}
	}
	return nil
}

// inclusion returns the file that a line such as "-r base.txt" names.
func inclusion(line string) (name string, isConstraint bool) {
	for _, option := range []string{"--requirement", "-r", "--constraint", "-c"} {
		if rest, found := strings.CutPrefix(line, option); found {
			return strings.TrimLeft(rest, " \t="), strings.Contains(option, "-c")
		}
	}
	return "", false
}

// beside resolves a name that the file from includes.
func beside(from, name string) string {
	inTree, saltenv, isTree := tree.ParseURL(from)
	switch {
	case strings.Contains(name, "://") || filepath.IsAbs(name):
		return name
	case !isTree:
		return filepath.Join(filepath.Dir(from), name)
	case saltenv != "":
		name += "?saltenv=" + saltenv
	}
	return "salt://" + path.Join(path.Dir(inTree), name)
}

// installation is one pip install, for pip.installed and virtualenv.managed.
type installation struct {
	PipCommand
	PipOptions
	env                states.Env
	manager            libraries.Pip
	requests, editable []string
	more               argv.List

	files   requirementFiles
	missing []string // What is certainly not installed.
}

func (i *installation) all() []string { return slices.Concat(i.requests, i.files.requests) }

// narrow reports whether pip must run.
func (i *installation) narrow(ctx context.Context, h host.Reader) (needed bool, err error) {
	if i.files, err = i.readRequirements(ctx, i.env); err != nil {
		return false, err
	}
	if i.missing, err = unsatisfied(ctx, h, i.manager, i.all()); err != nil {
		return false, err
	}
	marked := func(request string) bool { return libraries.ParseRequirement(request).Marked }
	needed = len(i.missing)+len(i.editable) > 0 || i.files.opaque || len(i.all()) > 0 && (i.Upgrade || i.forces()) || slices.ContainsFunc(i.all(), marked)
	i.missing = slices.DeleteFunc(i.missing, marked)
	return needed, nil
}

// withArguments calls use with the arguments of pip install, while the files that they name exist.
func (i *installation) withArguments(ctx context.Context, use func(argv.List) error) error {
	arguments, err := i.arguments()
	if err != nil {
		return err
	}
	loan := source.Loan{Host: i.env.Host, User: i.User}
	defer loan.End()
	lent := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(i.files.texts)) {
		if inTree, _, isTree := tree.ParseURL(name); isTree {
			if lent[name], err = loan.Lend(ctx, "tree/"+inTree, []byte(i.files.texts[name])); err != nil {
				return err
			}
		}
	}
	for _, name := range args.CommaSeparated(i.Requirements) {
		arguments = arguments.Joined("--requirement", cmp.Or(lent[name], name))
	}
	arguments = arguments.With(i.more)
	if all := slices.Concat(i.editable, i.requests); slices.Equal(all, shown(all)) {
		return use(arguments.Joined("--editable", i.editable...).Add("--").Add(i.requests...))
	}
	// A URL holds a login, which must not be on the command line.
	file, err := loan.Lend(ctx, "requests.txt", []byte(strings.Join(argv.Of(i.requests...).Joined("--editable", i.editable...), "\n")))
	if err != nil {
		return err
	}
	return use(arguments.Joined("--requirement", file))
}

// addTo adds the step that runs pip. report words what it did, or would do.
func (i *installation) addTo(plan *states.Plan, report func(difference) states.Outcome) {
	step := plan.AddReporting(nil, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		done, err := observe(ctx, w, i.manager, func() error {
			return i.withArguments(ctx, func(arguments argv.List) error {
				return w.Do(ctx, i.manager.Spec(argv.Of("install").Joined("--log", i.Log).With(arguments)...))
			})
		})
		if err == nil && i.forces() && done.isEmpty() {
			done.added = i.reinstalled(ctx, w.Reader)
		}
		return report(done), err
	})
	direct := func(request string) bool { return libraries.ParseRequirement(request).IsDirect }
	if len(i.missing)+len(i.editable) > 0 || i.forces() || i.files.opaque || slices.ContainsFunc(i.all(), direct) {
		return
	}
	step.Predict = func(ctx context.Context, h host.Reader) (states.Outcome, error) {
		expected := states.Outcome{Changes: value.MapOf("packages", "pip cannot tell without installing")}
		return expected, i.withArguments(ctx, func(arguments argv.List) error {
			if coming, known := i.manager.WouldInstall(ctx, h, arguments...); known {
				expected.Changes.Clear()
				expected.Changes.Update(report(difference{added: coming.Without(nil)}).Changes)
			}
			return nil
		})
	}
}

// reinstalled lists the requested packages, which pip has just installed at the versions that they had.
func (i *installation) reinstalled(ctx context.Context, h host.Reader) (packages [][2]string) {
	for _, request := range shown(i.all()) {
		name, _ := i.manager.Find(ctx, h, request) // The list has just been read, and is cached.
		installed, _ := i.manager.List(ctx, h)
		packages = append(packages, [2]string{cmp.Or(name, request), cmp.Or(strings.Join(installed[name], ""), "???")})
	}
	return packages
}
