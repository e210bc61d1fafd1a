package gitroots

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/command"
)

const gitTimeout = 5 * time.Minute

// mirror is a bare copy of one remote. It is driven through the git program, so that
// ssh configuration, credential helpers and proxies work as they do for the master's user.
type mirror struct {
	config.GitRemote
	dir string
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func (m mirror) git(ctx context.Context, env []string, words ...string) (string, error) {
	spec := command.Tool(append([]string{"git", "--git-dir", m.dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.autocrlf=false"}, words...)...)
	spec.Env, spec.Timeout = append(append(spec.Env, env...), "GIT_TERMINAL_PROMPT=0"), gitTimeout
	if m.Privkey != "" {
		spec.Env = append(spec.Env, "GIT_SSH_COMMAND="+shellquote.Join("ssh", "-o", "IdentitiesOnly=yes", "-i", m.Privkey))
	}
	result, err := command.System{}.Run(ctx, spec)
	if err != nil {
		return "", err
	}
	return result.Stdout, result.Err()
}

func (m mirror) exists() bool {
	_, err := os.Stat(filepath.Join(m.dir, "HEAD"))
	return err == nil
}

func (m mirror) fetch(ctx context.Context) error {
	if !m.exists() {
		if err := os.MkdirAll(m.dir, 0o700); err != nil {
			return err
		}
		if _, err := m.git(ctx, nil, "init", "--quiet", "--bare"); err != nil {
			return err
		}
	}
	// The URL can hold a password, so it goes in the environment and not on the command line.
	remote := []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=remote.origin.url", "GIT_CONFIG_VALUE_0=" + m.URL}
	_, err := m.git(ctx, remote, "fetch", "--quiet", "--atomic", "--prune", "--no-write-fetch-head", "origin", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	return err
}

// ref is a branch or a tag.
type ref struct{ name, commit string }

// refs lists the branches, then the tags that no branch has the name of.
func (m mirror) refs(ctx context.Context) (found []ref, err error) {
	if !m.exists() {
		return nil, nil
	}
	out, err := m.git(ctx, nil, "for-each-ref", "--format=%(refname:lstrip=2) %(objecttype) %(objectname) %(*objecttype) %(*objectname)", "refs/heads", "refs/tags")
	seen := map[string]bool{}
	for line := range strings.Lines(out) {
		// An annotated tag ends with what it points to.
		if words := strings.Fields(line); words[len(words)-2] == "commit" && !seen[words[0]] {
			seen[words[0]], found = true, append(found, ref{words[0], words[len(words)-1]})
		}
	}
	return found, err
}

// checkout writes the served part of a commit to a folder below parent, once. That folder never changes afterwards.
func (m mirror) checkout(ctx context.Context, parent, commit string) (string, error) {
	folder := filepath.Join(parent, digest(commit, m.Root, m.Mountpoint))
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return folder, err
	}
	scratch := folder + ".new"
	defer os.RemoveAll(scratch)
	files := filepath.Join(scratch, "files")
	served := filepath.Join(files, filepath.Clean("/"+strings.TrimPrefix(m.Mountpoint, "salt://")))
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(served, 0o755)); err != nil {
		return "", err
	}
	source := commit + ":" + strings.Trim(m.Root, "/")
	// A branch without the root folder is empty, as in Salt.
	if _, absent := m.git(ctx, nil, "cat-file", "-e", source); absent == nil {
		env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"), "GIT_WORK_TREE=" + served}
		if _, err := m.git(ctx, env, "read-tree", "--reset", "-u", source); err != nil {
			return "", err
		}
	} else if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err := removeEscapingLinks(files); err != nil {
		return "", err
	}
	return folder, os.Rename(files, folder)
}

// removeEscapingLinks keeps a commit from serving the master's own files.
func removeEscapingLinks(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			if _, unreachable := root.Stat(name); unreachable != nil {
				return root.Remove(name)
			}
		}
		return err
	})
}
