package render

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/filters"
	"github.com/natron-cm/natron/internal/value"
)

func (r *rendering) jinja(ctx context.Context, file *diag.File) (jinja.Output, error) {
	globals := r.variables()
	if !globals.Has("salt") {
		globals.Set("salt", functions{r.scope})
	}
	for name, f := range filters.Globals() {
		if !globals.Has(name) {
			globals.Set(name, f)
		}
	}
	env := jinja.Environment{
		Options: r.jinjaOptions(globals), AllowUndefined: r.scope.Config.AllowUndefined,
		Loader: &importer{rendering: r, folder: folderOf(r.Name)}, Globals: globals,
		Filters: saltFilters(), TakeUndefined: filters.TakeUndefined(), Tests: filters.Tests(),
		Tags: saltTags(), Cache: r.scope.Templates, Unmapped: !r.inPipeline, OnRandom: r.scope.Observe, Guide: r.scope.Offline,
		PrintBytes: r.printSecretBytes,
	}
	if r.shield != nil {
		env.Shield = r.shield
	}
	out, err := env.Render(filters.WithScope(ctx, r.scope), file, nil)
	r.adviseOnPillar(ctx, err)
	// Jinja drops a final newline and Salt adds one, even under keep_trailing_newline.
	if strings.HasSuffix(file.Text, "\n") {
		out.Text += "\n"
	}
	return out, err
}

// adviseOnPillar gives the cause of a missing key, if that is a pillar that nothing filled.
func (r *rendering) adviseOnPillar(ctx context.Context, err error) {
	for _, d := range diag.From(err) {
		if !strings.HasPrefix(d.Message, "pillar has no key ") {
			continue
		}
		// With data from pillar=, a key that is spelt like this one is the better guess.
		if seen, _ := r.scope.Pillar(ctx); d.Help == "" || seen.Len() == 0 {
			d.Help = cmp.Or(r.scope.WhyNoPillar(ctx), d.Help)
		}
	}
}

func (r *rendering) jinjaOptions(globals *value.Map) jinja.Options {
	settings := &r.scope.Config.Render
	options := jinja.Options(settings.JinjaEnv)
	if globals.Text("sls") != "" {
		options = jinja.Options(settings.JinjaSLSEnv)
	}
	options.TrimBlocks = options.TrimBlocks || settings.JinjaTrimBlocks
	options.LstripBlocks = options.LstripBlocks || settings.JinjaLstripBlocks
	return options
}

// importer is Jinja's loader for one rendering.
type importer struct {
	*rendering
	folder string // Of the file last named in full: where Salt starts a relative name.
}

// Load implements jinja.Loader. A name that starts with ./ or ../ is looked for from the importing
// file and, for trees that rely on it, from where Salt looks. Such a file's tpldir is that starting point.
func (im *importer) Load(ctx context.Context, name string, from *diag.File) (jinja.Source, error) {
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		file, err := im.read(ctx, name)
		if err != nil {
			return jinja.Source{}, err
		}
		im.folder = folderOf(name)
		return jinja.Source{File: file, Globals: templateVariables(name, im.folder)}, nil
	}
	start := folderOf(from.Name)
	file, err := im.read(ctx, path.Join(start, name))
	if errors.Is(err, fs.ErrNotExist) || err != nil && strings.HasPrefix(path.Join(start, name), "../") {
		if other, otherErr := im.read(ctx, path.Join(im.folder, name)); otherErr == nil {
			file, start, err = other, im.folder, nil
		}
	}
	return jinja.Source{File: file, Globals: templateVariables(name, start)}, err
}
