package call

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
)

// runnerNames is for programs that do not link the master. A test there keeps it true.
const runnerNames = `
cluster.remove cluster.status event.send fileserver.envs fileserver.update git_pillar.update
jobs.active jobs.cancel jobs.exit_success jobs.list_job jobs.list_jobs jobs.lookup_jid jobs.retry jobs.watch
key.accept key.approve key.changes key.delete key.reject key.revoke_token key.rotate_ca key.show key.token key.tokens
manage.down manage.fleet manage.inventory manage.status manage.up manage.versions
mine.get operator.add operator.list operator.remove
state.event state.orch state.orch_show_sls state.orchestrate state.orchestrate_show_sls state.sls sys.doc`

// RunnerNames lists the functions that run on the master, in order.
func RunnerNames() []string { return strings.Fields(runnerNames) }

// Advise says what was probably meant by a function or module that the table lacks, or gives "".
func (t Table) Advise(name string) string {
	runners, module := RunnerNames(), ModuleOf(name)
	if slices.Contains(runners, name) {
		return fmt.Sprintf("it is a runner: on the master, use 'natron run %s', or saltutil.runner in an orchestration", name)
	}
	if hasModule(slices.Values(runners), module) && !hasModule(maps.Keys(t), module) {
		return fmt.Sprintf("%s is a module of runners: on the master, 'natron run -d %[1]s' lists them", module)
	}
	return diag.DidYouMean(name, maps.Keys(t))
}

// Advise is Table.Advise that also knows, among runners, of the functions of minions.
func (s *Scope) Advise(name string) string {
	module := ModuleOf(name)
	if _, ok := s.OnMinions[name]; ok {
		return fmt.Sprintf("it is a function of minions, not a runner: use \"natron '*' %s\", or 'natron call %[1]s' on one host", name)
	}
	if hasModule(maps.Keys(s.OnMinions), module) && !hasModule(maps.Keys(s.Functions), module) {
		return fmt.Sprintf("%s is a module of minions, not of runners: 'natron call -d %[1]s' lists its functions", module)
	}
	return s.Functions.Advise(name)
}

func notAvailable(name, help string) error {
	return diag.Errorf(diag.Pos{}, "'%s' is not available", name).WithHelp(help)
}

func hasModule(names iter.Seq[string], module string) bool {
	for name := range names {
		if ModuleOf(name) == module {
			return true
		}
	}
	return false
}

// WhyNoPillar is the advice for a missing pillar key if the host was given no pillar at all, and otherwise "".
func (s *Scope) WhyNoPillar(ctx context.Context) string {
	const empty = "this host's pillar is empty: "
	switch {
	case s.ForPillar:
		return "pillar is empty while it is being compiled: import the other file, with import_yaml"
	case !s.noPillar.Load():
		return ""
	}
	top := tree.TopName(cmp.Or(s.Config.StateTop, "top.sls"))
	if s.Config.FileClient != "local" || s.Offline != nil || s.Fleet != nil { // The pillar roots are not at hand.
		return empty + "the pillar roots have no top file, or no entry in it gives this host any data"
	}
	trees, folders := tree.Local(s.Config.PillarRoots), []string{}
	for _, root := range s.Config.PillarRoots {
		folders = append(folders, root.Folders...)
		if t, err := trees.Tree(ctx, root.Environment); err == nil {
			if _, err := t.Stat(ctx, top); err == nil {
				return empty + "no entry in " + t.Path(top) + " gives this host any data"
			}
		}
	}
	return empty + "there is no " + top + " in " + cmp.Or(strings.Join(folders, " or "), "the pillar roots") + " to say which pillar files it gets"
}
