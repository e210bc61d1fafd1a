package offline

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

// Run is one host's job. It is not for concurrent use.
type Run struct {
	Host  *Host
	Scope *call.Scope // It runs no command, opens no connection and reads only the trees. Its Secrets mask output.
	// Pillar is never nil. If some files failed, it holds the others' data, and stand-ins for theirs.
	Pillar         *value.Map
	Layers         []pillar.Layer // The pillar's sources, weakest first.
	PillarProblems diag.List
	Doubts         []jinja.Doubt // Each use of a stand-in by a template so far.

	site           *Site
	plugins        *plugin.Job // Nil unless they may run.
	doubted        map[doubtKey]bool
	lenient        bool   // While CompileAll loads the files again.
	askedForPillar bool   // By a call such as pillar.get.
	unknownPillar  string // The source of the stand-in for any key that the pillar lacks, if there is one.
}

// Start compiles a host's pillar.
func (s *Site) Start(ctx context.Context, h *Host) *Run {
	r := &Run{Host: h, site: s, doubted: map[doubtKey]bool{}, plugins: s.openPlugins(ctx)}
	request := r.PillarRequest()
	request.Visit = func(layer pillar.Layer) { r.Layers = append(r.Layers, layer) }
	request.Warn = func(d *diag.Diagnostic) { r.PillarProblems = append(r.PillarProblems, d) }
	compiled, err := pillar.Compile(ctx, r.PillarScope(), request)
	r.PillarProblems.Add(diag.Pos{}, err)
	setup := r.setup(s.States)
	setup.Pillars = func(context.Context, string) (*value.Map, error) { return r.Pillar.Copy(), nil }
	r.Scope = call.NewScope(setup).Nested()
	if r.Pillar = compiled; err != nil {
		r.salvage(ctx, diag.From(err))
	} else if len(s.Pillar.Names()) == 0 && h.Pillar.Len() == 0 || s.master.ExternalNodes != "" && !s.HasInventory() {
		r.unknownPillar = FromPillar
	}
	if h.Vague {
		r.standInForUnread(ctx, FromPillar)
	}
	r.Scope.Adopt(ctx, r.Pillar.Copy())
	return r
}

func (r *Run) setup(trees tree.Environments) call.Setup {
	setup := call.Setup{
		Config: r.site.settingsFor(r.Host), Grains: r.Host.Grains.Copy(), Trusted: r.Host.Trusted.Copy(), Trees: trees,
		Pillars:   func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil },
		Functions: r.site.functions, Templates: &r.site.templates, Runner: noCommands{}, Log: slog.New(slog.DiscardHandler), Offline: guide{r},
	}
	if r.plugins != nil {
		setup.Plugins = r.plugins
	}
	return setup
}

// PillarScope returns a scope like that in which the master renders the host's pillar.
func (r *Run) PillarScope() *call.Scope {
	setup := r.setup(r.site.Pillar)
	own := setup.Config
	setup.Config, setup.ForPillar = r.site.master.ForHost(r.Host.ID), true
	setup.Config.Saltenv, setup.Config.Pillarenv = own.Saltenv, own.Pillarenv
	return call.NewScope(setup).Nested()
}

// PillarRequest is what Start compiles, in a PillarScope.
func (r *Run) PillarRequest() pillar.Request {
	request := pillar.Request{Trees: r.site.Pillar, PinID: true, Classifier: r.Host.Pillar}
	if r.Host.Target == "" { // The cache does not know which missing keys get stand-ins.
		request.Cache = &r.site.rendered
	}
	return request
}

// RenderPillar renders one pillar file, as if the top file named it.
func (r *Run) RenderPillar(ctx context.Context, f File, sls string) (value.Value, error) {
	return render.SLS(ctx, r.PillarScope().WithSaltenv(f.Environment), render.File{Tree: f.Tree, Saltenv: f.Environment, Name: f.Name, SLS: sls})
}

