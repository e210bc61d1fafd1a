package config

import (
	"cmp"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// settings is what the user wrote, on its way to a Master or a Minion.
type settings struct {
	role     Role
	file     string
	files    []string // Those that file includes.
	given    *value.Map
	warnings diag.List
}

// confined makes settings that name nothing outside rootDir.
func confined(r Role, rootDir string) *settings {
	return &settings{role: r, file: filepath.Join(rootDir, thisLayout().config, string(r)), given: value.MapOf(
		"root_dir", rootDir,
		"file_roots", value.MapOf("base", filepath.Join(rootDir, "srv", "salt")),
		"pillar_roots", value.MapOf("base", filepath.Join(rootDir, "srv", "pillar")),
	)}
}

// must is for settings that no user wrote, where an error is a fault in this package.
func must[T Master | Minion](loaded *T, err error) *T {
	if err != nil {
		panic(err)
	}
	return loaded
}

// bind checks the keys and fills target, of which common is a part. It reports every problem.
func (s *settings) bind(target any, common *Common) error {
	opts := saltDefaults(s.role)
	if err := s.resolvePaths(opts); err != nil {
		return err
	}
	taken, problems := s.role.check(s.given)
	_, mistyped := args.BindKnown(target, nil, taken)
	for _, d := range mistyped {
		d.Message = strings.Replace(d.Message, "argument", "setting", 1)
	}
	if err := append(problems, mistyped...).Err(); err != nil {
		return err
	}
	opts.Set("__role", string(s.role))
	opts.Set("__cli", "salt-"+string(s.role))
	opts.Set("conf_file", s.file)
	opts.Set("config_dir", filepath.Dir(s.file))
	opts.Set("extension_modules", filepath.Join(common.CacheDir, "extmods"))
	if account, err := user.Current(); err == nil {
		opts.Set("user", account.Username)
	}
	opts.Update(s.given)
	for _, p := range s.role.Settings().Params {
		if p.Secret {
			opts.Delete(p.Name)
		}
	}
	opts.Set("file_roots", common.FileRoots.asValue())
	opts.Set("pillar_roots", common.PillarRoots.asValue())
	if common.Saltenv != "" {
		opts.Set("saltenv", common.Saltenv)
	}
	common.Dir, common.Opts, common.Warnings = filepath.Dir(s.file), opts, s.warnings
	common.Files = append([]string{s.file}, s.files...)
	return nil
}

// resolvePaths gives every path its default, and puts root_dir before those that Salt does.
func (s *settings) resolvePaths(defaults *value.Map) error {
	usual := thisLayout()
	root, err := filepath.Abs(cmp.Or(s.given.Text("root_dir"), usual.root))
	if err != nil {
		return err
	}
	defaults.Set("root_dir", root)
	usual.placeData(defaults, s.role, root)
	defaults.Set("file_roots", value.MapOf("base", filepath.Join(usual.served, "salt")))
	defaults.Set("pillar_roots", value.MapOf("base", filepath.Join(usual.served, "pillar")))
	rooted := []string{"cachedir", "pki_dir", "sock_dir", "pidfile", "log_file", "autosign_file", "autoreject_file", "autosign_grains_dir"}
	for _, key := range append(rooted, "root_dir", "file_roots", "pillar_roots") {
		if given := s.given.At(key); (given == nil || given == "") && defaults.Has(key) {
			s.given.Set(key, defaults.At(key))
		}
	}
	if e := s.given.Entry("root_dir"); s.given.Text("root_dir") != "" {
		e.Value = root
	}
	for _, key := range rooted {
		path := s.given.Text(key)
		if strings.Contains(path, "://") {
			return diag.Errorf(s.given.Entry(key).Origin.Pos(), "setting %q must be a path, not a URL", key)
		} else if path != "" {
			s.given.Entry(key).Value = underRoot(root, path)
		}
	}
	return nil
}
