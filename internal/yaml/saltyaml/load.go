// Package saltyaml reads and writes YAML as Salt does: PyYAML's YAML 1.1, with Salt's
// changes to octal numbers, dates and duplicate keys.
package saltyaml

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// maxAliased bounds what a document's aliases stand for, in values and in kibibytes of text.
const maxAliased = 1_000_000

// Load reads one document; an empty one is nil. Every map entry and list item gets an Origin,
// placed through at, which may be nil. As in Python, an alias shares its anchor's list or map.
// The error is a diag.List.
func Load(text string, at diag.Locator) (value.Value, error) {
	return (&loader{origins: origins{at: at}}).load(text)
}

// LoadOrdered is Load with every map marked Ordered, as Salt reads state and pillar files.
func LoadOrdered(text string, at diag.Locator) (value.Value, error) {
	return (&loader{origins: origins{at: at}, ordered: true}).load(text)
}

// LoadForeign reads another program's file, in which 0644 is octal as YAML 1.1 has it.
// Its errors give lines of text.
func LoadForeign(text string) (value.Value, error) {
	return (&loader{origins: origins{at: &diag.File{Name: "YAML text"}}, octal: true}).load(text)
}

func (l *loader) load(text string) (value.Value, error) {
	root, err := parse(text)
	if err != nil && strings.Contains(text, "\t") {
		// The parser refuses a stray tab even where nothing follows it. Only then is it dropped: it may be a block scalar's text.
		text = regexp.MustCompile(`(?m)^([ -]*)\t[ \t]*$`).ReplaceAllString(text, "$1")
		root, err = parse(text)
	}
	if err != nil {
		return nil, diag.List{l.syntaxError(text, err)}
	}
	if root == nil {
		return nil, nil
	}
	v := l.build(root, 0)
	return v, l.problems.Err()
}

var errSecondDocument = errors.New("a file can hold only one YAML document")

func parse(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
		return first.Content[0], nil
	case err == nil:
		return nil, errSecondDocument
	default:
		return nil, err
	}
}

// origins hands out Origins from blocks, as there is one for every entry and item.
type origins struct {
	at    diag.Locator
	block []value.Origin
}

func (o *origins) new(line, column int) *value.Origin {
	if len(o.block) == cap(o.block) {
		o.block = make([]value.Origin, 0, min(max(2*cap(o.block), 16), 512))
	}
	o.block = append(o.block, value.Origin{Source: o.at, Line: int32(line), Column: int32(column)})
	return &o.block[len(o.block)-1]
}

func (o *origins) pos(line, column int) diag.Pos {
	if o.at == nil {
		return diag.Pos{Line: line, Column: column}
	}
	return o.at.Locate(line, column)
}

type anchored struct {
	value value.Value
	size  int
}

type loader struct {
	origins
	ordered  bool
	octal    bool
	anchors  map[*yaml.Node]anchored
	size     int // Of everything built so far, with aliases written out.
	aliased  int // The part of size that aliases stand for.
	problems diag.List
}

func (l *loader) fail(n *yaml.Node, format string, operands ...any) {
	l.problems = append(l.problems, diag.Errorf(l.pos(n.Line, n.Column), format, operands...))
}

func (l *loader) lastProblem() *diag.Diagnostic { return l.problems[len(l.problems)-1] }

func (l *loader) build(n *yaml.Node, depth int) value.Value {
	if n.Kind == yaml.AliasNode {
		return l.alias(n)
	}
	if depth > value.MaxDepth {
		l.fail(n, "YAML is nested more than %d levels deep", value.MaxDepth)
		return nil
	}
	before := l.size
	l.size += 1 + len(n.Value)>>10
	var v value.Value
	switch n.Kind {
	case yaml.MappingNode:
		v = l.mapping(n, depth)
	case yaml.SequenceNode:
		v = l.sequence(n, depth)
	default:
		v = l.scalar(n)
	}
	if n.Style&yaml.TaggedStyle != 0 {
		var err error
		if v, err = applyTag(n.Tag, v); err != nil {
			l.fail(n, "%w", err)
		}
	}
	if n.Anchor != "" {
		if l.anchors == nil {
			l.anchors = map[*yaml.Node]anchored{}
		}
		l.anchors[n] = anchored{v, l.size - before}
	}
	return v
}

