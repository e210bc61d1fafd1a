package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// description is a plugin's answer to describe. Fields that a later version adds are passed over.
type description struct {
	Version   int        `arg:"version,required"`
	Modules   []string   `arg:"modules"` // From Python: the names that __virtual__ chose.
	Absent    string     `arg:"absent"`  // From Python: why __virtual__ declined.
	Functions *value.Map `arg:"functions"`
	States    *value.Map `arg:"states"`
	Grains    *value.Map `arg:"grains"`
	Pillar    *value.Map `arg:"pillar"`
}

type described struct {
	description
	err error
}

// declaration is what a description says of one function or state type.
type declaration struct {
	Doc      string     `arg:"doc"`
	Args     []argument `arg:"args"`
	Rest     bool       `arg:"varargs"`
	Extra    bool       `arg:"kwargs"`
	ReadOnly bool       `arg:"read_only"`
	Reacts   bool       `arg:"reacts"`
}

type argument struct {
	Name     string      `arg:"name,required"`
	Doc      string      `arg:"doc"`
	Required bool        `arg:"required"`
	Default  value.Value `arg:"default"`
}

// DecodeArg implements args.Decoder.
func (a *argument) DecodeArg(v value.Value, _ string) error { return decode(a, v) }

func decode(target any, v value.Value) error {
	fields, ok := v.(*value.Map)
	if !ok && v != nil {
		return fmt.Errorf("want an object, not a %s", value.TypeName(v))
	}
	_, problems := args.BindKnown(target, nil, fields.Entries())
	return problems.Err()
}

