// Package host is the way to the operating system. Its subpackages each know one part
// of it: their functions take a Reader if they only look, and a Writer if they change it.
// A state's plan holds only a Reader, so a dry run cannot change anything.
package host

import (
	"context"
	"io/fs"
	"sync"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/memo"
)

// Platform holds the grains that choose among providers.
type Platform struct {
	Kernel   string // Linux, FreeBSD or Windows.
	OS       string
	OSFamily string
	Release  string
	Codename string
	Arch     string // The osarch grain.
	Init     string
}

// Defaults are what a state's runas and umask arguments ask of everything that it does.
type Defaults struct {
	RunAs    string
	Password string // That user's, on Windows.
	Umask    *fs.FileMode
}

// Reader looks at the host, for the length of one job.
type Reader struct {
	Platform Platform
	Defaults Defaults
	runner   command.Runner
	cache    *memo.Store
	forecast *memo.Store
	environ  *environment
}

// Writer changes the host.
type Writer struct{ Reader }

// New opens the host for one job.
func New(platform Platform, runner command.Runner) Writer {
	return Writer{Reader{Platform: platform, runner: runner, cache: &memo.Store{}, forecast: &memo.Store{}, environ: &environment{}}}
}

// Query runs a program that changes nothing.
func (r Reader) Query(ctx context.Context, spec command.Spec) (command.Result, error) {
	if spec.RunAs == "" {
		spec.RunAs = r.Defaults.RunAs
	}
	if spec.Password == "" && (r.Defaults.RunAs == "" || r.Defaults.RunAs == spec.RunAs) {
		spec.Password = r.Defaults.Password
	}
	if spec.Umask == nil {
		spec.Umask = r.Defaults.Umask
	}
	return r.runner.Run(ctx, r.environ.applyTo(spec))
}

// Output runs a program that changes nothing and must succeed, and returns what it printed.
func (r Reader) Output(ctx context.Context, spec command.Spec) (string, error) {
	return succeeded(r.Query(ctx, spec))
}

// LookPath finds a program.
func (r Reader) LookPath(program string) (string, error) { return r.runner.LookPath(program) }

// Run runs a program that may change anything, and so drops what is Cached.
func (w Writer) Run(ctx context.Context, spec command.Spec) (command.Result, error) {
	defer w.cache.Clear()
	return w.Query(ctx, spec)
}

// Do is Run for a program that must succeed.
func (w Writer) Do(ctx context.Context, spec command.Spec) error {
	_, err := succeeded(w.Run(ctx, spec))
	return err
}

func succeeded(result command.Result, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return result.Stdout, result.Err()
}

type cached[T any] struct {
	sync.Mutex
	loaded bool
	value  T
}

// Cached returns what load gave for the type T, unless a Writer has run a program since.
func Cached[T any](r Reader, load func() (T, error)) (T, error) {
	slot := memo.Of[cached[T]](r.cache)
	slot.Lock()
	defer slot.Unlock()
	var err error
	if !slot.loaded {
		slot.value, err = load()
		slot.loaded = err == nil
	}
	return slot.value, err
}

// Forget drops what is Cached, after a change that was made without running a program.
func (w Writer) Forget() { w.cache.Clear() }

// StandIn returns the job's Runner if that is also a T. So a test stands in for system calls as it does for programs.
func StandIn[T any](r Reader) (T, bool) {
	system, ok := r.runner.(T)
	return system, ok
}
