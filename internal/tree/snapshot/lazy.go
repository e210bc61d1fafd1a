package snapshot

import (
	"context"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
)

// Lazy remembers each answer that the trees give. All the hosts of one job thus get the
// same version of a pillar file, read and hashed once, and files that none uses cost nothing.
func Lazy(trees tree.Environments) tree.Environments { return &lazyEnvironments{Environments: trees} }

type lazyEnvironments struct {
	tree.Environments
	shelf *Shelf // May be nil.
	trees once[tree.Tree]
}

func (l *lazyEnvironments) Tree(ctx context.Context, environment string) (tree.Tree, error) {
	return l.trees.get(environment, func() (tree.Tree, error) {
		inner, err := l.Environments.Tree(ctx, environment)
		if err != nil {
			return nil, err
		}
		return &lazyTree{Tree: inner, shelf: l.shelf}, nil
	})
}

type lazyTree struct {
	tree.Tree
	shelf    *Shelf
	entries  once[tree.Entry]
	listings once[[]tree.Entry]
	contents once[*contents]
	paths    once[string]
}

func (l *lazyTree) Stat(ctx context.Context, name string) (tree.Entry, error) {
	return l.entries.get(name, func() (tree.Entry, error) { return l.Tree.Stat(ctx, name) })
}

func (l *lazyTree) List(ctx context.Context, dir string) ([]tree.Entry, error) {
	entries, err := l.listings.get(dir, func() ([]tree.Entry, error) { return l.Tree.List(ctx, dir) })
	return slices.Clone(entries), err
}

func (l *lazyTree) Read(ctx context.Context, name string) ([]byte, error) {
	c, err := l.read(ctx, name)
	return c.data, err
}

func (l *lazyTree) Sum(ctx context.Context, name string) (tree.Sum, error) {
	c, err := l.read(ctx, name)
	return c.sum(), err
}

func (l *lazyTree) read(ctx context.Context, name string) (*contents, error) {
	return l.contents.get(name, func() (*contents, error) { return l.shelf.read(ctx, l.Tree, name) })
}

func (l *lazyTree) Path(name string) string {
	path, _ := l.paths.get(name, func() (string, error) { return l.Tree.Path(name), nil })
	return path
}

// once computes one answer for each name.
type once[T any] struct{ answers sync.Map }

func (o *once[T]) get(name string, compute func() (T, error)) (T, error) {
	answer, ok := o.answers.Load(name)
	if !ok {
		answer, _ = o.answers.LoadOrStore(name, sync.OnceValues(compute))
	}
	return answer.(func() (T, error))()
}
