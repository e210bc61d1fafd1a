package config

import (
	_ "embed"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Role is master or minion, and the name of that one's configuration file.
type Role string

const (
	masterRole Role = "master"
	minionRole Role = "minion"
)

// Settings describes the keys that the role reads.
func (r Role) Settings() *args.Descriptor {
	if r == masterRole {
		return args.Describe(reflect.TypeFor[Master]())
	}
	return args.Describe(reflect.TypeFor[Minion]())
}

// Treatment is what Natron does with one of Salt's settings.
type Treatment string

// The treatments.
const (
	Read    Treatment = "setting"
	Inert   Treatment = "inert"   // Accepted, with no effect.
	Refused Treatment = "refused" // An error, unless it leaves the feature off.
)

// SaltKey is one of Salt's settings.
type SaltKey struct {
	Name           string
	Treatment      Treatment
	Reason         string
	minion, master string // Salt's defaults as JSON, or noDefault.
}

//go:embed salt_keys.tsv
var saltKeyTable string

var saltKeys = sync.OnceValue(func() []SaltKey {
	keys := make([]SaltKey, 0, strings.Count(saltKeyTable, "\n"))
	var key SaltKey
	for line := range strings.Lines(saltKeyTable) {
		first, rest, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if treatment, opens := strings.CutPrefix(first, "="); opens {
			key.Treatment, key.Reason = Treatment(treatment), rest
		} else if ok {
			key.Name = first
			key.minion, key.master, _ = strings.Cut(rest, "\t")
			keys = append(keys, key)
		}
	}
	return keys
})

// noDefault marks a key that a role has no default for.
const noDefault = "-"

func (k SaltKey) defaultText(r Role) string {
	if r == masterRole {
		return k.master
	}
	return k.minion
}

// Default returns Salt's default on a role.
func (k SaltKey) Default(r Role) (value.Value, bool) {
	text := k.defaultText(r)
	// Every command reads hundreds of these as it starts, and nearly all are plain.
	switch {
	case text == noDefault, text == "":
		return nil, false
	case text == "[]":
		return value.NewList(), true
	case text == "{}":
		return &value.Map{}, true
	case text[0] == '"':
		unquoted, err := strconv.Unquote(text)
		return unquoted, err == nil
	case text[0] != '[' && text[0] != '{':
		return saltyaml.Resolve(text), true
	}
	parsed, err := value.ParseJSON(text)
	return parsed, err == nil
}

func saltDefaults(r Role) *value.Map {
	defaults := value.NewMap(len(saltKeys()))
	for _, key := range saltKeys() {
		if v, ok := key.Default(r); ok {
			defaults.Set(key.Name, v)
		}
	}
	return defaults
}

// SaltKeys lists Salt's settings with their treatment on this role.
func (r Role) SaltKeys() []SaltKey {
	keys := slices.Clone(saltKeys())
	for i := range keys {
		keys[i], _ = r.lookup(keys[i].Name)
	}
	return keys
}

func (r Role) other() Role {
	if r == masterRole {
		return minionRole
	}
	return masterRole
}

// lookup finds a key's treatment. What the structs declare comes before the table.
func (r Role) lookup(name string) (key SaltKey, known bool) {
	if i := slices.IndexFunc(saltKeys(), func(k SaltKey) bool { return k.Name == name }); i >= 0 {
		key, known = saltKeys()[i], true
	}
	treat := func(t Treatment, reason string) (SaltKey, bool) {
		if key.Treatment != t {
			key.Name, key.Treatment, key.Reason = name, t, reason
		}
		return key, true
	}
	_, saltReadsIt := key.Default(r)
	switch own := r.Settings(); {
	case own.Param(name) != nil:
		return treat(Read, "")
	case slices.Contains(own.Inert, name):
		return treat(Inert, "Natron has no use for these.")
	case slices.Contains(own.Unsupported, name):
		return treat(Refused, "Natron does not have this feature")
	case r.other().Settings().Param(name) != nil && (!saltReadsIt || key.Treatment != Refused):
		return treat(Inert, "These are read by the "+string(r.other())+".")
	}
	return key, known
}

// check returns the entries that the role reads, and an error for each that is refused or misspelt.
// Any other key is the user's own, for config.get.
func (r Role) check(given *value.Map) (taken []value.Entry, problems diag.List) {
	for _, e := range given.Entries() {
		name := value.Str(e.Key)
		if r.Settings().Param(name) != nil {
			taken = append(taken, e)
			continue
		}
		switch key, known := r.lookup(name); {
		case key.Treatment == Refused && !key.leftOff(r, e.Value):
			problems = append(problems, diag.Errorf(e.Origin.Pos(), "setting %q is refused: %s", name, key.Reason).
				WithHelp("remove it to go on without"))
		case !known && !strings.HasPrefix(name, "__"):
			if meant, ok := r.nearMiss(name, e.Value); ok {
				problems = append(problems, diag.Errorf(e.Origin.Pos(), "unknown setting %q", name).
					WithHelp("did you mean "+strconv.Quote(meant)+"? A key of your own needs a name less like it"))
			}
		}
	}
	return taken, problems
}

// leftOff reports whether v asks for nothing beyond Salt's default.
func (k SaltKey) leftOff(r Role, v value.Value) bool {
	usual, ok := k.Default(r)
	if !ok {
		usual, _ = k.Default(r.other())
	}
	return v == nil || !value.Truthy(v) && !value.Truthy(usual) ||
		value.Equal(value.Tuple(oneOrMany(v)), value.Tuple(oneOrMany(usual)))
}

// nearMiss finds the setting that name is a slip for. Everyday words lie close to the short
// names of single values (users, tests), so a list or mapping is never taken for one of those.
func (r Role) nearMiss(name string, v value.Value) (string, bool) {
	// A guess at the name of a setting that decides whom to trust must not pass for a key of the user's own.
	for _, meant := range []string{"master_finger", "join_token", "autosign", "external_nodes", "environment_override", "platform_grains"} {
		if strings.HasPrefix(name, strings.TrimSuffix(meant, "s")) {
			return meant, true
		}
	}
	names := slices.Collect(r.Settings().Names())
	for _, key := range saltKeys() {
		names = append(names, key.Name)
	}
	meant, ok := diag.Nearest(name, slices.Values(names))
	everyday := slices.Contains([]string{"user", "test", "cache", "local", "color", "search", "serial", "output", "timeout", "interface", "environment", "password", "username"}, meant)
	return meant, ok && (!everyday || value.Hashable(v))
}
