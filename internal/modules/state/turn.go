package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/natron-cm/natron/internal/host"
)

// A run puts its token in this variable, so that a run started by one of its commands
// can tell that it would wait for ever.
const tokenVariable = "NATRON_STATE_RUN"

const (
	lockName = "state.lock"
	lockPoll = 20 * time.Millisecond
)

type turnKey struct{}

// takeTurn waits until no other state run is under way on the host, in any process.
// A run that a state starts through module.run is part of the one that holds the turn.
func takeTurn(ctx context.Context, cacheDir string, h host.Writer) (context.Context, func(), error) {
	if ctx.Value(turnKey{}) != nil {
		return ctx, func() {}, nil
	}
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("a state run needs to write in cachedir: %w", err)
	}
	lock, holder := flock.New(filepath.Join(cacheDir, lockName)), filepath.Join(cacheDir, "state.holder")
	held, err := lock.TryLock()
	if err == nil && !held {
		if token, _ := os.ReadFile(holder); len(token) > 0 && string(token) == os.Getenv(tokenVariable) {
			return nil, nil, errors.New("a command of a state run started this one, so it would wait for ever; pass concurrent=True, or use module.run")
		}
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("waiting for other state runs: %w", err)
	}
	release := func() { _ = lock.Unlock() } // Closing the file frees the lock in any case.
	token := rand.Text()
	if err := overwrite(holder, token); err != nil {
		release()
		return nil, nil, err
	}
	h.Setenv(tokenVariable, &token)
	return context.WithValue(ctx, turnKey{}, true), release, nil
}

// IsRunning reports whether a state run is under way on the host, in any process.
func IsRunning(cacheDir string) bool {
	lock := flock.New(filepath.Join(cacheDir, lockName))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// overwrite does not truncate, which would make ext4 flush the file; tokens have one length.
func overwrite(path, token string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(token)
	return errors.Join(err, file.Close())
}