// describe asks a plugin what it has, once for a job.
func (r errand) describe() (description, error) {
	r.mu.Lock()
	d, known := r.described[r.from.file]
	r.mu.Unlock()
	if known {
		r.scope.Observe()
		return d.description, d.err
	}
	answer, err := r.ask(r.ctx, "describe")
	if d.err = err; err == nil {
		if err = decode(&d.description, answer); err != nil {
			d.err = fmt.Errorf("the plugin %s describes itself wrongly: %s", r.from.file, err.Error())
		} else if d.Version != protocolVersion {
			d.err = fmt.Errorf("the plugin %s speaks version %d of the protocol, and Natron version %d", r.from.file, d.Version, protocolVersion)
		}
	}
	if r.from.program {
		d.Modules = []string{r.from.module}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.described[r.from.file] = d
	return d.description, d.err
}

func (d description) of(k kind) *value.Map {
	switch k {
	case stateKind:
		return d.States
	case pillarKind:
		return d.Pillar
	}
	return d.Functions
}

// member is a function or a state type, and the plugin that has it.
type member struct {
	declaration
	at    *environment
	from  source
	name  string // Such as motd.present.
	local string // Such as present.
}

func (m member) errand(s *call.Scope) errand {
	return errand{environment: m.at, scope: s, from: m.from}
}

func (m member) signature() call.Signature {
	signature := call.Signature{Doc: m.Doc, Rest: m.Rest, Extra: m.Extra}
	for _, a := range m.Args {
		signature.Params = append(signature.Params, call.Param(a))
	}
	return signature
}

// search starts the plugins that may give a wanted module, until visit returns false.
func (j *Job) search(s *call.Scope, k kind, wanted func(module string) bool, visit func(errand, description, error) bool) error {
	environments, err := j.searched(s)
	barren := err == nil
	for _, e := range environments {
		sources, err := e.index(k)
		if err != nil {
			return err
		}
		barren = barren && len(sources) == 0
		for _, from := range sources {
			if r := (errand{environment: e, scope: s, from: from}); from.mayGive(wanted) {
				if d, err := r.describe(); !visit(r, d, err) {
					return nil
				}
			}
		}
	}
	if barren {
		j.setBarren(place{k, s.Saltenv})
	}
	return err
}

func (r errand) member(d description, k kind, module, local string) (member, error) {
	m := member{at: r.environment, from: r.from, name: module + "." + local, local: local}
	if err := decode(&m.declaration, d.of(k).At(local)); err != nil {
		return m, fmt.Errorf("the plugin %s describes %s wrongly: %s", r.from.file, local, err.Error())
	}
	return m, nil
}

// member finds what has a name. A plugin that cannot be loaded is an error, unless Natron has
// the name too and the plugin is not plainly meant to take its place.
func (j *Job) member(s *call.Scope, k kind, name string, builtIn bool) (m member, found bool, failure error) {
	if builtIn && (j.options.Beside || !j.atHand.Load()) || j.isBarren(place{k, s.Saltenv}) {
		return m, false, nil
	}
	module := call.ModuleOf(name)
	local := name[min(len(module)+1, len(name)):]
	err := j.search(s, k, only(module), func(r errand, d description, err error) bool {
		switch {
		case err != nil && builtIn && r.from.module != module:
		case err != nil:
			failure = cmp.Or(failure, err)
		case d.Absent != "" && !builtIn:
			failure = cmp.Or[error](failure, fmt.Errorf("'%s' is not available: %s: %s", name, r.from.file, d.Absent))
		case slices.Contains(d.Modules, module) && d.of(k).Has(local):
			m, failure = r.member(d, k, module, local)
			found = failure == nil
		}
		return !found
	})
	return m, found, cmp.Or(err, failure)
}

func (j *Job) members(s *call.Scope, k kind, wanted func(module string) bool) (all []member) {
	warn := func(err error) {
		if err != nil {
			s.Log.Warn("a plugin is left out", "error", err)
		}
	}
	warn(j.search(s, k, wanted, func(r errand, d description, err error) bool {
		warn(err)
		for _, module := range d.Modules {
			for local := range d.of(k).Names() {
				m, err := r.member(d, k, module, local)
				if warn(err); err == nil && wanted(module) {
					all = append(all, m)
				}
			}
		}
		return true
	}))
	slices.Reverse(all) // So that in a table the first to be found stays.
	return all
}

// bind names a call's arguments, adds the defaults, and reports all that is wrong.
func (m member) bind(positional []value.Value, named *value.Map) (rest []value.Value, bound *value.Map, err error) {
	var problems diag.List
	taken := min(len(positional), len(m.Args))
	if rest, bound = positional[taken:], (&value.Map{}); len(rest) > 0 && !m.Rest {
		problems.Add(diag.Pos{}, fmt.Errorf("%s takes at most %d arguments, but got %d", m.name, taken, len(positional)))
	}
	names := make([]string, len(m.Args))
	for i, a := range m.Args {
		if names[i] = a.Name; i < taken {
			bound.Set(a.Name, positional[i])
		}
	}
	for _, e := range named.Entries() {
		switch key := value.Str(e.Key); {
		case bound.Has(key):
			problems.Add(e.Origin.Pos(), fmt.Errorf("%s is given the argument %q twice", m.name, key))
		case !m.Extra && !slices.Contains(names, key):
			problems = append(problems, diag.Errorf(e.Origin.Pos(), "%s has no argument %q", m.name, key).WithHelp(diag.DidYouMean(key, slices.Values(names))))
		}
		bound.Set(e.Key, e.Value)
	}
	for _, a := range m.Args {
		switch {
		case bound.Has(a.Name):
		case a.Required:
			problems.Add(diag.Pos{}, fmt.Errorf("%s is missing the argument %q", m.name, a.Name))
		case a.Default != nil && m.from.program: // Python knows its own.
			bound.Set(a.Name, a.Default)
		}
	}
	return rest, bound, problems.Err()
}

// Function implements call.Plugins.
func (j *Job) Function(s *call.Scope, name string, builtIn bool) (call.Function, bool, error) {
	m, found, err := j.member(s, functionKind, name, builtIn)
	if !found {
		return call.Function{}, false, err
	}
	return m.function(), true, nil
}

// Functions implements call.Plugins.
func (j *Job) Functions(s *call.Scope, wanted func(module string) bool) call.Table {
	table := call.Table{}
	for _, m := range j.members(s, functionKind, wanted) {
		table[m.name] = m.function()
	}
	return table
}

func (m member) function() call.Function {
	effect := call.Changes
	if m.ReadOnly {
		effect = call.Observes
	}
	return call.Plugged(m.name, effect, m.signature(), func(ctx context.Context, s *call.Scope, request call.Request) (value.Value, error) {
		rest, named, err := m.bind(request.Args, request.Kwargs)
		if err != nil {
			return nil, err
		}
		if !m.from.program { // Python binds them again, decorators and all.
			rest, named = request.Args, request.Kwargs.Clone()
		}
		r := m.errand(s)
		r.readOnly = m.ReadOnly
		return r.ask(ctx, "call", "name", m.local, "args", value.Tuple(rest), "kwargs", named)
	})
}
