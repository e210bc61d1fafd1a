// Package git owns the git.* state types.
package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/git"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Latest]("git.latest"), states.Define[Cloned]("git.cloned"), states.Define[Present]("git.present"),
		states.Define[ConfigSet]("git.config_set"), states.Define[ConfigUnset]("git.config_unset"),
	}
}

// Account says who runs git.
type Account struct {
	User string   `arg:"user"` // The user that git runs as, and so the owner of what it makes.
	_    struct{} `unsupported:"password,output_encoding"`
}

func (a Account) repository(folder string) (git.Repository, error) {
	if !filepath.IsAbs(folder) {
		return git.Repository{}, fmt.Errorf("'%s' is not an absolute path", folder)
	}
	return git.Repository{Folder: folder, User: a.User}, nil
}

// Origin says what is cloned, and where to.
type Origin struct {
	Name      string    `arg:"name,required"`     // The URL or absolute path of the repository.
	Target    string    `arg:"target,required"`   // The folder of the clone.
	Identity  []string  `arg:"identity"`          // Private ssh keys with no passphrase: paths, or salt:// URLs.
	HTTPSUser string    `arg:"https_user"`        // The user for an https:// URL.
	HTTPSPass args.Text `arg:"https_pass,secret"` // Its password. It is not stored in the clone.
	Account
}

// clone is a repository that can reach its origin.
type clone struct {
	git.Repository
	url  string // With no login in it.
	keys []string
	env  states.Env
}

func (o Origin) open(env states.Env, names ...string) (c clone, err error) {
	c.keys, c.env = o.Identity, env
	if err := git.CheckNames(names...); err != nil {
		return c, err
	}
	if c.Repository, err = o.repository(o.Target); err == nil {
		c.Repository, c.url, err = c.WithLogin(o.Name, o.HTTPSUser, string(o.HTTPSPass))
	}
	return c, err
}

// online calls use with a repository that has the ssh keys. One from the tree is on disk only for that long.
func (c clone) online(ctx context.Context, use func(git.Repository) error) error {
	loan := source.Loan{Host: c.env.Host, User: c.User}
	defer loan.End()
	paths := make([]string, len(c.keys))
	for i, key := range c.keys {
		var err error
		if paths[i], err = c.keyFile(ctx, &loan, strconv.Itoa(i), key); err != nil {
			return fmt.Errorf("identity '%s': %w", key, err)
		}
	}
	return use(c.WithKeys(paths))
}

func (c clone) keyFile(ctx context.Context, loan *source.Loan, name, key string) (string, error) {
	if strings.HasPrefix(key, "salt://") {
		data, err := source.Read(ctx, c.env.Scope, key)
		if err != nil {
			return "", err
		}
		return loan.Lend(ctx, name, data)
	}
	if !filepath.IsAbs(key) && !strings.HasPrefix(key, "~") { // ssh expands the tilde.
		return "", errors.New("it is not an absolute path")
	}
	return key, nil
}

// create clones the origin with further options.
func (c clone) create(ctx context.Context, w host.Writer, options argv.List) error {
	return c.online(ctx, func(r git.Repository) error {
		return r.Outside().Do(ctx, w, argv.Of("clone", "--quiet").With(options).Add("--", c.url, c.Folder)...)
	})
}

// makeRoom plans to empty a folder that is not a repository, if the named argument allows that.
func makeRoom(ctx context.Context, h host.Reader, plan *states.Plan, r git.Repository, force bool, argument, change string) error {
	if r.User != "" { // Nothing is deleted for a clone that cannot be made.
		if _, err := accounts.RequireUser(ctx, h, r.User); err != nil {
			return err
		}
	}
	if !files.Exists(h, r.Folder) {
		return nil
	} else if !files.IsDir(h, r.Folder) {
		return fmt.Errorf("Target '%s' exists and is a regular file, cannot proceed", r.Folder)
	}
	entries, err := files.ReadDir(h, r.Folder)
	if err != nil || len(entries) == 0 {
		return err
	}
	refusal := fmt.Sprintf("Target '%s' exists, is non-empty and is not a git repository", r.Folder)
	if argument == "" || filepath.Dir(filepath.Clean(r.Folder)) == filepath.Clean(r.Folder) {
		return errors.New(refusal)
	} else if !force {
		return fmt.Errorf("%s. Set the '%s' option to True to remove this directory's contents and proceed", refusal, argument)
	}
	removals := make([]files.Change, len(entries))
	for i, entry := range entries {
		removals[i] = files.Remove(filepath.Join(r.Folder, entry.Name))
	}
	emptying := files.Sequence(removals...)
	plan.Add(value.MapOf(change, true), emptying.Apply).Foresee = emptying.Foresee
	return nil
}

