package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/git"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

func short(id string) string { return id[:min(len(id), 7)] }

func (u *update) forcesReset() bool {
	return u.ForceReset == "True" || u.ForceReset == "remote-changes"
}

// planUpdate plans for a clone that exists.
func (u *update) planUpdate(ctx context.Context, h host.Reader) error {
	local, err := u.repo.Refs(ctx, h)
	if err != nil {
		return err
	}
	listed, err := u.repo.Settings(ctx, h, "--local", "--list")
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, setting := range listed {
		settings[setting.Key] = setting.Value
	}
	if old := settings["remote."+u.Remote+".url"]; old != u.repo.url {
		verb := "set-url"
		if old == "" {
			verb = "add"
		}
		u.plan.Add(states.Changed("remotes/"+u.Remote, value.OrNone(git.Redacted(old)), u.repo.url), func(ctx context.Context, w host.Writer) error {
			return u.repo.Do(ctx, w, "remote", verb, "--", u.Remote, u.repo.url)
		})
	}
	switch {
	case u.Bare:
		u.planBare(local)
	case u.commit != "":
		err = u.planTree(ctx, h, local, settings)
	case local["HEAD"] != "":
		return errors.New("Remote repository is empty, cannot update from a non-empty to an empty repository")
	}
	u.plan.Pending = "Repository " + u.Target + " would be updated"
	if len(u.plan.Steps) == 0 {
		u.plan.Comment = cmp.Or(u.plan.Comment, "Repository "+u.Target+" is up-to-date")
	}
	u.plan.Comment = cmp.Or(u.plan.Comment, "Repository "+u.Target+" was updated")
	return err
}

// stale lists the origin's refs under a prefix that match a pattern, and that the clone lacks or has otherwise.
func (u *update) stale(local git.Refs, prefix, pattern string) []string {
	return slices.DeleteFunc(u.remote.Under(prefix), func(name string) bool {
		return !glob.Match(pattern, name) || local[prefix+name] == u.remote[prefix+name]
	})
}

// gone lists the clone's refs under a prefix that the origin does not have.
func (u *update) gone(local git.Refs, prefix string) []string {
	return slices.DeleteFunc(local.Under(prefix), func(name string) bool { return u.remote[prefix+name] != "" })
}

func (u *update) planBare(local git.Refs) {
	refspecs := argv.Of(git.Heads+u.RefspecBranch+":"+git.Heads+u.RefspecBranch).If(u.FetchTags, "+"+git.Tags+u.RefspecTag+":"+git.Tags+u.RefspecTag)
	refs := argv.Of(u.stale(local, git.Heads, u.RefspecBranch)...).If(u.FetchTags, u.stale(local, git.Tags, u.RefspecTag)...)
	if u.Mirror {
		refspecs, refs = argv.Of("+refs/*:refs/*"), append(u.stale(local, "refs/", "*"), u.gone(local, "refs/")...)
	}
	if len(refs) == 0 {
		return
	}
	u.plan.Comment = "Bare repository at " + u.Target + " was fetched, resulting in updated refs"
	u.plan.AddReporting(value.MapOf("refs", value.ListOf(refs)), func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		if err := u.fetch(ctx, w, refspecs...); err != nil {
			return states.Outcome{}, err
		}
		changes := value.MapOf("refs", value.ListOf(refs))
		head, err := u.repo.Commit(ctx, w.Reader, "HEAD")
		if head != local["HEAD"] {
			changes.Update(states.Changed("revision", value.OrNone(local["HEAD"]), value.OrNone(head)))
		}
		return states.Outcome{Changes: changes}, err
	})
}

// planFetch brings the commit, if the clone does not have it, and the tags.
func (u *update) planFetch(local git.Refs, hasCommit bool) error {
	if old := local.Commit(u.ref); strings.HasPrefix(u.ref, git.Tags) && old != "" && old != u.commit && !u.forcesReset() {
		return fmt.Errorf("'%s' is a tag, but the remote SHA1 for this tag (%s) doesn't match the local SHA1 (%s). Set 'force_reset' to True to force this update.",
			u.Rev, short(u.commit), short(old))
	}
	if gone := u.gone(local, git.Tags); u.SyncTags && len(gone) > 0 {
		u.plan.Add(value.MapOf("deleted_tags", value.ListOf(gone)), func(ctx context.Context, w host.Writer) error {
			return u.repo.Do(ctx, w, argv.Of("tag", "--delete", "--").Add(gone...)...)
		})
	}
	changes := &value.Map{}
	if tags := u.stale(local, git.Tags, u.RefspecTag); u.FetchTags && u.Depth == nil && len(tags) > 0 {
		changes.Set("new_tags", value.ListOf(tags))
	}
	if changes.Len() > 0 || !hasCommit || u.tracksBadly(local) {
		step := u.plan.Add(changes, func(ctx context.Context, w host.Writer) error {
			if err := u.fetch(ctx, w, u.refspecs()...); err != nil {
				return err
			}
			return u.obtain(ctx, w)
		})
		// A fetch that brings no tag is not a change by itself.
		step.Predict = func(context.Context, host.Reader) (states.Outcome, error) {
			return states.Outcome{Changes: changes}, nil
		}
	}
	return nil
}

