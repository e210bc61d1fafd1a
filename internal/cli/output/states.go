package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// State is one state's result.
type State struct {
	Type, ID, Name string
	Comment        string
	Failed         bool
	Pending        bool // A dry run found that it would change something.
	Changed        bool // It reports changes, made or pending.
	fields         *value.Map
}

// ParseState reads a result under its key, which is module_|-id_|-name_|-function.
func ParseState(key string, fields *value.Map) State {
	parts := strings.Split(key, "_|-")
	s := State{ID: key, Name: key, fields: fields, Changed: value.Truthy(fields.At("changes"))}
	if last := len(parts) - 1; last >= 3 {
		s.Type, s.ID, s.Name = parts[0]+"."+parts[last], parts[1], strings.Join(parts[2:last], "_|-")
	}
	s.Pending = fields.At("result") == nil
	s.Failed = !s.Pending && !value.Truthy(fields.At("result"))
	s.Comment = strings.TrimSpace(joinLines(fields.At("comment")))
	return s
}

// ParseStates reads a state run's answer in the order of the run. ok is false for any other value.
func ParseStates(answer value.Value) (states []State, ok bool) {
	results, ok := answer.(*value.Map)
	for key, result := range results.All() {
		fields, isMap := result.(*value.Map)
		if !isMap || !fields.Has("result") {
			return nil, false
		}
		states = append(states, ParseState(value.Str(key), fields))
	}
	slices.SortStableFunc(states, func(a, b State) int { return cmp.Compare(a.number("__run_num__"), b.number("__run_num__")) })
	return states, ok
}

// Clean reports whether the state found all in order.
func (s State) Clean() bool { return !s.Failed && !s.Pending && !s.Changed }

func (s State) number(field string) float64 {
	if whole, ok := s.fields.At(field).(int); ok {
		return float64(whole)
	}
	number, _ := s.fields.At(field).(float64)
	return number
}

func (s State) warnings() string { return joinLines(s.fields.At("warnings")) }

func (s State) outcome() (string, Color) {
	switch {
	case s.Failed:
		return "Failed", Red
	case s.Pending:
		return "Differs", Yellow
	case s.Changed:
		return "Changed", Cyan
	}
	return "Clean", Green
}

// joinLines gives a text, or a list of texts, as one.
func joinLines(v value.Value) string {
	items, ok := value.Sequence(v)
	if !ok && v != nil {
		return value.Str(v)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = value.Str(item)
	}
	return strings.Join(lines, "\n")
}

// Tally counts the states of a run.
type Tally struct {
	Total, Failed, Pending, Changed, Clean, Warned int
	Milliseconds                                   float64
}

// Count tallies states.
func Count(states []State) Tally {
	t := Tally{Total: len(states)}
	one := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	var parallel float64
	for _, s := range states {
		one(&t.Failed, s.Failed)
		one(&t.Pending, s.Pending)
		one(&t.Changed, s.Changed)
		one(&t.Clean, s.Clean())
		one(&t.Warned, s.warnings() != "")
		if s.fields.Has("__parallel__") {
			parallel = max(parallel, s.number("duration"))
		} else {
			t.Milliseconds += s.number("duration")
		}
	}
	t.Milliseconds += parallel
	return t
}
