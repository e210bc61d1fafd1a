package gitroots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Roots is where the master's files and pillar are, from its own folders and from git.
type Roots struct {
	gitfs, pillar *source
	local         []tree.Root
	gitFirst      bool
}

// New reads the settings. Nothing is fetched until Follow.
func New(cfg *config.Master, log *slog.Logger) (*Roots, error) {
	r := &Roots{gitfs: filesSource(cfg, log), pillar: pillarSource(cfg, log), local: cfg.FileRoots}
	usesGit := len(cfg.FileserverBackend) == 0
	for i, backend := range cfg.FileserverBackend {
		switch backend {
		case "git", "gitfs":
			usesGit, r.gitFirst = true, i == 0
		case "roots":
		default:
			return nil, fmt.Errorf("fileserver_backend: Natron has roots and gitfs, but not %q", backend)
		}
	}
	if !usesGit && len(cfg.GitfsRemotes) > 0 {
		return nil, errors.New("gitfs_remotes is set, but fileserver_backend does not list gitfs")
	}
	if len(cfg.FileserverBackend) > 0 && !slices.Contains(cfg.FileserverBackend, "roots") {
		r.local = nil
	}
	return r, nil
}

// Follow keeps git up to date until ctx ends.
func (r *Roots) Follow(ctx context.Context) {
	var following sync.WaitGroup
	following.Go(func() { r.gitfs.follow(ctx) })
	following.Go(func() { r.pillar.follow(ctx) })
	following.Wait()
}

// Files returns file_roots and gitfs together, in the order of fileserver_backend.
func (r *Roots) Files(ctx context.Context) Version {
	v := *r.gitfs.latest(ctx)
	if r.gitFirst {
		v.Roots = Overlay(v.Roots, r.local)
	} else {
		v.Roots = Overlay(r.local, v.Roots)
	}
	return v
}

// Pillar returns git pillar alone, which has a top file of its own.
func (r *Roots) Pillar(ctx context.Context) Version { return *r.pillar.latest(ctx) }

// FilesFolder holds the checkouts that Files can name.
func (r *Roots) FilesFolder() string { return r.gitfs.trees }

// Attach lets the runners that are called in s work on r.
func (r *Roots) Attach(s *call.Scope) { *memo.Of[*Roots](s.Memo) = r }

// Functions lists the runners.
func Functions() []call.Function {
	return []call.Function{
		call.Changer[UpdateFiles]("fileserver.update"),
		call.Observer[Environments]("fileserver.envs"),
		call.Changer[UpdatePillar]("git_pillar.update"),
	}
}

func rootsOf(s *call.Scope) *Roots { return *memo.Of[*Roots](s.Memo) }

func (v *Version) failure() error {
	err := v.Err
	for _, notice := range v.Stale {
		err = errors.Join(err, errors.New(notice))
	}
	return err
}

// UpdateFiles fetches gitfs_remotes now, and fails if one cannot be fetched.
type UpdateFiles struct{}

// Run implements call.Action.
func (UpdateFiles) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	return true, rootsOf(s).gitfs.update(ctx).failure()
}

// UpdatePillar fetches git pillar now, and fails if a remote cannot be fetched.
type UpdatePillar struct{}

// Run implements call.Action.
func (UpdatePillar) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	return true, rootsOf(s).pillar.update(ctx).failure()
}

// Environments lists the environments that the master serves.
type Environments struct{}

// Call implements call.Query.
func (Environments) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	files := rootsOf(s).Files(ctx)
	return value.ListOf(tree.Local(files.Roots).Names()), files.Err
}
