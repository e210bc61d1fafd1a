package pillar

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

type inputKind uint8

const (
	grainInput inputKind = iota
	trustedInput
	optionInput
	contentsInput
	statInput
	listInput
	pathInput
	environmentsInput
)

// input is one question that a render asked of the world.
type input struct {
	kind        inputKind
	whole       bool // It read all of the map, not one key.
	environment string
	name        string
}

// answer appends what the question gives for this host, now.
func (c *compiler) answer(ctx context.Context, out []byte, in input) ([]byte, error) {
	switch in.kind {
	case grainInput:
		return keyAnswer(out, c.grains, in)
	case trustedInput:
		return keyAnswer(out, c.scope.Trusted, in)
	case optionInput:
		return keyAnswer(out, c.scope.Config.Opts, in)
	case environmentsInput:
		return append(out, strings.Join(c.Trees.Names(), "\x00")...), nil
	default:
	}
	t, err := c.Trees.Tree(ctx, in.environment)
	if err != nil {
		return nil, err
	}
	var text string
	switch in.kind {
	case contentsInput:
		text, err = sumAnswer(t.Sum(ctx, in.name))
	case statInput:
		entry, failure := t.Stat(ctx, in.name)
		text, err = entriesAnswer([]tree.Entry{entry}, failure)
	case listInput:
		text, err = entriesAnswer(t.List(ctx, in.name))
	default:
		text = t.Path(in.name)
	}
	return append(out, text...), err
}

func keyAnswer(out []byte, m *value.Map, in input) ([]byte, error) {
	if in.whole && m != nil {
		return value.AppendEncoded(out, m)
	}
	if v, found := m.Get(in.name); found {
		return value.AppendEncoded(out, v)
	}
	return out, nil
}

// A missing file is an answer too: the render depends on its staying away.
func sumAnswer(sum tree.Sum, err error) (string, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(sum[:]), err
}

func entriesAnswer(entries []tree.Entry, err error) (string, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	text := []byte(strconv.Itoa(len(entries)))
	for _, e := range entries {
		text = fmt.Appendf(text, "\x00%s\x00%s\x00%d %d", e.Name, e.Link, e.Mode, e.Size)
	}
	return string(text), err
}

// recorder collects a render's inputs, in the order that it first read them.
type recorder struct {
	inputs []input
	// seen holds the answers that files gave, as a file can change while it is being rendered.
	seen     map[input]string
	bytes    int  // Of the files that were read.
	volatile bool // It read something that cannot be asked again.
}

func (r *recorder) record(in input, answer string, err error) {
	earlier, again := r.seen[in]
	r.volatile = r.volatile || err != nil || again && earlier != answer
	if !again {
		r.inputs, r.seen[in] = append(r.inputs, in), answer
	}
}

type watcher struct {
	*recorder
	kind inputKind
}

func (w watcher) Read(key string) { w.record(input{kind: w.kind, name: key}, "", nil) }

func (w watcher) ReadAll() { w.record(input{kind: w.kind, whole: true}, "", nil) }

type recordedTrees struct {
	trees    tree.Environments
	recorder *recorder
}

func (t recordedTrees) Names() []string {
	names := t.trees.Names()
	t.recorder.record(input{kind: environmentsInput}, strings.Join(names, "\x00"), nil)
	return names
}

func (t recordedTrees) Tree(ctx context.Context, environment string) (tree.Tree, error) {
	inner, err := t.trees.Tree(ctx, environment)
	if err != nil {
		t.recorder.volatile = true
		return nil, err
	}
	return recordedTree{inner, environment, t.recorder}, nil
}

type recordedTree struct {
	tree        tree.Tree
	environment string
	recorder    *recorder
}

func (t recordedTree) record(kind inputKind, name string) func(answer string, err error) {
	return func(answer string, err error) {
		t.recorder.record(input{kind: kind, environment: t.environment, name: name}, answer, err)
	}
}

func (t recordedTree) Stat(ctx context.Context, name string) (tree.Entry, error) {
	entry, err := t.tree.Stat(ctx, name)
	t.record(statInput, name)(entriesAnswer([]tree.Entry{entry}, err))
	return entry, err
}

func (t recordedTree) List(ctx context.Context, dir string) ([]tree.Entry, error) {
	entries, err := t.tree.List(ctx, dir)
	t.record(listInput, dir)(entriesAnswer(entries, err))
	return entries, err
}

func (t recordedTree) Sum(ctx context.Context, name string) (tree.Sum, error) {
	sum, err := t.tree.Sum(ctx, name)
	t.record(contentsInput, name)(sumAnswer(sum, err))
	return sum, err
}

func (t recordedTree) Read(ctx context.Context, name string) ([]byte, error) {
	data, err := t.tree.Read(ctx, name)
	t.recorder.bytes += len(data)
	t.record(contentsInput, name)(sumAnswer(sha256.Sum256(data), err))
	return data, err
}

func (t recordedTree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	t.recorder.volatile = true
	return t.tree.Open(ctx, name)
}

func (t recordedTree) Path(name string) string {
	path := t.tree.Path(name)
	t.record(pathInput, name)(path, nil)
	return path
}
