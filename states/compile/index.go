package compile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/states"
)

// Group is the chunks that one reference stands for. All who write that reference share
// it, so that many states can require a big SLS at the cost of one.
type Group struct {
	Chunks []*Chunk

	dependents []*states.Ref
}

func newGroup(chunks ...*Chunk) *Group { return &Group{Chunks: chunks} }

// search needs a group that is in order of Index, as all are but those of joined requisites.
func (g *Group) search(c *Chunk) (at int, found bool) {
	return slices.BinarySearchFunc(g.Chunks, c.Index, func(member *Chunk, index int) int { return cmp.Compare(member.Index, index) })
}

func (g *Group) has(c *Chunk) bool {
	_, found := g.search(c)
	return found
}

// addDependents does not copy the first list that it is given, which many groups may share.
func (g *Group) addDependents(refs ...*states.Ref) {
	if g.dependents != nil {
		g.dependents = append(g.dependents, refs...)
		return
	}
	g.dependents = slices.Clip(refs)
	for _, c := range g.Chunks {
		c.groups = append(c.groups, g)
	}
}

// except is the group itself if c is not in it.
func (g *Group) except(c *Chunk) *Group {
	i, found := g.search(c)
	if !found {
		return g
	}
	return newGroup(slices.Concat(g.Chunks[:i], g.Chunks[i+1:])...)
}

// index finds chunks by reference.
type index struct {
	byKey  map[string][]*Chunk // By id and by name.
	bySLS  map[string][]*Chunk
	keys   []string // Sorted, once a glob needs them.
	files  []*File
	groups map[Reference]*Group // Keyed without the origin.
}

func newIndex(chunks []*Chunk, files []*File) *index {
	x := &index{byKey: make(map[string][]*Chunk, len(chunks)), bySLS: map[string][]*Chunk{}, files: files, groups: map[Reference]*Group{}}
	for _, c := range chunks {
		x.byKey[c.ID] = append(x.byKey[c.ID], c)
		if c.Name != c.ID {
			x.byKey[c.Name] = append(x.byKey[c.Name], c)
		}
		x.bySLS[c.SLS] = append(x.bySLS[c.SLS], c)
	}
	return x
}

// find returns nil if the reference names nothing. The group of an SLS without states is empty.
func (x *index) find(r Reference) *Group {
	r.Origin = nil
	group, known := x.groups[r]
	if known {
		return group
	}
	var chunks []*Chunk
	var found bool
	if r.Module == "sls" {
		chunks, found = x.inFiles(r.Pattern)
	} else {
		chunks = slices.DeleteFunc(x.matching(r.Pattern), func(c *Chunk) bool { return r.Module != "" && c.Module != r.Module })
		found = len(chunks) > 0
	}
	if found {
		slices.SortFunc(chunks, func(a, b *Chunk) int { return cmp.Compare(a.Index, b.Index) })
		group = newGroup(slices.Compact(chunks)...)
	}
	x.groups[r] = group
	return group
}

// matching takes an id such as a[0] literally too, which Salt cannot.
func (x *index) matching(pattern string) []*Chunk {
	chunks := slices.Clone(x.byKey[pattern])
	if !glob.IsPattern(pattern) {
		return chunks
	}
	if x.keys == nil {
		x.keys = slices.Sorted(maps.Keys(x.byKey))
	}
	prefix := pattern[:strings.IndexAny(pattern, "*?[")]
	for i, _ := slices.BinarySearch(x.keys, prefix); i < len(x.keys) && strings.HasPrefix(x.keys[i], prefix); i++ {
		if glob.Match(pattern, x.keys[i]) {
			chunks = append(chunks, x.byKey[x.keys[i]]...)
		}
	}
	return chunks
}

// inFiles lets a file that only includes others stand for their states.
func (x *index) inFiles(pattern string) (chunks []*Chunk, found bool) {
	if own := x.bySLS[pattern]; len(own) > 0 {
		return slices.Clone(own), true
	}
	seen := map[*File]bool{}
	var collect func(*File)
	collect = func(file *File) {
		if seen[file] {
			return
		}
		seen[file] = true
		chunks = append(chunks, x.bySLS[file.SLS]...)
		if len(x.bySLS[file.SLS]) == 0 && !glob.IsPattern(pattern) {
			for _, included := range file.Includes {
				collect(included)
			}
		}
	}
	for _, file := range x.files {
		if glob.Match(pattern, file.SLS) {
			collect(file)
		}
	}
	return chunks, len(seen) > 0
}

// advise says what a reference that names nothing may have meant.
func (x *index) advise(r Reference) string {
	if r.Module == "sls" {
		return cmp.Or(diag.DidYouMean(r.Pattern, maps.Keys(x.bySLS)), "include that SLS")
	}
	if others := x.byKey[r.Pattern]; len(others) > 0 {
		return "that is a " + others[0].Module + " state"
	}
	return diag.DidYouMean(r.Pattern, maps.Keys(x.byKey))
}