// salvage makes a pillar that the states can be checked with, so that one mistake is not reported at every use.
func (r *Run) salvage(ctx context.Context, problems diag.List) {
	r.Pillar = value.NewMap(0)
	for _, layer := range r.Layers {
		if merged, err := pillar.Override(r.Scope.Config, r.Pillar, layer.Data); err == nil {
			r.Pillar = merged
		}
	}
	for _, problem := range problems {
		if name, ok := strings.CutPrefix(problem.Message, `there is no pillar SLS "`); ok {
			name, _, _ = strings.Cut(name, `"`)
			r.standInForAbsent(name, problem.Help)
			continue
		}
		var keys []string
		if problem.Pos.File != nil {
			keys = r.site.pillarKeys()[problem.Pos.File.Path]
		}
		if r.standInFor(keys, FromBrokenPillar); keys == nil || slices.Contains(keys, anyKey) {
			r.standInForUnread(ctx, FromBrokenPillar)
			if keys != nil || problem.Help == "" { // A file that is only misnamed is among the unread.
				r.unknownPillar = FromBrokenPillar
			}
		}
	}
}

// standInForAbsent covers the data of a pillar file that does not exist: that of the file which help suggests, or else
// the keys that its name tells. A file of secrets, which is often kept out of a repository, may hold any key.
func (r *Run) standInForAbsent(sls, help string) {
	if quoted := strings.Split(help, `"`); len(quoted) == 3 {
		stem := string(filepath.Separator) + filepath.Join(strings.Split(quoted[1], ".")...)
		for path, keys := range r.site.pillarKeys() {
			if strings.HasSuffix(path, stem+".sls") || strings.HasSuffix(path, filepath.Join(stem, "init.sls")) {
				if r.standInFor(keys, FromBrokenPillar); slices.Contains(keys, anyKey) {
					r.unknownPillar = FromBrokenPillar
				}
			}
		}
		return
	}
	r.standInFor(strings.Split(sls, "."), FromBrokenPillar)
	if slices.ContainsFunc([]string{"secret", "private", "credential", "password", "vault", "local", MadeUp}, func(word string) bool { return strings.Contains(sls, word) }) {
		r.unknownPillar = FromBrokenPillar
	}
}

// standInForUnread puts stand-ins under the keys of the pillar files that the host did not get.
func (r *Run) standInForUnread(ctx context.Context, source string) {
	read := map[string]bool{}
	for _, layer := range r.Layers {
		if t, err := r.site.Pillar.Tree(ctx, layer.Environment); err == nil {
			read[t.Path(layer.File)] = true
		}
	}
	var keys []string
	for path, own := range r.site.pillarKeys() {
		if !read[path] {
			keys = append(keys, own...)
		}
	}
	slices.Sort(keys)
	r.standInFor(keys, source)
}

func (r *Run) standInFor(keys []string, source string) {
	for _, key := range keys {
		if _, has := value.StandsIn(r.Pillar.At(key)); key != anyKey && !has && !r.Host.Pillar.Has(key) {
			r.Pillar.Set(key, value.StandIn(source))
		}
	}
}

// PillarStandIn gives the source of the stand-in that a path such as a:b leads through, if there is one.
func (r *Run) PillarStandIn(path string) (source string, ok bool) {
	var at value.Value = r.Pillar
	for step := range strings.SplitSeq(path, ":") {
		dict, _ := at.(*value.Map)
		if at = dict.At(step); at == nil && dict == r.Pillar {
			return r.unknownPillar, r.unknownPillar != ""
		}
		if source, ok := value.StandsIn(at); ok {
			return source, true
		}
	}
	return "", false
}

func (r *Run) topRequest() top.Request {
	return top.Request{Trees: r.site.States, Only: r.Scope.Config.Saltenv}
}

// Top returns what the state top files give the host, with their problems and warnings.
func (r *Run) Top(ctx context.Context) (entries []top.Entry, problems diag.List) {
	if len(r.site.States.Names()) == 0 {
		return nil, nil
	}
	request := r.topRequest()
	request.Warn = func(d *diag.Diagnostic) { problems = append(problems, d) }
	entries, err := top.Select(ctx, r.Scope, request)
	return entries, append(problems, diag.From(err)...)
}
