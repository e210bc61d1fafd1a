// Package match holds the functions that ask whether a target means this host.
package match

import (
	"context"
	"errors"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/modules/lookup"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists match.*.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Glob]("match.glob"), call.Pure[List]("match.list"), call.Pure[PCRE]("match.pcre"), call.Pure[IPCIDR]("match.ipcidr"),
		call.Pure[Grain]("match.grain"), call.Pure[GrainPCRE]("match.grain_pcre"), call.Pure[Trusted]("match.trusted"),
		call.Pure[Pillar]("match.pillar").Needing(call.NeedsPillar), call.Pure[PillarPCRE]("match.pillar_pcre").Needing(call.NeedsPillar),
		call.Pure[Compound]("match.compound"), call.Pure[FilterBy]("match.filter_by"), call.Pure[SearchBy]("match.search_by"),
		call.Pure[IfElse]("match.ifelse"),
	}
}

// question is a target, and what else the match may differ in.
type question struct {
	target    string
	kind      match.Kind
	delimiter string
	id        string
}

func (q question) ask(ctx context.Context, s *call.Scope) (bool, error) {
	target, err := match.ParseDelimited(q.target, q.kind, s.Config.Nodegroups, q.delimiter)
	if err != nil {
		// Formulas pass on what the pillar has, often nothing, and count on Salt's False.
		s.Log.WarnContext(ctx, "the target matches no host", "error", err)
		return false, q.kind.Check()
	}
	if q.id == "" {
		q.id = s.Config.Opts.Text("id") // Where the pillar cache sees it being read.
	}
	return target.Matches(match.Host{ID: q.id, Grains: s.Grains, Trusted: s.Trusted, Pillar: func() (*value.Map, error) { return s.Pillar(ctx) }})
}

// ByName is the arguments of a match on a host's name.
type ByName struct {
	Target []string `arg:"tgt"`       // The target.
	ID     string   `arg:"minion_id"` // A name to try in place of this host's.
}

func (f ByName) ask(ctx context.Context, s *call.Scope, kind match.Kind, separator string) (value.Value, error) {
	return question{target: strings.Join(f.Target, separator), kind: kind, id: f.ID}.ask(ctx, s)
}

// ByData is the arguments of a match on a host's data.
type ByData struct {
	Target    string `arg:"tgt,required"`          // Keys and a pattern, such as os:Deb*.
	Delimiter string `arg:"delimiter" default:":"` // What separates them.
}

func (f ByData) ask(ctx context.Context, s *call.Scope, kind match.Kind) (value.Value, error) {
	return question{target: f.Target, kind: kind, delimiter: f.Delimiter}.ask(ctx, s)
}

// Glob says whether a glob matches the host's name.
type Glob struct{ ByName }

func (f Glob) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.Glob, " ")
}

// List says whether the host's name is in a list.
type List struct{ ByName }

func (f List) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.List, ",")
}

// PCRE says whether a regular expression matches the start of the host's name.
type PCRE struct{ ByName }

func (f PCRE) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.PCRE, "|")
}

// Compound says whether a compound target means the host.
type Compound struct{ ByName }

func (f Compound) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.Compound, " ")
}

// Grain says whether a grain matches a glob.
type Grain struct{ ByData }

func (f Grain) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.Grain)
}

// GrainPCRE says whether a grain matches a regular expression.
type GrainPCRE struct{ ByData }

func (f GrainPCRE) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.GrainPCRE)
}

// Pillar says whether a pillar value matches a glob.
type Pillar struct{ ByData }

func (f Pillar) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.Pillar)
}

// PillarPCRE says whether a pillar value matches a regular expression.
type PillarPCRE struct{ ByData }

func (f PillarPCRE) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.PillarPCRE)
}

// Trusted says whether a trusted fact matches a glob.
type Trusted struct{ ByData }

func (f Trusted) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.ask(ctx, s, match.Trusted)
}

// IPCIDR says whether the host has an address, or one in a network.
type IPCIDR struct {
	Target string `arg:"tgt,required"` // Such as 10.0.0.0/8.
}

func (f IPCIDR) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return question{target: f.Target, kind: match.IPCIDR}.ask(ctx, s)
}

// Matcher is the arguments that say how the targets of a table are read.
type Matcher struct {
	Kind string `arg:"tgt_type" default:"compound"` // The kind of the targets.
	ID   string `arg:"minion_id"`                   // A name to try in place of this host's.
}

func (m Matcher) ask(ctx context.Context, s *call.Scope, target value.Value) (bool, error) {
	return question{target: value.Str(target), kind: match.Kind(m.Kind), id: m.ID}.ask(ctx, s)
}

// FilterBy returns the entry of the first target in a table that means the host.
type FilterBy struct {
	Table *value.Map `arg:"lookup,required"` // Entries by target.
	Matcher
	Merge      value.Value `arg:"merge"`                     // A mapping to merge over an entry that matched.
	MergeLists bool        `arg:"merge_lists"`               // Join the lists in that merge.
	Default    value.Value `arg:"default" default:"default"` // The key of the entry to use when none matches.
}

func (f FilterBy) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	for target, entry := range f.Table.All() {
		if matched, err := f.ask(ctx, s, target); err != nil {
			return nil, err
		} else if matched {
			return lookup.MergeOver(entry, f.Merge, f.MergeLists)
		}
	}
	entry, _ := f.Table.Get(f.Default)
	return entry, nil
}

// SearchBy returns the keys of a table that list a target which means the host, or None.
type SearchBy struct {
	Table *value.Map `arg:"lookup,required"` // Lists of targets, by name.
	Matcher
}

func (f SearchBy) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	keys := value.NewList()
	for key, listed := range f.Table.All() {
		targets, isList := value.Sequence(listed)
		if !isList {
			targets = []value.Value{listed}
		}
		for _, target := range targets {
			if matched, err := f.ask(ctx, s, target); err != nil {
				return nil, err
			} else if matched {
				keys.Append(key)
				break
			}
		}
	}
	if keys.Len() == 0 {
		return nil, nil
	}
	return keys, nil
}

// IfElse returns the value after the first target that means the host, or else the last argument.
type IfElse struct {
	Args []value.Value `arg:"*"` // Targets and values in turn, and then the default.
	Matcher
	Merge      value.Value `arg:"merge"`       // A mapping to merge over a value that matched.
	MergeLists bool        `arg:"merge_lists"` // Join the lists in that merge.
}

func (f IfElse) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if len(f.Args)%2 == 0 {
		return nil, errors.New("want pairs of a target and a value, and then a default")
	}
	for i := 0; i+1 < len(f.Args); i += 2 {
		if matched, err := f.ask(ctx, s, f.Args[i]); err != nil {
			return nil, err
		} else if matched {
			return lookup.MergeOver(f.Args[i+1], f.Merge, f.MergeLists)
		}
	}
	return f.Args[len(f.Args)-1], nil
}
