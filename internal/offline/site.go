// Package offline compiles trees with no master and no host: it finds a repository's layout, gives
// the hosts to compile for, and runs the code of a real run in a scope that can only read the trees.
// What would need a live host gives a stand-in (value.StandIn), and each use of one is recorded.
package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
)

// Options say where the trees and the hosts are. All are optional.
type Options struct {
	Dir       string   // The repository, whose layout is found unless a field below gives it. Links may lead anywhere within it.
	States    []string // Folders, each as DIR or ENV=DIR.
	Pillar    []string // Likewise, or single files, which every host then gets.
	ConfigDir string   // Holds a master or minion file.
	Inventory string   // A file of hosts.
	Saltenv   string   // The one environment that every host uses.
	// DistinctStandIns makes calls with different arguments give different stand-ins, so that two trees can be compared.
	DistinctStandIns bool
	// AllowPlugins runs the tree's own code, which can do anything. The Site must then be closed.
	AllowPlugins bool
	Settings     *config.Survey // If set, what ConfigDir holds.
}

// Site is a state tree, a pillar tree and their settings. It is safe for concurrent use.
type Site struct {
	States, Pillar tree.Environments
	Types          states.Table

	master    *config.Master
	minion    *config.Minion // Every host's settings, but for its name.
	saltenv   string
	distinct  bool
	inventory []*Host
	functions call.Table
	templates jinja.Cache
	rendered  pillar.Cache
	plugins   sitePlugins

	stateOwners, functionOwners func() owners
	pillarKeys                  func() map[string][]string
	grainSources                func() []string
}

// Open reads the settings and the inventory. The trees are read as they are used, each file once.
func Open(ctx context.Context, options Options) (*Site, error) {
	s := &Site{Types: builtin.Types(), functions: catalog.Functions(), saltenv: options.Saltenv, distinct: options.DistinctStandIns}
	if err := s.readSettings(options.ConfigDir, options.Settings); err != nil {
		return nil, err
	}
	found, err := layoutOf(options, &s.master.Common)
	if err != nil {
		return nil, err
	}
	s.States = snapshot.Lazy(tree.Confined(found.states, found.bounds))
	if s.Pillar = tree.Confined(found.pillar, found.bounds); len(found.pillarFiles) > 0 {
		if s.Pillar, err = withFiles(ctx, s.Pillar, found.pillarFiles); err != nil {
			return nil, err
		}
	}
	s.Pillar = snapshot.Lazy(s.Pillar)
	for _, settings := range []*config.Common{&s.master.Common, &s.minion.Common} {
		settings.SetRoots(found.states, found.pillar)
	}
	if names := s.States.Names(); s.saltenv != "" && len(names) > 0 && !slices.Contains(names, s.saltenv) {
		return nil, tree.UnknownEnvironment(s.saltenv, names)
	}
	if options.Inventory != "" {
		if s.inventory, err = readInventory(options.Inventory); err != nil {
			return nil, err
		}
	}
	s.stateOwners = sync.OnceValue(func() owners { return s.ownersOf(ctx, saltStates, "_states") })
	s.functionOwners = sync.OnceValue(func() owners { return s.ownersOf(ctx, saltFunctions, "_modules") })
	s.pillarKeys = sync.OnceValue(func() map[string][]string { return s.listPillarKeys(ctx) })
	s.grainSources = sync.OnceValue(func() []string { return s.readGrainSources(ctx) })
	if options.AllowPlugins {
		s.plugins.cache, err = os.MkdirTemp("", "natron-plugins-")
	}
	return s, err
}

// readSettings takes a master's file, or else a masterless minion's, which is then the only host if it has an id.
func (s *Site) readSettings(dir string, read *config.Survey) (err error) {
	root := string(filepath.Separator)
	s.master, s.minion = config.DefaultMaster(root), config.DefaultMinion(root)
	s.minion.Opts.Set("master", s.minion.Master)
	switch {
	case dir == "":
		return nil
	case exists(dir, "master") || exists(dir, "master.d"):
		if read != nil {
			s.master = read.Master
		} else if s.master, err = config.LoadMaster(dir); err != nil {
			return err
		}
		s.minion.States, s.minion.Render, s.minion.Pillar, s.minion.Nodegroups = s.master.States, s.master.Render, s.master.Pillar, s.master.Nodegroups
	case exists(dir, "minion") || exists(dir, "minion.d"):
		if read != nil {
			s.minion = read.Minion
		} else if s.minion, err = config.LoadMinion(dir, value.Entry{Key: "minion_id_caching", Value: false}); err != nil {
			return err
		}
		s.master.Common = s.minion.Common
		if s.minion.IDGiven {
			s.inventory = []*Host{newHost(s.minion.ID, platformFor(s.minion.Grains), s.minion.Grains)}
		}
	default:
		return fmt.Errorf("%s holds no file named master or minion", dir)
	}
	return nil
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// settingsFor returns a host's own copy of the settings.
func (s *Site) settingsFor(h *Host) *config.Minion {
	settings := *s.minion
	settings.ID, settings.Opts = h.ID, settings.Opts.Clone()
	settings.Saltenv, settings.Pillarenv = cmp.Or(s.saltenv, h.Saltenv, settings.Saltenv), cmp.Or(h.Pillarenv, settings.Pillarenv)
	settings.Opts.Set("id", h.ID)
	for key, name := range map[string]string{"saltenv": settings.Saltenv, "pillarenv": settings.Pillarenv} {
		if name != "" {
			settings.Opts.Set(key, name)
		}
	}
	return &settings
}

// Nodegroups returns the setting of that name.
func (s *Site) Nodegroups() *value.Map { return s.master.Nodegroups }

// Roots returns the folders of the two trees.
func (s *Site) Roots() (states, pillar config.Roots) { return s.master.FileRoots, s.master.PillarRoots }

// StateTop is the name of the state top file.
func (s *Site) StateTop() string { return s.minion.StateTop }

// File is a file of a tree.
type File struct {
	Tree              tree.Tree
	Environment, Name string
}

// Text returns the file's contents, or "" if it cannot be read.
func (f File) Text(ctx context.Context) string {
	data, _ := f.Tree.Read(ctx, f.Name)
	text, _ := textfile.Clean(f.Name, data)
	return text
}

// Files lists the files below a folder ("." for all) in every environment.
func Files(ctx context.Context, trees tree.Environments, folder string) (files []File, err error) {
	for _, environment := range trees.Names() {
		t, err := trees.Tree(ctx, environment)
		if err != nil {
			return nil, err
		}
		entries, err := t.List(ctx, folder)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			if !e.Mode.IsDir() {
				files = append(files, File{t, environment, e.Name})
			}
		}
	}
	return files, nil
}
