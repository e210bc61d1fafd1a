package pillar

import (
	"context"
	"errors"
	"io/fs"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Reads is the grains and files that a pillar was made from, also if it failed. The zero Reads is ready for use.
type Reads struct{ inputs map[input]bool }

func (r *Reads) add(inputs ...input) {
	if r == nil {
		return
	}
	if r.inputs == nil {
		r.inputs = map[input]bool{}
	}
	for _, in := range inputs {
		r.inputs[in] = true
	}
}

// Grain reports whether the pillar can depend on a top-level grain.
func (r *Reads) Grain(key value.Value) bool {
	name, isText := key.(string)
	return isText && r.inputs[input{kind: grainInput, name: name}] || r.inputs[input{kind: grainInput, whole: true}]
}

// Beyond reports whether r has a file that other lacks: an SLS file, a Hiera level's, or one that a template imported.
func (r *Reads) Beyond(ctx context.Context, other *Reads, trees tree.Environments) bool {
	for in := range r.inputs {
		if in.kind != contentsInput || other.inputs[in] {
			continue
		}
		t, err := trees.Tree(ctx, in.environment)
		if err == nil {
			_, err = t.Stat(ctx, in.name)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return false
}

// grainReader notes the grains that top file targets and Hiera's variables read.
type grainReader struct{ reads *Reads }

func (g grainReader) Read(key string) { g.reads.add(input{kind: grainInput, name: key}) }

func (g grainReader) ReadAll() { g.reads.add(input{kind: grainInput, whole: true}) }

// facts returns the grains for a use that is no render, and so has no recorder.
func (c *compiler) facts() *value.Map {
	if c.Reads == nil {
		return c.grains
	}
	watched := c.grains.Clone()
	watched.Watch(grainReader{c.Reads})
	return watched
}
