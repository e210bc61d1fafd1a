package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Chunk is one state to run: a declaration, or one of its names.
type Chunk struct {
	states.Ref  // Its Args hold no requisites.
	Declaration *Declaration
	NameEntry   value.Entry
	Order       float64
	Requisites  []Requisite // By kind. One may stand for several: see EachRequisite.
	Problems    diag.List   // An error here fails this state alone.
	Index       int         // Its place among the run's chunks, by Order.

	links     []*linkArgument // Its requisite arguments, as written.
	nameOrder int
	askers    *Requisite // The other ends of the prereqs on it, joined.
	groups    []*Group   // Those that it is in, and that have dependents.
}

// linkArgument is a requisite argument. All of a state's names share it, but for those that replace it.
type linkArgument struct {
	value.Entry
	writers []*Chunk // Of an _in form, by Index.
}

// EachRequisite iterates over the requisites one by one, each with the reference and the place that it has from its writer.
func (c *Chunk) EachRequisite(yield func(Requisite) bool) {
	for _, r := range c.Requisites {
		if r.parts == nil && !yield(r) {
			return
		}
		for _, part := range r.parts {
			if !yield(part) {
				return
			}
		}
	}
}

// Required iterates over the states that this one requires or watches.
func (c *Chunk) Required(yield func(*states.Ref) bool) {
	for _, requisite := range c.Requisites {
		if requisite.Kind > states.WatchAny {
			return
		}
		for _, target := range requisite.Targets.Chunks {
			if !yield(&target.Ref) {
				return
			}
		}
	}
}

// Dependents iterates over the states that require or watch this one by its own id or name.
func (c *Chunk) Dependents(yield func(*states.Ref) bool) {
	for _, group := range c.groups {
		for _, dependent := range group.dependents {
			if !yield(dependent) {
				return
			}
		}
	}
}

// Pos is where the state is declared.
func (c *Chunk) Pos() diag.Pos { return c.Declaration.File.at(c.Declaration.TypeOrigin) }

// Chunks expands and orders the declarations as they are written: extend, exclude, use
// and requisites are not applied. It is what state.show_low_sls prints.
func (h *High) Chunks() []*Chunk { return chunksOf(h.Declarations) }

func chunksOf(declarations []*Declaration) []*Chunk {
	chunks := make([]*Chunk, 0, len(declarations))
	for _, d := range declarations {
		chunk, names := newChunk(d)
		if len(names) == 0 {
			chunks = append(chunks, chunk)
		}
		for i, name := range names {
			chunks = append(chunks, chunk.named(name, i+1))
		}
	}
	sortChunks(chunks)
	return chunks
}

func newChunk(d *Declaration) (c *Chunk, names []value.Entry) {
	c = &Chunk{
		Ref:         states.Ref{ID: d.ID, Name: d.ID, Module: d.Module, Function: d.Function, SLS: d.File.SLS, Saltenv: d.File.Saltenv, Args: value.NewMap(len(d.Args))},
		Declaration: d, NameEntry: value.Entry{Key: "name", Value: d.ID, Origin: d.Origin},
	}
	for _, e := range d.Args {
		if list, ok := e.Value.(*value.List); ok && e.Key == "names" {
			for i, item := range list.Items {
				names = append(names, value.Entry{Key: "name", Value: item, Origin: list.Origin(i)})
			}
			continue
		}
		if earlier := c.Args.Entry(e.Key); earlier != nil && !value.Equal(earlier.Value, e.Value) {
			c.repeated(e, earlier)
		}
		c.setArgument(e)
	}
	if name := c.Args.Entry("name"); name != nil {
		c.takeName(*name)
		c.Args.Delete("name")
	}
	if len(names) > 1 {
		seen := value.NewMap(len(names))
		names = slices.DeleteFunc(names, func(name value.Entry) bool {
			defer seen.Set(value.Repr(name.Value), nil)
			return seen.Has(value.Repr(name.Value))
		})
	}
	return c, names
}

func (c *Chunk) repeated(e value.Entry, earlier *value.Entry) {
	file := c.Declaration.File
	problem := diag.Errorf(file.at(e.Origin), "the state %q gives %q more than once, with different values", c.ID, value.Str(e.Key))
	if problem.Help = "remove one; the first is at " + file.at(earlier.Origin).String(); problem.Pos.Line == earlier.Origin.Pos().Line {
		problem.Help = "a loop repeats this line: put the loop around the whole state, with an id for each turn"
	}
	if len(c.Problems) == 0 {
		c.Problems = append(c.Problems, problem)
	}
}

func (c *Chunk) setArgument(e value.Entry) {
	if _, _, isRequisite := states.ParseRequisite(value.Str(e.Key)); isRequisite {
		c.links = append(c.links, &linkArgument{Entry: e})
	} else {
		c.Args.Put(e)
	}
}

// takeName follows Salt, where a name that is not text gives way to the id.
func (c *Chunk) takeName(e value.Entry) {
	if name, ok := e.Value.(string); ok {
		c.Name, c.NameEntry = name, e
	} else if e.Value != nil {
		c.Problems = append(c.Problems, diag.Warningf(c.Declaration.File.at(e.Origin),
			"name is a %s and not text, so the id %q is used as the name", value.TypeName(e.Value), c.ID).WithHelp("put it in quotes"))
	}
}

