// Package gitroots turns the branches of git repositories into environments. Each commit
// is checked out to a folder that never changes, so a run sees one commit throughout.
package gitroots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/tree"
)

// A checkout that no branch is at any more stays this long, for the jobs that began with it.
const retention = time.Hour

// Version is what a source serves at one moment.
type Version struct {
	Roots []tree.Root
	// Stale says, for each remote whose last fetch failed, what is served in its place.
	Stale []string
	// Err is set if a remote has never been fetched, or a named branch is missing. Runs must then
	// fail, as they would otherwise go ahead without part of their states or pillar.
	Err error
}

// source is the remotes of gitfs, or those of git pillar. It is safe for concurrent use.
type source struct {
	mirrors  []mirror
	trees    string
	interval time.Duration
	log      *slog.Logger

	updating sync.Mutex
	ready    chan struct{} // Closed after the first update.
	current  atomic.Pointer[Version]
}

func filesSource(cfg *config.Master, log *slog.Logger) *source {
	remotes := slices.Clone(cfg.GitfsRemotes)
	for i := range remotes {
		r := &remotes[i]
		r.Base, r.Root, r.Privkey = cmp.Or(r.Base, cfg.GitfsBase), cmp.Or(r.Root, cfg.GitfsRoot), cmp.Or(r.Privkey, cfg.GitfsPrivkey)
		r.Mountpoint, r.Branch = cmp.Or(r.Mountpoint, cfg.GitfsMountpoint), cmp.Or(r.Branch, everyBranch)
		if r.Only == nil && r.Except == nil {
			r.Only, r.Except = cfg.GitfsOnly, cfg.GitfsExcept
		}
	}
	return newSource(filepath.Join(cfg.CacheDir, "gitfs"), remotes, cfg.GitfsInterval, log)
}

func pillarSource(cfg *config.Master, log *slog.Logger) *source {
	remotes := slices.Clone(cfg.ExtPillar.Git)
	for i := range remotes {
		r := &remotes[i]
		r.Base, r.Root, r.Privkey = cmp.Or(r.Base, cfg.GitPillarBase), cmp.Or(r.Root, cfg.GitPillarRoot), cmp.Or(r.Privkey, cfg.GitPillarPrivkey)
		r.Branch = cmp.Or(r.Branch, cfg.GitPillarBranch)
	}
	return newSource(filepath.Join(cfg.CacheDir, "git_pillar"), remotes, cfg.GitPillarInterval, log)
}

const everyBranch = "__env__"

func newSource(dir string, remotes []config.GitRemote, seconds float64, log *slog.Logger) *source {
	s := &source{trees: filepath.Join(dir, "trees"), interval: max(time.Second, clock.Seconds(seconds)), log: log, ready: make(chan struct{})}
	for _, r := range remotes {
		s.mirrors = append(s.mirrors, mirror{r, filepath.Join(dir, "mirrors", digest(r.URL))})
	}
	if s.current.Store(&Version{}); len(remotes) == 0 {
		close(s.ready)
	}
	return s
}

// latest returns the newest Version, and first waits for the fetch that follows the master's start.
func (s *source) latest(ctx context.Context) *Version {
	select {
	case <-s.ready:
		return s.current.Load()
	case <-ctx.Done():
		return &Version{Err: ctx.Err()}
	}
}

// follow fetches at once and then at each interval, until ctx ends.
func (s *source) follow(ctx context.Context) {
	if len(s.mirrors) == 0 {
		return
	}
	s.update(ctx)
	close(s.ready)
	for {
		select {
		case <-time.After(s.interval):
			s.update(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// update fetches every remote now.
func (s *source) update(ctx context.Context) *Version {
	s.updating.Lock()
	defer s.updating.Unlock()
	next, fetched := &Version{}, map[string]error{}
	for _, m := range s.mirrors {
		failure, done := fetched[m.dir]
		if !done {
			failure = m.fetch(ctx)
			fetched[m.dir] = failure
		}
		next.Err = errors.Join(next.Err, s.add(ctx, next, m, failure))
	}
	if ctx.Err() != nil {
		return &Version{Err: ctx.Err()}
	}
	for _, notice := range next.Stale {
		s.log.Warn(notice)
	}
	if next.Err != nil {
		s.log.Error("git cannot be served", "error", next.Err)
	}
	// Salt's top files are read with base first.
	slices.SortStableFunc(next.Roots, func(a, b tree.Root) int { return rank(a) - rank(b) })
	s.retire(s.current.Swap(next), next)
	return next
}

func rank(root tree.Root) int {
	if root.Environment == "base" {
		return 0
	}
	return 1
}

func (s *source) add(ctx context.Context, v *Version, m mirror, fetchFailure error) error {
	name := m.shownURL()
	refs, err := m.refs(ctx)
	if fetchFailure != nil {
		said, _, _ := strings.Cut(strings.ReplaceAll(fetchFailure.Error(), m.URL, name), "\n")
		if len(refs) == 0 {
			return fmt.Errorf("%s has never been fetched: %s", name, said)
		}
		v.Stale = append(v.Stale, fmt.Sprintf("cannot fetch %s, so its last good commit is used: %s", name, said))
	}
	if m.Branch != everyBranch {
		if refs = slices.DeleteFunc(refs, func(r ref) bool { return r.name != m.Branch }); len(refs) == 0 {
			return errors.Join(err, fmt.Errorf("%s has no branch or tag %s", name, m.Branch))
		}
	}
	for _, r := range refs {
		if environment, served := m.environmentOf(r.name); served && err == nil {
			var folder string
			folder, err = m.checkout(ctx, s.trees, r.commit)
			v.Roots = Overlay(v.Roots, []tree.Root{{Environment: environment, Folders: []string{folder}}})
		}
	}
	return err
}

func (m mirror) environmentOf(branch string) (environment string, served bool) {
	if environment = cmp.Or(m.Env, branch); m.Env == "" && branch == m.Base {
		environment = "base"
	}
	matches := func(pattern string) bool { return glob.Match(pattern, environment) }
	// A branch that is called base must not slip files into the base environment.
	imposter := m.Env == "" && branch == "base" && m.Base != "base"
	return environment, !imposter && (len(m.Only) == 0 || slices.ContainsFunc(m.Only, matches)) && !slices.ContainsFunc(m.Except, matches)
}

func (m mirror) shownURL() string {
	parsed, err := url.Parse(m.URL)
	if err != nil || parsed.User == nil {
		return m.URL
	}
	parsed.User = nil
	return parsed.String()
}

// retire notes when a checkout was last current, and removes those that have not been for long.
func (s *source) retire(versions ...*Version) {
	now := time.Now()
	for _, v := range versions {
		for _, root := range v.Roots {
			for _, folder := range root.Folders {
				if os.Chtimes(folder, now, now) != nil {
					return
				}
			}
		}
	}
	entries, _ := os.ReadDir(s.trees)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > retention {
			if err := os.RemoveAll(filepath.Join(s.trees, entry.Name())); err != nil {
				s.log.Warn("cannot remove an old checkout", "error", err)
			}
		}
	}
}

// Overlay joins two sets of roots. In an environment that both have, the first's files win.
func Overlay(first, second []tree.Root) []tree.Root {
	all := slices.Clone(first)
	for _, root := range second {
		if i := slices.IndexFunc(all, func(r tree.Root) bool { return r.Environment == root.Environment }); i >= 0 {
			all[i].Folders = slices.Concat(all[i].Folders, root.Folders)
		} else {
			all = append(all, root)
		}
	}
	return all
}
