package fileserver

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
)

// ComparedFolder is where, in cachedir, a Surveyor keeps its snapshots.
const ComparedFolder = "compared"

// Surveyor lists what is in a master's own file_roots and pillar_roots, for comparison with another's.
// It leaves out git, where all masters have one source. It is safe for concurrent use.
type Surveyor struct {
	parts []surveyed
}

type surveyed struct {
	setting string
	roots   []tree.Root
	store   *snapshot.Store
}

// Survey is the files of one environment.
type Survey struct {
	Name  string // Such as file_roots:base.
	Files []Marked
}

// Marked is a file, and a hash of its name and contents. Modes and times do not count.
type Marked struct {
	Name string
	Mark [sha256.Size]byte
}

// NewSurveyor makes one that hashes each version of a file once.
func NewSurveyor(cfg *config.Master) (*Surveyor, error) {
	options, err := storeOptions(cfg)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(cfg.CacheDir, ComparedFolder)
	options.Folder, options.HashesOnly = filepath.Join(folder, "files"), true
	files, filesErr := snapshot.Open(options)
	pillar, pillarErr := snapshot.Open(snapshot.Options{
		Folder: filepath.Join(folder, "pillar"), Roots: cfg.PillarRoots, Private: []string{cfg.PKIDir, cfg.CacheDir}, HashesOnly: true,
	})
	return &Surveyor{[]surveyed{{"file_roots", cfg.FileRoots, files}, {"pillar_roots", cfg.PillarRoots, pillar}}}, errors.Join(filesErr, pillarErr)
}

// Take has every edit saved before the call.
func (s *Surveyor) Take(ctx context.Context) (surveys []Survey, err error) {
	for _, part := range s.parts {
		for _, root := range part.roots {
			manifest, err := part.manifest(ctx, root)
			if err != nil {
				return nil, err
			}
			survey := Survey{Name: part.setting + ":" + root.Environment}
			for _, f := range slices.DeleteFunc(manifest, func(f snapshot.File) bool { return !f.Fetchable() }) {
				survey.Files = append(survey.Files, Marked{f.Name, sha256.Sum256(append(f.Sum[:], f.Name...))})
			}
			surveys = append(surveys, survey)
		}
	}
	return surveys, nil
}

func (s surveyed) manifest(ctx context.Context, root tree.Root) (snapshot.Manifest, error) {
	taken, err := s.store.Take(ctx, root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.setting, err)
	}
	defer taken.Release()
	return slices.Clone(taken.Manifest()), nil
}