func (l *loader) alias(n *yaml.Node) value.Value {
	target, finished := l.anchors[n.Alias]
	switch {
	case !finished:
		l.fail(n, "alias *%s is inside the value that it stands for", n.Value)
	case l.aliased > maxAliased:
	case l.aliased+target.size > maxAliased:
		l.aliased += target.size
		l.fail(n, "aliases expand to more than %d values", maxAliased)
	default:
		l.aliased += target.size
		l.size += target.size
	}
	return target.value
}

func (l *loader) scalar(n *yaml.Node) value.Value {
	if n.Style != 0 {
		return n.Value
	}
	v := Resolve(n.Value)
	if _, isInt := v.(int); isInt && l.octal && n.Value[0] == '0' {
		return Resolve("+" + n.Value)
	}
	return v
}

func (l *loader) origin(place, content *yaml.Node, v value.Value) *value.Origin {
	origin := l.new(place.Line, place.Column)
	if content.Alias != nil {
		content = content.Alias
	}
	origin.Secret = content.Tag == secretTag
	if isTyped(v) {
		origin.Typed = content.Value
	}
	return origin
}

func (l *loader) sequence(n *yaml.Node, depth int) *value.List {
	list := &value.List{Items: make([]value.Value, len(n.Content)), Origins: make([]*value.Origin, len(n.Content))}
	for i, item := range n.Content {
		list.Items[i] = l.build(item, depth+1)
		list.Origins[i] = l.origin(item, item, list.Items[i])
	}
	return list
}

func (l *loader) mapping(n *yaml.Node, depth int) *value.Map {
	m := value.NewMap(len(n.Content) / 2)
	var inherited []*value.Map
	for pair := range slices.Chunk(n.Content, 2) {
		keyNode, valueNode := pair[0], pair[1]
		key, v := l.build(keyNode, depth+1), l.build(valueNode, depth+1)
		switch {
		case keyNode.Style == 0 && keyNode.Kind == yaml.ScalarNode && keyNode.Value == "<<":
			inherited = append(inherited, l.mergeSources(valueNode, v)...)
		case !value.Hashable(key):
			l.fail(keyNode, "a %s cannot be a key", value.TypeName(key))
			l.lastProblem().Help = "quote a value that starts with {{, or check that Jinja renders this file"
		case m.Has(key):
			l.duplicate(keyNode, m.Entry(key))
		default:
			m.Put(value.Entry{Key: key, Value: v, Origin: l.origin(keyNode, valueNode, v)})
		}
	}
	if inherited != nil && l.aliased <= maxAliased {
		m = inherit(inherited, m)
	}
	m.Ordered = l.ordered
	return m
}

func (l *loader) duplicate(n *yaml.Node, first *value.Entry) {
	l.fail(n, "found conflicting ID '%s'", value.Str(first.Key))
	d := l.lastProblem()
	switch pos := first.Origin.Pos(); {
	case pos.File == nil:
	case pos.File == d.Pos.File && pos.Line == d.Pos.Line:
		d.Help = "this line gives the same key more than once; in a loop, put the loop's variable in the key"
	default:
		d.Notes = []string{"first given at " + pos.String()}
	}
}

// mergeSources returns the maps that a << key names, the weakest first.
func (l *loader) mergeSources(n *yaml.Node, v value.Value) []*value.Map {
	items, ok := value.Sequence(v)
	if !ok {
		items = []value.Value{v}
	}
	var sources []*value.Map
	for _, item := range slices.Backward(items) {
		source, ok := item.(*value.Map)
		if !ok {
			l.fail(n, "<< takes a mapping or a list of mappings, not %s", value.TypeName(item))
			return nil
		}
		sources = append(sources, source)
	}
	return sources
}

// inherit puts the inherited keys first, as Salt does.
func inherit(sources []*value.Map, own *value.Map) *value.Map {
	merged := value.NewMap(sources[0].Len() + own.Len())
	for _, source := range sources {
		for _, e := range source.Entries() {
			if !own.Has(e.Key) {
				merged.Put(e)
			}
		}
	}
	merged.Update(own)
	return merged
}