// named returns the chunk for one item of names, which may bring arguments of its own.
func (c *Chunk) named(name value.Entry, position int) *Chunk {
	one := *c
	one.NameEntry, one.nameOrder = name, position
	one.links, one.Problems = slices.Clip(c.links), slices.Clip(c.Problems)
	if m, ok := name.Value.(*value.Map); ok && m.Len() > 0 {
		first := m.Entries()[0]
		one.NameEntry.Value, one.Args = first.Key, c.Args.Clone()
		overrides, isList := value.Sequence(first.Value)
		if !isList {
			overrides = []value.Value{first.Value}
		}
		for _, override := range overrides {
			one.override(override, first.Origin)
		}
	}
	one.Name = value.Str(one.NameEntry.Value)
	return &one
}

func (c *Chunk) override(arguments value.Value, origin *value.Origin) {
	m, ok := arguments.(*value.Map)
	if !ok && arguments != nil {
		c.Problems = append(c.Problems, diag.Errorf(c.Declaration.File.at(origin), "an item of names takes a list of arguments, not a %s", value.TypeName(arguments)))
	}
	for _, e := range m.Entries() {
		if e.Key == "name" {
			c.NameEntry = e
			continue
		}
		// In Salt a state's _in forms bind its id, and so hold for every name.
		_, inward, _ := states.ParseRequisite(value.Str(e.Key))
		c.links = slices.DeleteFunc(slices.Clone(c.links), func(l *linkArgument) bool { return l.Key == e.Key && !inward })
		c.setArgument(e)
	}
}

// sortChunks gives each chunk its number and place, by Salt's rules.
func sortChunks(chunks []*Chunk) {
	const spare, afterAll = 100, 1000000
	unnumbered := 1
	for _, c := range chunks {
		if n, ok := c.writtenOrder().(int); ok && n >= unnumbered {
			unnumbered = n + spare
		}
	}
	for _, c := range chunks {
		c.Order = float64(unnumbered)
		switch order := c.writtenOrder().(type) {
		case int:
			c.Order = float64(order)
		case float64:
			c.Order = order
		case nil:
			c.nameOrder = 0
		default:
			switch order {
			case "first":
				c.Order = 0
			case "last":
				c.Order += afterAll
			default:
				c.Problems = append(c.Problems, diag.Warningf(c.Declaration.File.at(c.Args.Entry("order").Origin),
					"order is %s and not a number, first or last, so the state runs after the numbered ones", value.Repr(order)))
			}
		}
		if c.Order < 0 {
			c.Order += float64(unnumbered + afterAll)
		}
	}
	slices.SortStableFunc(chunks, func(a, b *Chunk) int {
		if order := cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.nameOrder, b.nameOrder)); order != 0 {
			return order
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for i, c := range chunks {
		c.Index = i
	}
}

func (c *Chunk) writtenOrder() value.Value {
	if order, given := c.Args.Get("order"); given || c.Declaration.AutoOrder == 0 {
		return order
	}
	return c.Declaration.AutoOrder
}

// Value gives the chunk as state.show_low_sls and state.show_lowstate print it.
func (c *Chunk) Value() *value.Map {
	low := value.MapOf("state", c.Module, "name", c.NameEntry.Value, "__sls__", c.SLS, "__env__", c.Saltenv, "__id__", c.ID)
	low.Update(c.Args)
	for _, l := range c.links {
		low.Put(l.Entry)
	}
	resolved := &value.Map{}
	for r := range c.EachRequisite {
		list, ok := resolved.At(r.Kind.String()).(*value.List)
		if !ok {
			list = &value.List{}
			resolved.Set(r.Kind.String(), list)
		}
		// Names that have _in requisites of their own each bring the state's id.
		if named := r.value(); list.Len() == 0 || !value.Equal(list.Items[list.Len()-1], named) {
			list.Append(named)
		}
	}
	low.Update(resolved)
	var order value.Value = c.Order + float64(c.nameOrder)/10000
	if whole := int(c.Order); value.Equal(order, whole) {
		order = whole
	}
	low.Update(value.MapOf("order", order, "state", c.Module, "fun", c.Function))
	return low
}

// Bind decodes the chunk's arguments, or others in their place, for a host of the given kernel.
// The result's problems include the chunk's own, and each has a position.
func (c *Chunk) Bind(types states.Table, kernel string, name value.Entry, arguments []value.Entry) states.Bound {
	var bound states.Bound
	if stateType, err := types.Lookup(c.TypeName(), kernel); err != nil {
		bound.Problems = diag.From(err)
	} else {
		bound = stateType.Bind(name, arguments)
	}
	if found := bound.Problems; len(found)+len(c.Problems) > 0 {
		bound.Problems = slices.Clone(c.Problems)
		bound.Problems.Add(c.Pos(), found)
	}
	if bound.Problems.Err() != nil {
		bound.State = nil
	}
	return bound
}
