package fileserver

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/tree/snapshot"
)

func storeOptions(cfg *config.Master) (snapshot.Options, error) {
	ignore, err := ignoreRule(cfg)
	return snapshot.Options{
		Folder: filepath.Join(cfg.CacheDir, "snapshots"), Roots: cfg.FileRoots, Private: private(cfg), Ignore: ignore,
	}, err
}

// private lists what no link may lead to.
func private(cfg *config.Master) []string {
	paths := []string{cfg.PKIDir, cfg.CacheDir, cfg.SockDir, cfg.LogFile, cfg.AuditPath(), cfg.APICertificatePath(), cfg.AgeKeyPath(), cfg.GPGKeyDir}
	paths = append(paths, cfg.Files...)
	for _, path := range []string{cfg.ExternalNodes, cfg.AutosignPolicy, cfg.AutosignFile, cfg.AutorejectFile} {
		if path != "" {
			paths = append(paths, cfg.InDir(path))
		}
	}
	for _, root := range cfg.PillarRoots {
		paths = append(paths, root.Folders...)
	}
	// These are named apart from their folder, as each may be a link to somewhere else.
	for _, name := range []string{"master", "master.d", "minion", "minion.d", "grains", "pki", "operators.yaml", "gpgkeys"} {
		paths = append(paths, filepath.Join(cfg.Dir, name))
	}
	// A configuration folder that holds a file root is a project's, with formulas beside the root.
	if !holdsFileRoot(cfg) {
		paths = append(paths, cfg.Dir)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func holdsFileRoot(cfg *config.Master) bool {
	for _, root := range cfg.FileRoots {
		for _, folder := range root.Folders {
			if inner, err := filepath.Rel(cfg.Dir, folder); err == nil && filepath.IsLocal(inner) {
				return true
			}
		}
	}
	return false
}

// ignoreRule tries each pattern on the name in the tree and on the full path, as Salt does.
func ignoreRule(cfg *config.Master) (func(name, path string) bool, error) {
	if len(cfg.FileIgnoreGlob)+len(cfg.FileIgnoreRegex) == 0 {
		return nil, nil //nolint:nilnil // No rule.
	}
	expressions := make([]*pyre.Regexp, len(cfg.FileIgnoreRegex))
	for i, pattern := range cfg.FileIgnoreRegex {
		var err error
		if expressions[i], err = pyre.Compile(pattern, 0); err != nil {
			return nil, fmt.Errorf("file_ignore_regex: %w", err)
		}
	}
	ignored := func(text string) bool {
		return slices.ContainsFunc(cfg.FileIgnoreGlob, func(pattern string) bool { return glob.Match(pattern, text) }) ||
			slices.ContainsFunc(expressions, func(expression *pyre.Regexp) bool {
				found, err := expression.Search(text)
				return found != nil || err != nil // In doubt, it is not served.
			})
	}
	return func(name, path string) bool { return ignored(name) || ignored(path) }, nil
}
