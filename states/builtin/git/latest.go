package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/git"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Latest keeps a clone at a revision of its origin. It discards no commit and no uncommitted change unless a force argument says so.
type Latest struct {
	Origin
	Rev           args.Text `arg:"rev" default:"HEAD"`                              // A branch, tag or commit of the origin.
	Branch        args.Text `arg:"branch"`                                          // The local branch to bring there. Default: the one that is checked out.
	UpdateHead    bool      `arg:"update_head" default:"true"`                      // False only fetches.
	ForceCheckout bool      `arg:"force_checkout"`                                  // Discard uncommitted changes to change the branch.
	ForceClone    bool      `arg:"force_clone"`                                     // Delete what a target that is not a repository holds.
	ForceFetch    bool      `arg:"force_fetch"`                                     // Fetch a branch whose history has been rewritten.
	ForceReset    string    `arg:"force_reset" choices:"True,False,remote-changes"` // Discard local commits and uncommitted changes; with remote-changes, only if the clone is not at rev.
	Submodules    bool      `arg:"submodules"`                                      // Update submodules, recursively.
	Bare          bool      `arg:"bare"`                                            // Keep a clone with no working tree.
	Mirror        bool      `arg:"mirror"`                                          // Keep a bare copy of every ref.
	Remote        string    `arg:"remote" default:"origin"`                         // The clone's name for its origin.
	FetchTags     bool      `arg:"fetch_tags" default:"true"`                       // Fetch every tag.
	SyncTags      bool      `arg:"sync_tags" default:"true"`                        // Delete tags that the origin does not have.
	Depth         *int      `arg:"depth"`                                           // Clone only this many commits of rev, and later fetch only rev.
	RefspecBranch string    `arg:"refspec_branch" default:"*"`                      // The branches to fetch, besides rev.
	RefspecTag    string    `arg:"refspec_tag" default:"*"`                         // The tags to fetch, besides rev.
}

// update is the work of one git.latest.
type update struct {
	Latest
	repo   clone
	remote git.Refs
	ref    string // The origin's name for rev; empty for a commit id.
	commit string // It may be abbreviated. Empty if the origin is.
	plan   states.Plan
}