// Cloned makes sure that a repository has been cloned, and is on a branch. It never fetches.
type Cloned struct {
	Origin
	Branch args.Text `arg:"branch"` // The branch to check out. Default: the origin's, and later any.
}

// Plan implements states.State.
func (s Cloned) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	branch, with := string(s.Branch), ""
	c, err := s.open(env, branch)
	if err != nil {
		return plan, err
	}
	if !c.Exists(env.Host, false) {
		if branch != "" {
			with = " with branch '" + branch + "'"
		}
		plan.Comment, plan.Pending = c.url+" cloned to "+s.Target+with, c.url+" would be cloned to "+s.Target+with
		err := makeRoom(ctx, env.Host, &plan, c.Repository, false, "", "")
		plan.Add(value.MapOf("new", c.url+" => "+s.Target), func(ctx context.Context, w host.Writer) error {
			return c.create(ctx, w, argv.Of().Joined("--branch", branch))
		})
		return plan, err
	}
	plan.Comment = "Repository already exists at " + s.Target
	status, err := c.Status(ctx, env.Host)
	if err != nil || branch == "" || branch == status.Branch {
		return plan, err
	}
	refs, err := c.Refs(ctx, env.Host)
	if status.Branch == "" && refs.Commit(git.Tags+branch) == refs["HEAD"] { // git clone takes a tag for a branch.
		return plan, err
	}
	plan.Comment, plan.Pending = "Branch changed to '"+branch+"'", "Branch would be changed to '"+branch+"'"
	plan.Add(states.Changed("branch", value.OrNone(status.Branch), branch), func(ctx context.Context, w host.Writer) error {
		return c.Do(ctx, w, "checkout", "--quiet", branch, "--")
	})
	return plan, err
}

// Present makes sure that a folder is a repository, with git init.
type Present struct {
	Name           string    `arg:"name,required"`       // The folder.
	Force          bool      `arg:"force"`               // Delete what a folder that is not a repository holds.
	Bare           bool      `arg:"bare" default:"true"` // Make one with no working tree.
	Template       string    `arg:"template"`            // A folder of files for the new repository.
	SeparateGitDir string    `arg:"separate_git_dir"`    // Where to keep what would be in .git.
	Shared         args.Text `arg:"shared"`              // As git init's --shared: True, group, all or a mode.
	Account
}

// Plan implements states.State.
func (s Present) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	r, err := s.repository(s.Name)
	if err != nil || r.Exists(env.Host, s.Bare) {
		return states.Plan{Comment: "Repository " + s.Name + " is already present"}, err
	}
	kind := "repository"
	if s.Bare {
		kind = "bare repository"
	}
	plan.Comment, plan.Pending = "Initialized "+kind+" in "+s.Name, "New "+kind+" would be created"
	err = makeRoom(ctx, env.Host, &plan, r, s.Force, "force", "forced init")
	plan.Add(value.MapOf("new", s.Name), func(ctx context.Context, w host.Writer) error {
		return r.Outside().Do(ctx, w, argv.Of("init", "--quiet").If(s.Bare, "--bare").Joined("--template", s.Template).
			Joined("--separate-git-dir", s.SeparateGitDir).Joined("--shared", strings.ToLower(string(s.Shared))).Add("--", s.Name)...)
	})
	return plan, err
}
