// Package lookup holds the arguments and rules that grains.*, pillar.* and config.* share.
package lookup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Given returns an optional argument that can be None, or else fallback.
func Given(argument *value.Value, fallback value.Value) value.Value {
	if argument == nil {
		return fallback
	}
	return *argument
}

// Shown masks a job's own answer if its path ends in a word such as password. The answer goes out
// without its key, and a short secret is otherwise masked only under that.
func Shown(s *call.Scope, path string, v value.Value, unmask bool) value.Value {
	if _, isText := v.(string); isText && s.IsDirect() && !unmask && secret.SuggestsSecret(path[strings.LastIndexAny(path, ":/|")+1:]) {
		return secret.Mask
	}
	return v
}

// Choice is the last arguments of a filter_by.
type Choice struct {
	Merge   value.Value `arg:"merge"`                     // A mapping to merge over the chosen entry.
	Default value.Value `arg:"default" default:"default"` // The key of the entry to use when none matches.
	Base    value.Value `arg:"base"`                      // The key of an entry to merge the chosen one over.
}

// Choose returns the first entry of table whose key, as a glob, matches subject or an item of it.
// As in Salt, without a base it is the table's own entry, and Merge changes it.
func (c Choice) Choose(table *value.Map, subject value.Value) (value.Value, error) {
	chosen := firstMatch(table, subject)
	if chosen == nil {
		chosen, _ = table.Get(c.Default)
	}
	if base, ok := table.Get(c.Base); ok && value.Truthy(c.Base) {
		if defaults, isMap := base.(*value.Map); chosen == nil {
			chosen = base
		} else if isMap {
			over, isMap := chosen.(*value.Map)
			if !isMap {
				return nil, fmt.Errorf("the base entry is a mapping, so the chosen one must be too, but it is a %s", value.TypeName(chosen))
			}
			defaults = defaults.Copy()
			if err := value.Merge(defaults, over, value.MergeOptions{}); err != nil {
				return nil, err
			}
			chosen = defaults
		}
	}
	return MergeOver(chosen, c.Merge, false)
}

func firstMatch(table *value.Map, subject value.Value) value.Value {
	candidates := []value.Value{subject}
	if list, ok := subject.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		text := value.Str(candidate)
		for key, entry := range table.All() {
			if glob.Match(value.Str(key), text) {
				if entry != nil {
					return entry
				}
				break
			}
		}
	}
	return nil
}

// MergeOver applies a filter_by's merge argument to the entry that it chose.
func MergeOver(chosen, merge value.Value, lists bool) (value.Value, error) {
	if !value.Truthy(merge) {
		return chosen, nil
	}
	over, ok := merge.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("merge must be a mapping, not a %s", value.TypeName(merge))
	}
	if chosen == nil {
		return over, nil
	}
	entry, ok := chosen.(*value.Map)
	if !ok {
		return nil, errors.New("merge needs the chosen entry to be a mapping, but it is a " + value.TypeName(chosen))
	}
	return entry, value.Merge(entry, over.Copy(), value.MergeOptions{Lists: lists})
}
