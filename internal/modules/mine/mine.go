// Package mine holds the functions by which minions publish data, and read one another's.
package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the mine functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Get]("mine.get"),
		call.Changer[Update]("mine.update").Needing(call.NeedsPillar),
		call.Changer[Send]("mine.send"),
		call.Changer[Delete]("mine.delete"),
		call.Changer[Flush]("mine.flush"),
	}
}

// Query is the arguments that say what to read from the mine.
type Query struct {
	Target   []string    `arg:"tgt,required"`       // The hosts to ask about.
	Function value.Value `arg:"fun,required"`       // The name of what they published, or several.
	Kind     string      `arg:"tgt_type|expr_form"` // The kind of the target. Pillar is matched exactly.
}

// Read answers by minion, or if several names were asked for, by name and then by minion.
func (q Query) Read(ctx context.Context, read func(context.Context, call.MineQuery) (*value.Map, error)) (*value.Map, error) {
	query := call.MineQuery{Target: strings.Join(q.Target, ","), Kind: q.Kind}
	listed, several := value.Sequence(q.Function)
	for _, name := range listed {
		query.Functions = append(query.Functions, value.Str(name))
	}
	if !several {
		query.Functions = strings.Split(value.Str(q.Function), ",")
	}
	found, err := read(ctx, query)
	if err != nil || several || len(query.Functions) > 1 {
		return found, err
	}
	byMinion, _ := found.At(query.Functions[0]).(*value.Map)
	return cmp.Or(byMinion, &value.Map{}), nil
}

// Get returns what the hosts that a target means have published, by minion. It leaves out
// what their allow_tgt keeps from this host. Without a master it is empty.
type Get struct {
	Query
	ExcludeSelf bool `arg:"exclude_minion"` // Leave this host out.
}

func (f Get) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if s.Uplink == nil {
		s.Log.WarnContext(ctx, "mine.get gives nothing, as there is no master", "fun", value.Str(f.Function))
		return &value.Map{}, nil
	}
	found, err := f.Read(ctx, func(ctx context.Context, query call.MineQuery) (*value.Map, error) {
		all, err := s.Uplink.Mine(ctx, query)
		for _, byMinion := range all.All() {
			if byMinion, ok := byMinion.(*value.Map); ok && f.ExcludeSelf {
				byMinion.Delete(s.Config.ID)
			}
		}
		return all, err
	})
	render.ShieldFrom(s, found)
	return found, err
}

// Publishing is the arguments that say what to call for an entry, and who may read it.
type Publishing struct {
	Args        []value.Value `arg:"*"`              // The function's positional arguments.
	Function    string        `arg:"mine_function"`  // The function, if the entry has another name.
	Readers     []string      `arg:"allow_tgt"`      // A target: the only minions that may read it.
	ReadersKind string        `arg:"allow_tgt_type"` // The kind of that target.
	Kwargs      *value.Map    `arg:"**"`             // The function's named arguments.
}

func (p Publishing) entry(ctx context.Context, s *call.Scope, name string) (call.MineEntry, error) {
	entry := call.MineEntry{Name: name, Readers: strings.Join(p.Readers, ","), ReadersKind: p.ReadersKind}
	if entry.Readers == "" && (p.Readers != nil || p.ReadersKind != "") {
		return entry, errors.New("allow_tgt is empty; leave it and allow_tgt_type out to let every minion read this")
	}
	result, err := s.Invoke(ctx, call.Request{Function: cmp.Or(p.Function, name), Args: p.Args, Kwargs: p.Kwargs})
	entry.Data = s.Masked(result.Value)
	if err == nil && result.Retcode != 0 {
		err = fmt.Errorf("exit code %d: %.200s", result.Retcode, value.Str(entry.Data))
	}
	return entry, err
}

func publish(ctx context.Context, s *call.Scope, change call.MineChange) (value.Value, error) {
	if s.Uplink == nil {
		s.Log.WarnContext(ctx, "the mine is not changed, as there is no master")
		return true, nil
	}
	return true, s.Uplink.Publish(ctx, change)
}

// Send calls a function, and publishes its answer with secrets masked.
type Send struct {
	Name string `arg:"name|func,required"` // The entry's name, which is the function unless mine_function is given.
	Publishing
}

func (f Send) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	entry, err := f.entry(ctx, s, f.Name)
	if err != nil {
		return nil, err
	}
	return publish(ctx, s, call.MineChange{Set: []call.MineEntry{entry}})
}

// Update calls the mine_functions of the settings and of pillar, and publishes their answers.
// One that fails keeps its old entry, and does not hold up the others.
type Update struct {
	Clear     bool        `arg:"clear"`          // Drop every other entry.
	Functions value.Value `arg:"mine_functions"` // To use in their place: a mapping like the setting, or a list of names.
}

func (f Update) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	definitions, err := f.definitions(ctx, s)
	if err != nil {
		return nil, err
	}
	change := call.MineChange{Clear: f.Clear}
	var failures []error
	for key, definition := range definitions.All() {
		var p Publishing
		var entry call.MineEntry
		listed := call.ListedRequest("", definition)
		err := args.Bind(&p, listed.Args, listed.Kwargs)
		if err == nil {
			entry, err = p.entry(ctx, s, value.Str(key))
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("mine function %s: %s", value.Str(key), err.Error()))
			continue
		}
		change.Set = append(change.Set, entry)
	}
	done, err := publish(ctx, s, change)
	return done, errors.Join(append(failures, err)...)
}

func (f Update) definitions(ctx context.Context, s *call.Scope) (*value.Map, error) {
	given := []value.Value{f.Functions}
	if !value.Truthy(f.Functions) {
		pillar, err := s.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		given = []value.Value{pillar.At("mine_functions"), s.Config.MineFunctions}
	}
	all := &value.Map{}
	for _, functions := range slices.DeleteFunc(given, func(v value.Value) bool { return !value.Truthy(v) }) {
		listed := call.ListedRequest("", functions)
		all.Update(listed.Kwargs)
		for _, name := range listed.Args {
			all.Set(value.Str(name), nil)
		}
	}
	return all, nil
}

// Delete drops one of this host's entries.
type Delete struct {
	Name string `arg:"fun,required"` // The entry's name.
}

func (f Delete) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	return publish(ctx, s, call.MineChange{Delete: []string{f.Name}})
}

// Flush drops all of this host's entries.
type Flush struct{}

func (Flush) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	return publish(ctx, s, call.MineChange{Clear: true})
}
