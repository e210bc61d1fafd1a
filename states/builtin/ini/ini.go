// Package ini holds the ini.* state types.
package ini

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

// Types lists the state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[OptionsPresent]("ini.options_present"),
		states.Define[OptionsAbsent]("ini.options_absent"),
		states.Define[SectionsPresent]("ini.sections_present"),
		states.Define[SectionsAbsent]("ini.sections_absent"),
	}
}

// File holds the arguments that all the types have.
type File struct {
	Name      string   `arg:"name,required"`         // The file's absolute path.
	Separator string   `arg:"separator" default:"="` // What stands between key and value.
	_         struct{} `unsupported:"encoding,no_spaces"`
}

// parsed is left by a state that changed nothing, for the next one that finds the same text.
type parsed struct {
	text, separator string
	ini             *edit.INI
}

// plan rewrites the file, in Salt's layout, only if change reports something.
func (f File) plan(ctx context.Context, env states.Env, missing file.WhenMissing, change func(ini *edit.INI, changes *value.Map)) (states.Plan, error) {
	if f.Separator == "" {
		return states.Plan{}, errors.New("separator cannot be empty")
	}
	changes := value.NewMap(0)
	editing := file.Editing{Name: f.Name, Missing: missing, Change: func(text string) (string, error) {
		spare := memo.Of[atomic.Pointer[parsed]](env.Run)
		p := spare.Swap(nil)
		if p == nil || p.text != text || p.separator != f.Separator {
			p = &parsed{text, f.Separator, edit.ParseINI(text, f.Separator)}
		}
		if change(p.ini, changes); changes.Len() == 0 {
			spare.Store(p)
			return text, nil
		}
		return p.ini.String(), nil
	}}
	plan, err := editing.Plan(ctx, env.Scope)
	if err != nil || changes.Len() == 0 || len(plan.Steps) == 0 {
		return states.Plan{Comment: "No anomaly detected"}, err
	}
	plan.Pending += "\n" + plan.Steps[0].Changes.Text("diff")
	plan.Comment, plan.Steps[0].Changes = "Changes take effect", changes
	return plan.WithoutPreview(), nil
}

func changed(before, after value.Value) *value.Map {
	return value.MapOf("before", before, "after", after)
}

// OptionsPresent sets options in an INI file, which is created if it is missing.
type OptionsPresent struct {
	File
	Sections *value.Map `arg:"sections"` // For each section, its options. An entry that is no mapping is an option outside any section.
	Strict   bool       `arg:"strict"`   // Remove the other options of those sections, and those outside any.
}

// Plan implements states.State.
func (s OptionsPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, file.Create, func(ini *edit.INI, changes *value.Map) {
		if s.Sections.Len() == 0 {
			return
		}
		top := value.NewMap(0)
		for key, v := range s.Sections.All() {
			options, isSection := v.(*value.Map)
			if !isSection {
				top.Set(key, v)
				continue
			}
			name := value.Str(key)
			isNew := ini.AddSection(name)
			if set := s.set(env.Secrets, ini, name, options); isNew {
				changes.Set(name, changed(nil, optionsOf(ini, name)))
			} else if set.Len() > 0 {
				changes.Set(name, set)
			}
		}
		changes.Update(s.set(env.Secrets, ini, "", top))
	})
}

func (s OptionsPresent) set(secrets *secret.Set, ini *edit.INI, section string, options *value.Map) *value.Map {
	changes, wanted := value.NewMap(0), map[string]bool{}
	for k, v := range options.All() {
		key, text := strings.TrimSpace(value.Str(k)), strings.TrimSpace(value.Str(v))
		wanted[key] = true
		if have, found := ini.Get(section, key); !found {
			changes.Set(key, changed(nil, text))
		} else if have != text {
			if secrets.In(text) > secret.None { // The old secret is one too.
				have = secret.Mask
			}
			changes.Set(key, changed(have, text))
		}
		ini.Set(section, key, text)
	}
	if !s.Strict {
		return changes
	}
	var others []string
	for _, pair := range ini.Options(section) {
		if !wanted[pair.Key] {
			changes.Set(pair.Key, changed(pair.Value, nil))
			others = append(others, pair.Key)
		}
	}
	ini.Remove(section, others...)
	return changes
}

func optionsOf(ini *edit.INI, section string) *value.Map {
	options := value.NewMap(0)
	for _, pair := range ini.Options(section) {
		options.Set(pair.Key, pair.Value)
	}
	return options
}

// OptionsAbsent removes options from an INI file.
type OptionsAbsent struct {
	File
	Sections *value.Map `arg:"sections"` // For each section, a list of keys. An entry that is no list is an option outside any section.
}

// Plan implements states.State.
func (s OptionsAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, file.Ignore, func(ini *edit.INI, changes *value.Map) {
		for name, v := range s.Sections.All() {
			keys, isList := value.Sequence(v)
			if options, ok := v.(*value.Map); ok {
				for key := range options.All() {
					keys = append(keys, key)
				}
			} else if !isList {
				changes.Update(remove(ini, "", name))
			}
			if removed := remove(ini, value.Str(name), keys...); removed.Len() > 0 {
				changes.Set(name, removed)
			}
		}
	})
}

func remove(ini *edit.INI, section string, keys ...value.Value) *value.Map {
	removed := value.NewMap(0)
	for _, key := range keys {
		if have, found := ini.Get(section, value.Str(key)); found {
			removed.Set(value.Str(key), have)
		}
	}
	if removed.Len() > 0 {
		ini.Remove(section, slices.Collect(removed.Names())...)
	}
	return removed
}

// names is a list of sections, or a mapping whose keys they are.
type names []string

// DecodeArg implements args.Decoder.
func (n *names) DecodeArg(v value.Value, _ string) error {
	if m, ok := v.(*value.Map); ok {
		*n = slices.Collect(m.Names())
		return nil
	}
	items, isList := value.Sequence(v)
	if !isList {
		return fmt.Errorf("want a list of sections, not a %s", value.TypeName(v))
	}
	for _, item := range items {
		*n = append(*n, value.Str(item))
	}
	return nil
}

// SectionsPresent adds empty sections to an INI file, which is created if it is missing.
type SectionsPresent struct {
	File
	Sections names `arg:"sections"` // The sections' names.
}

// Plan implements states.State.
func (s SectionsPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, file.Create, func(ini *edit.INI, changes *value.Map) {
		for _, name := range s.Sections {
			if ini.AddSection(name) {
				changes.Set(name, changed(nil, value.NewMap(0)))
			}
		}
	})
}

// SectionsAbsent removes sections from an INI file.
type SectionsAbsent struct {
	File
	Sections names `arg:"sections"` // The sections' names.
}

// Plan implements states.State.
func (s SectionsAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, file.Ignore, func(ini *edit.INI, changes *value.Map) {
		for _, name := range s.Sections {
			if options := optionsOf(ini, name); ini.RemoveSection(name) {
				changes.Set(name, options)
			}
		}
	})
}
