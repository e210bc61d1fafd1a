// Package revision copies the files of a git revision into a folder. It uses only git's commands
// that read objects, so no hook, filter or transport runs, and the work tree and index stay as they are.
package revision

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a git work tree.
type Repository struct {
	Top string // Its top folder, with links resolved.
}

// Find returns the repository that holds dir.
func Find(ctx context.Context, dir string) (Repository, error) {
	top, err := Repository{Top: dir}.line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Repository{}, fmt.Errorf("%s: %w", dir, err)
	}
	return Repository{Top: filepath.FromSlash(top)}, nil
}

// Commit returns the id of the commit that a name such as origin/main stands for.
func (r Repository) Commit(ctx context.Context, name string) (string, error) {
	id, err := r.line(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("there is no revision %q; a shallow clone may have to fetch it first (%w)", name, err)
	}
	return id, nil
}

// Relative gives a file's path from the top of the repository, if it is within it.
func (r Repository) Relative(file string) (string, bool) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", false
	}
	// Links are resolved only down to the top. Those below it are the revision's own business.
	top, err := os.Stat(r.Top)
	for above := file; err == nil; above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, top) {
			relative, err := filepath.Rel(above, file)
			return relative, err == nil
		}
		if above == filepath.Dir(above) {
			break
		}
	}
	return "", false
}

func (r Repository) git(ctx context.Context, words ...string) (*exec.Cmd, *bytes.Buffer) {
	// A pull request can hold a folder that looks like a bare repository, with a configuration of its own.
	guards := []string{"--no-pager", "--no-replace-objects", "--literal-pathspecs", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false", "-C", r.Top}
	cmd := exec.CommandContext(ctx, "git", append(guards, words...)...)
	// A hook sets GIT_DIR, which would make any folder the top. A partial clone would fetch what it lacks.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_WORK_TREE=")
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	stderr := &bytes.Buffer{}
	cmd.Stderr = stderr
	return cmd, stderr
}

func (r Repository) line(ctx context.Context, words ...string) (string, error) {
	cmd, stderr := r.git(ctx, words...)
	said, err := cmd.Output()
	return strings.TrimSuffix(string(said), "\n"), failure(err, stderr)
}

// stream gives read the output of a command as it comes. If read fails, the command is ended.
func (r Repository) stream(ctx context.Context, input string, read func(*bufio.Reader) error, words ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, stderr := r.git(ctx, words...)
	cmd.Stdin = strings.NewReader(input)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = read(bufio.NewReader(stdout)); err != nil {
		cancel()
	}
	if ended := cmd.Wait(); err == nil || stderr.Len() > 0 {
		err = errors.Join(err, failure(ended, stderr))
	}
	return err
}

func failure(err error, stderr *bytes.Buffer) error {
	if err != nil && stderr.Len() > 0 {
		return fmt.Errorf("git: %s", strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	}
	return err
}
