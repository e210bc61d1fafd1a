package render

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// variables returns what Salt gives to every template, but for the functions. Those that cost
// something are jinja.Lazy.
func (r *rendering) variables() *value.Map {
	const usual = 24
	s := r.scope
	vars := value.NewMap(usual + r.Vars.Len())
	vars.Set("grains", s.Grains)
	vars.Set("trusted", cmp.Or(s.Trusted, value.NewMap(0)))
	vars.Set("pillar", jinja.LazyFunc(func(ctx context.Context) (value.Value, error) { return s.Pillar(ctx) }))
	vars.Set("opts", r.lazyOpts())
	vars.Set("saltenv", r.Saltenv)
	if r.inPipeline {
		vars.Set("sls", r.SLS)
		vars.Set("proxy", value.NewMap(0))
	}
	vars.Update(r.Vars)
	sls, named := vars.At("sls").(string)
	switch {
	case r.inPipeline:
		name := r.Name
		if sls == "" {
			name = path.Base(name)
		}
		vars.Set("tplpath", r.path())
		vars.Update(templateVariables(name, folderOf(name)))
		setSLSPaths(vars, folderOf(name))
	case named: // A state passed sls on to its file's template.
		setSLSPaths(vars, strings.TrimRight(strings.ReplaceAll(sls, ".", "/"), "/"))
	}
	return vars
}

// path says where the file is, or else where Salt would have cached it.
func (r *rendering) path() string {
	if r.Tree != nil {
		if local := r.Tree.Path(r.Name); local != "" {
			return local
		}
	}
	return filepath.Join(r.scope.Config.CacheDir, "files", r.Saltenv, r.Name)
}

// folderOf is "" at the root of the tree.
func folderOf(name string) string {
	folder, _ := path.Split(name)
	return strings.TrimSuffix(folder, "/")
}

func templateVariables(name, folder string) *value.Map {
	return value.MapOf("tplfile", name, "tpldir", cmp.Or(folder, "."), "tpldot", strings.ReplaceAll(folder, "/", "."))
}

func setSLSPaths(vars *value.Map, folder string) {
	vars.Set("slspath", folder)
	vars.Set("slsdotpath", strings.ReplaceAll(folder, "/", "."))
	vars.Set("slscolonpath", strings.ReplaceAll(folder, "/", ":"))
	vars.Set("sls_path", strings.ReplaceAll(folder, "/", "_"))
}

// lazyOpts copies the settings on first use, as they outlive the job and a template can change them.
func (r *rendering) lazyOpts() jinja.LazyFunc {
	var opts *value.Map
	return func(ctx context.Context) (value.Value, error) {
		if opts != nil {
			return opts, nil
		}
		pillar, err := r.scope.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		opts = r.scope.Config.Opts.Copy()
		opts.Set("test", r.scope.Test)
		opts.Set("grains", r.scope.Grains)
		opts.Set("pillar", pillar)
		return opts, nil
	}
}