// Plan implements states.State.
func (s Latest) Plan(ctx context.Context, env states.Env) (_ states.Plan, err error) {
	u := update{Latest: s}
	if u.Bare = s.Bare || s.Mirror; u.Bare && s.Rev != "HEAD" {
		return u.plan, errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	if u.repo, err = s.open(env, string(s.Rev), string(s.Branch), s.Remote); err != nil {
		return u.plan, err
	}
	if err := u.resolve(ctx, env.Host); err != nil {
		return u.plan, err
	}
	if !u.repo.Exists(env.Host, u.Bare) {
		err = u.planClone(ctx, env.Host)
	} else {
		err = u.planUpdate(ctx, env.Host)
	}
	return u.plan, err
}

// resolve asks the origin what rev is.
func (u *update) resolve(ctx context.Context, h host.Reader) error {
	err := u.repo.online(ctx, func(r git.Repository) (err error) {
		u.remote, err = r.RemoteRefs(ctx, h, u.repo.url)
		return err
	})
	if err != nil {
		return err
	}
	rev := string(u.Rev)
	candidates := []string{rev, git.Heads + rev, git.Tags + rev}
	if at := slices.IndexFunc(candidates, func(ref string) bool { return u.remote[ref] != "" }); at >= 0 {
		u.ref, u.commit = candidates[at], u.remote.Commit(candidates[at])
	} else if id := strings.ToLower(rev); len(id) >= 4 && strings.Trim(id, "0123456789abcdef") == "" {
		u.commit = id
	} else if rev != "HEAD" {
		return fmt.Errorf("No revision matching '%s' exists in the remote repository", rev)
	}
	if u.Depth != nil && u.ref == "" && u.commit != "" {
		return errors.New("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository")
	}
	return nil
}

func (u *update) planClone(ctx context.Context, h host.Reader) error {
	u.plan.Comment, u.plan.Pending = u.repo.url+" cloned to "+u.Target, "Repository "+u.repo.url+" would be cloned to "+u.Target
	if err := makeRoom(ctx, h, &u.plan, u.repo.Repository, u.ForceClone, "force_clone", "forced clone"); err != nil {
		return err
	}
	options := argv.Of().If(u.Mirror, "--mirror").If(u.Bare && !u.Mirror, "--bare").If(u.Remote != "origin", "--origin="+u.Remote).
		With(argv.Given("--depth", u.Depth)).If(u.Depth != nil && u.Rev != "HEAD", "--branch="+string(u.Rev))
	u.plan.Add(value.MapOf("new", u.repo.url+" => "+u.Target), func(ctx context.Context, w host.Writer) error {
		return u.repo.create(ctx, w, options)
	})
	if u.commit == "" {
		return nil
	}
	u.plan.AddReporting(states.Changed("revision", nil, u.commit), func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		if u.Bare {
			return states.Outcome{}, nil
		}
		if err := u.obtain(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		status, err := u.repo.Status(ctx, w.Reader)
		if err != nil {
			return states.Outcome{}, err
		}
		if err := u.checkOut(ctx, w, cmp.Or(string(u.Branch), status.Branch), true); err != nil {
			return states.Outcome{}, err
		}
		return states.Outcome{Changes: states.Changed("revision", nil, u.commit)}, u.updateSubmodules(ctx, w)
	})
	return nil
}

func (u *update) fetch(ctx context.Context, w host.Writer, refspecs ...string) error {
	err := u.repo.online(ctx, func(r git.Repository) error {
		return r.Do(ctx, w, argv.Of("fetch", "--no-tags").If(u.ForceFetch, "--force").If(u.Mirror, "--prune").Add("--", u.Remote).Add(refspecs...)...)
	})
	if err != nil && strings.Contains(err.Error(), "[rejected]") {
		return fmt.Errorf("Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to fast-forward: %w", err)
	}
	return err
}

// refspecs lists what is fetched into a clone with a working tree.
func (u *update) refspecs() []string {
	branch := func(name string) string { return git.Heads + name + ":refs/remotes/" + u.Remote + "/" + name }
	tag := func(name string) string { return "+" + git.Tags + name + ":" + git.Tags + name }
	all := argv.Of().If(u.Depth == nil, branch(u.RefspecBranch)).If(u.Depth == nil && u.FetchTags, tag(u.RefspecTag))
	if name, found := strings.CutPrefix(u.ref, git.Heads); found {
		return all.Add(branch(name))
	} else if name, found := strings.CutPrefix(u.ref, git.Tags); found {
		return all.Add(tag(name))
	}
	return all.If(u.ref != "", u.ref)
}

// obtain makes sure that the clone has the commit, and learns its full id.
func (u *update) obtain(ctx context.Context, w host.Writer) error {
	id, err := u.repo.Commit(ctx, w.Reader, u.commit)
	if err == nil && id == "" { // It is on no branch or tag, but a server may give it all the same.
		if err = u.fetch(ctx, w, cmp.Or(u.ref, u.commit)); err == nil {
			id, err = u.repo.Commit(ctx, w.Reader, u.commit)
		}
	}
	if id == "" {
		return errors.Join(fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, u.repo.url), err)
	}
	u.commit = id
	return nil
}

// checkOut puts a branch, or a detached HEAD if there is none, at the commit.
func (u *update) checkOut(ctx context.Context, w host.Writer, branch string, discard bool) error {
	checkout := argv.Of("checkout", "--quiet").If(discard, "--force").If(branch == "", "--detach").Option("-B", branch)
	if err := u.repo.Do(ctx, w, checkout.Add(u.commit, "--")...); err != nil {
		return err
	}
	return u.track(ctx, w, branch)
}

// track makes a branch follow rev if that is a branch, and nothing if it is a tag or commit.
func (u *update) track(ctx context.Context, w host.Writer, branch string) error {
	if branch == "" || u.Rev == "HEAD" {
		return nil
	}
	section := "branch." + branch
	if strings.HasPrefix(u.ref, git.Heads) {
		return errors.Join(u.repo.Do(ctx, w, "config", section+".remote", u.Remote), u.repo.Do(ctx, w, "config", "--replace-all", section+".merge", u.ref))
	}
	if _, tracks, err := u.repo.Ask(ctx, w.Reader, "config", "--get", section+".merge"); !tracks {
		return err
	}
	return u.repo.Do(ctx, w, "branch", "--unset-upstream", branch)
}

func (u *update) updateSubmodules(ctx context.Context, w host.Writer) error {
	if !u.Submodules {
		return nil
	}
	return u.repo.online(ctx, func(r git.Repository) error {
		if err := r.Do(ctx, w, "submodule", "--quiet", "sync", "--recursive"); err != nil {
			return err
		}
		return r.Do(ctx, w, "submodule", "--quiet", "update", "--init", "--recursive")
	})
}
