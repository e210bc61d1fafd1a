package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

// blamePillar moves a failed lookup to the pillar line that has slipped out from under its key. A lookup
// that is only misspelt stays where it is: nothing shows that the pillar is the one at fault.
func (c *check) blamePillar(d *diag.Diagnostic) *diag.Diagnostic {
	owner, key, ok := failedLookup(d.Message)
	for i := 0; ok && i < len(c.run.Layers); i++ {
		for _, s := range c.strays(c.run.Layers[i].Data, nil) {
			parent := s.path[len(s.path)-1]
			named := owner == parent || slices.ContainsFunc([]string{"." + parent, ":" + parent, "['" + parent + "']"}, func(end string) bool { return strings.HasSuffix(owner, end) })
			beside := value.Str(s.next.Key) == key && (named || strings.Contains(d.Message, "NoneType"))
			if beside || named && c.anyLayerHas(append(s.path, key)) {
				moved := *d
				moved.Pos, moved.Help = s.next.Origin.Pos(), fmt.Sprintf("%q above has nothing under it: indent this line further than it", parent)
				moved.Notes = append(slices.Clip(d.Notes), "it shows at "+d.Pos.String())
				return &moved
			}
		}
	}
	return d
}

// failedLookup reads what was asked for, and of what, from a template's or a state's error.
func failedLookup(message string) (owner, key string, ok bool) {
	if path, found := strings.CutPrefix(message, "Pillar "); found {
		path, ok = strings.CutSuffix(path, " does not exist")
		last := strings.LastIndexByte(path, ':')
		return path[:max(last, 0)], path[last+1:], ok
	}
	if owner, key, ok = strings.Cut(message, " has no key "); !ok {
		owner, key, ok = strings.Cut(message, ", of type NoneType, has no attribute ")
	}
	return owner, strings.Trim(key, `"`), ok
}

// A stray is a key that is left empty, with another on the very next line.
type stray struct {
	path []string
	next value.Entry
}

func (c *check) strays(data *value.Map, path []string) (found []stray) {
	entries := data.Entries()
	for i, e := range entries {
		if c.walked++; c.walked > walkBudget {
			break
		}
		here := append(slices.Clip(path), value.Str(e.Key))
		if inner, ok := e.Value.(*value.Map); ok {
			found = append(found, c.strays(inner, here)...)
		} else if at := e.Origin.Pos(); e.Value == nil && i+1 < len(entries) && entries[i+1].Origin.Pos().Line == at.Line+1 {
			line, _ := at.Excerpt()
			if line, _, _ = strings.Cut(line, " #"); strings.HasSuffix(strings.TrimSpace(line), ":") {
				found = append(found, stray{slices.Clip(here), entries[i+1]})
			}
		}
	}
	return found
}

func (c *check) anyLayerHas(path []string) bool {
	return slices.ContainsFunc(c.run.Layers, func(layer pillar.Layer) bool {
		_, found := value.Traverse(layer.Data, strings.Join(path, "\x00"), "\x00")
		return found
	})
}
