package jinja

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// A blockSource is one template's version of a block. An instance lists the child's first.
type blockSource struct {
	unit  *unit
	block *syntax.Block
}

func (in *instance) addBlocks(u *unit) {
	for _, block := range u.Blocks {
		if in.blocks == nil {
			in.blocks = map[string][]blockSource{}
		}
		if source := (blockSource{u, block}); !slices.Contains(in.blocks[block.Name], source) {
			in.blocks[block.Name] = append(in.blocks[block.Name], source)
		}
	}
}

func (f *frame) runExtends(n *syntax.Extends) error {
	if f.instance.parent != nil {
		return f.fail(n, errors.New("a template can extend only one other"))
	}
	name, err := f.eval(n.Template)
	if err != nil {
		return err
	}
	parent, err := f.load(name)
	if err != nil {
		return f.failVia(n, "extended", err)
	}
	f.instance.addBlocks(parent)
	f.instance.parent, f.instance.extends, f.muted = parent, n, true
	return nil
}

func (f *frame) runBlock(n *syntax.Block) error {
	if f.muted {
		return nil
	}
	in := f.instance
	if n.Scoped {
		in = f.withContext(n.Visible)
		in.blocks = f.instance.blocks
	}
	versions := in.blocks[n.Name]
	if versions[0].block.Required {
		return f.fail(n, fmt.Errorf("block %q is required, but no template that extends this one has it", n.Name))
	}
	return f.fail(n, (&blockReference{in, versions}).write(f.renderer))
}

// A blockReference is super, or an attribute of self: a block and those that it replaces.
type blockReference struct {
	instance *instance
	versions []blockSource
}

func (*blockReference) TypeName() string { return "BlockReference" }
func (*blockReference) Repr() string     { return "<BlockReference>" }

func (b *blockReference) Attr(name string) (value.Value, bool) {
	return &blockReference{b.instance, b.versions[1:]}, name == "super" && len(b.versions) > 1
}

func (b *blockReference) write(r *renderer) error {
	if err := r.descend(); err != nil {
		return err
	}
	defer r.ascend()
	block := b.versions[0].block
	scope, f := block.Function.Scope, r.newFrame(b.versions[0].unit, b.instance, block.Function)
	if v := scope.Implicit[syntax.SelfName]; v != nil {
		f.provide(v, &templateReference{f})
	}
	if v := scope.Implicit[syntax.SuperName]; v != nil {
		super, found := b.Attr("super")
		if !found {
			super = f.undefined(block, fmt.Sprintf("block %q has no parent for super", block.Name))
		}
		f.provide(v, super)
	}
	return f.run(scope.Body)
}

func (b *blockReference) invoke(c *Call) (value.Value, error) {
	if err := c.Unpack(); err != nil {
		return nil, err
	}
	start := c.frame.mark()
	err := b.write(c.frame.renderer)
	return c.frame.rendered(start), err
}

// A templateReference is self.
type templateReference struct{ frame *frame }

func (*templateReference) TypeName() string          { return "TemplateReference" }
func (*templateReference) Repr() string              { return "<TemplateReference>" }
func (t *templateReference) Names() iter.Seq[string] { return maps.Keys(t.frame.instance.blocks) }

func (t *templateReference) Attr(name string) (value.Value, bool) {
	versions, found := t.frame.instance.blocks[name]
	return &blockReference{t.frame.instance, versions}, found
}