// tracksBadly reports whether the clone's record of a fetched branch that is at the commit is out of date.
func (u *update) tracksBadly(local git.Refs) bool {
	return slices.ContainsFunc(u.remote.Under(git.Heads), func(name string) bool {
		fetched := git.Heads+name == u.ref || u.Depth == nil && glob.Match(u.RefspecBranch, name)
		return fetched && u.remote[git.Heads+name] == u.commit && local["refs/remotes/"+u.Remote+"/"+name] != u.commit
	})
}

func (u *update) planTree(ctx context.Context, h host.Reader, local git.Refs, settings map[string]string) error {
	status, err := u.repo.Status(ctx, h)
	if err != nil {
		return err
	}
	known, err := u.repo.Commit(ctx, h, u.commit)
	if err != nil {
		return err
	}
	u.commit = cmp.Or(known, u.commit)
	if err := u.planFetch(local, known != ""); err != nil {
		return err
	}
	m := move{update: u, head: local["HEAD"], base: local["HEAD"], from: status, branch: cmp.Or(string(u.Branch), status.Branch)}
	if m.switches() {
		m.base = local[git.Heads+m.branch]
	}
	switch atRev := m.head == u.commit; {
	case !atRev && !m.switches() && !u.UpdateHead:
		u.plan.Comment = fmt.Sprintf("%s is already present and local HEAD (%s) does not match, but update_head=False. HEAD has not been updated locally.", u.Rev, short(m.head))
		return nil
	case !atRev || m.switches() || status.Dirty && u.ForceReset == "True":
		return m.add(ctx, h, known != "")
	case status.Dirty:
		u.plan.Comment = "Repository " + u.Target + " is up-to-date, but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes."
	}
	u.planTracking(settings, status.Branch)
	return u.planSubmodules(ctx, h)
}

func (u *update) planTracking(settings map[string]string, branch string) {
	upstream := func(remote, ref string) value.Value {
		if name, isBranch := strings.CutPrefix(ref, git.Heads); isBranch {
			return remote + "/" + name
		}
		return nil
	}
	old, wanted := upstream(settings["branch."+branch+".remote"], settings["branch."+branch+".merge"]), upstream(u.Remote, u.ref)
	if branch != "" && u.Rev != "HEAD" && old != wanted {
		u.plan.Add(states.Changed("upstream", old, wanted), func(ctx context.Context, w host.Writer) error { return u.track(ctx, w, branch) })
	}
}

func (u *update) planSubmodules(ctx context.Context, h host.Reader) error {
	if !u.Submodules {
		return nil
	}
	listed, _, err := u.repo.Ask(ctx, h, "submodule", "status", "--recursive")
	if strings.Contains("\n"+listed, "\n-") || strings.Contains("\n"+listed, "\n+") { // Not initialized, or at another commit.
		u.plan.Add(value.MapOf("submodules", "updated"), u.updateSubmodules)
	}
	return err
}

// move takes the working tree to the wanted branch and commit.
type move struct {
	*update
	from       git.Status
	branch     string
	head, base string // Where HEAD is, and where the wanted branch is if it exists.
}

func (m move) switches() bool { return m.branch != m.from.Branch }

// add plans the move. Whether it loses commits can be told now only if the commit has been fetched.
func (m move) add(ctx context.Context, h host.Reader, hasCommit bool) error {
	if m.from.Dirty && m.switches() && !m.ForceCheckout && !m.forcesReset() {
		return fmt.Errorf("Local branch '%s' has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.", m.from.Branch)
	} else if m.from.Dirty && !m.switches() && !m.forcesReset() {
		return m.refusal("there are uncommitted changes")
	}
	expected, err := m.outcome(ctx, h, hasCommit)
	m.plan.AddReporting(expected.Changes, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		done, err := m.outcome(ctx, w.Reader, true)
		if err == nil {
			// Forcing would also overwrite untracked files that are in the way.
			err = m.checkOut(ctx, w, m.branch, m.from.Dirty || m.forcesReset() || m.ForceCheckout && m.switches())
		}
		if err != nil {
			return states.Outcome{}, err
		}
		return done, m.updateSubmodules(ctx, w)
	})
	return err
}

func (m move) refusal(reason string) error {
	return fmt.Errorf("Repository would be updated from %s to %s, but %s. Set 'force_reset' to True to force this update.", short(m.base), short(m.commit), reason)
}

func (m move) outcome(ctx context.Context, h host.Reader, hasCommit bool) (states.Outcome, error) {
	changes, verb, forward := &value.Map{}, "fast-forwarded", true
	if hasCommit && m.base != "" {
		var err error
		if _, forward, err = m.repo.Ask(ctx, h, "merge-base", "--is-ancestor", m.base, m.commit); err != nil {
			return states.Outcome{}, err
		} else if !forward && !m.forcesReset() {
			return states.Outcome{}, m.refusal("this is not a fast-forward merge")
		}
	}
	if m.switches() {
		verb = "checked out on branch '" + m.branch + "' and set"
		changes.Update(states.Changed("local branch", value.OrNone(m.from.Branch), m.branch))
	}
	if !forward || m.from.Dirty {
		verb = "hard-reset"
		changes.Set("forced update", true)
	}
	if m.head != m.commit {
		changes.Update(states.Changed("revision", value.OrNone(m.head), m.commit))
	}
	return states.Outcome{Changes: changes, Comment: fmt.Sprintf("Repository was %s to %s (%s)", verb, m.Rev, short(m.commit))}, nil
}
