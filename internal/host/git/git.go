// Package git reads and changes git repositories through the git program.
package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

// Prefixes of the full names of refs.
const (
	Heads = "refs/heads/"
	Tags  = "refs/tags/"
)

// Repository is a folder that git runs in.
type Repository struct {
	Folder  string // Empty for commands that need none.
	User    string // Who git runs as.
	options []string
	env     []string
}

// Outside returns the same user and credentials, for a command that needs no repository.
func (r Repository) Outside() Repository {
	r.Folder = ""
	return r
}

func (r Repository) spec(arguments []string) command.Spec {
	spec := command.Tool(slices.Concat([]string{"git"}, r.options, arguments)...)
	if spec.RunAs, spec.Dir = r.User, r.Folder; r.Folder == "" {
		spec.Dir = "/" // The user may not be able to enter ours, which may be in a repository too.
	}
	// Without optional locks, git status does not rewrite the index.
	spec.Env = slices.Concat(spec.Env, []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}, r.env)
	spec.Unset = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
	return spec
}

// Do runs a command that changes something.
func (r Repository) Do(ctx context.Context, w host.Writer, arguments ...string) error {
	return w.Do(ctx, r.spec(arguments))
}

// Ask runs a command that only reads, and for which the exit code 1 means no, or nothing.
func (r Repository) Ask(ctx context.Context, h host.Reader, arguments ...string) (output string, yes bool, err error) {
	result, err := h.Query(ctx, r.spec(arguments))
	if err != nil || result.Code == 1 && result.Stderr == "" {
		return "", false, err
	}
	return strings.TrimSuffix(result.Stdout, "\n"), result.Code == 0, result.Err()
}

// Exists reports whether the folder itself is a repository of the given kind, and not merely within one.
func (r Repository) Exists(h host.Reader, bare bool) bool {
	if bare {
		return files.Exists(h, filepath.Join(r.Folder, "HEAD")) && files.IsDir(h, filepath.Join(r.Folder, "refs"))
	}
	return files.Exists(h, filepath.Join(r.Folder, ".git"))
}

// Commit returns the id of the commit that a revision names, or "" if the repository does not have it.
func (r Repository) Commit(ctx context.Context, h host.Reader, revision string) (string, error) {
	id, _, err := r.Ask(ctx, h, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	return id, err
}

// Refs maps the full names of refs to object ids. An annotated tag's commit is under its name and ^{}.
type Refs map[string]string

// Commit returns the commit that a ref leads to, or "".
func (refs Refs) Commit(name string) string {
	if peeled, found := refs[name+"^{}"]; found {
		return peeled
	}
	return refs[name]
}

// Under lists the refs with a prefix, in order and without it.
func (refs Refs) Under(prefix string) (names []string) {
	for ref := range refs {
		if name, found := strings.CutPrefix(ref, prefix); found && !strings.HasSuffix(name, "^{}") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Refs lists the repository's own refs.
func (r Repository) Refs(ctx context.Context, h host.Reader) (Refs, error) {
	return r.refs(ctx, h, "show-ref", "--head", "--dereference")
}

// RemoteRefs lists the refs at a URL.
func (r Repository) RemoteRefs(ctx context.Context, h host.Reader, url string) (Refs, error) {
	refs, err := r.Outside().refs(ctx, h, "ls-remote", "--", url)
	if err != nil && ctx.Err() == nil { // An earlier state may bring the key, the host's key or the repository.
		return nil, host.Absentf("Failed to check remote refs: %w", err)
	}
	return refs, err
}

func (r Repository) refs(ctx context.Context, h host.Reader, arguments ...string) (Refs, error) {
	output, _, err := r.Ask(ctx, h, arguments...)
	refs := Refs{}
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs[fields[1]] = fields[0]
		}
	}
	return refs, err
}

// Status is the state of a working tree.
type Status struct {
	Branch string // Empty if HEAD is detached.
	Dirty  bool   // A tracked file, submodules aside, has uncommitted changes.
}

// Status looks at the working tree.
func (r Repository) Status(ctx context.Context, h host.Reader) (status Status, err error) {
	output, _, err := r.Ask(ctx, h, "status", "--porcelain=v2", "--branch", "--untracked-files=no", "--ignore-submodules=all")
	for line := range strings.Lines(output) {
		if branch, found := strings.CutPrefix(strings.TrimSpace(line), "# branch.head "); found && branch != "(detached)" {
			status.Branch = branch
		}
		status.Dirty = status.Dirty || line[0] != '#'
	}
	return status, err
}

// Setting is one value of a configuration key.
type Setting struct{ Key, Value string }

// Settings runs git config with arguments that list keys and values.
func (r Repository) Settings(ctx context.Context, h host.Reader, arguments ...string) (all []Setting, err error) {
	output, _, err := r.Ask(ctx, h, append([]string{"config", "--null"}, arguments...)...)
	for entry := range strings.SplitSeq(output, "\x00") {
		if key, text, _ := strings.Cut(entry, "\n"); key != "" {
			all = append(all, Setting{key, text})
		}
	}
	return all, err
}

// CheckNames refuses names of branches, revisions and remotes that git would read as options.
func CheckNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("%q cannot name a branch, revision or remote: it starts with -", name)
		}
	}
	return nil
}
