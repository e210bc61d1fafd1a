// Package reg owns the reg.* state types.
package reg

import (
	"cmp"
	"context"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Present]("reg.present", win32.Kernel),
		states.Define[Absent]("reg.absent", win32.Kernel),
		states.Define[KeyAbsent]("reg.key_absent", win32.Kernel),
	}
}

// Located holds the arguments that name a key.
type Located struct {
	Name   string `arg:"name,required"`      // The key with its hive, such as HKLM\SOFTWARE\Acme.
	View32 bool   `arg:"use_32bit_registry"` // Use the view of 32-bit programs.
}

func (l Located) key() (registry.Key, error) { return registry.ParseKey(l.Name, l.View32) }

func entry(name args.Text) string { return cmp.Or(string(name), "(Default)") }

// add plans a change, under the words that Salt has for it in a real run and in a dry one.
func add(plan *states.Plan, done, pending string, details *value.Map, change win32.Change) {
	step := plan.Add(value.MapOf("reg", value.MapOf(done, details)), change.Apply)
	step.Preview, step.Foresee = value.MapOf("reg", value.MapOf(pending, details)), change.Foresee
}

// Present makes sure that a registry key exists and has a value of the given type.
// With neither vname nor vdata it makes only the key.
type Present struct {
	Located
	ValueName args.Text     `arg:"vname"`                  // The value's name. The key's default value if unset.
	Data      value.Value   `arg:"vdata"`                  // Text, a number, a list of texts, or for REG_BINARY text, !!binary data or a list of bytes.
	Type      registry.Type `arg:"vtype" default:"REG_SZ"` // REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_DWORD, REG_QWORD, REG_BINARY, REG_NONE or a rarer one.
	access.Salt
}

// Plan implements states.State.
func (s Present) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	plan := states.Plan{Comment: entry(s.ValueName) + " in " + s.Name + " is already present"}
	key, err := s.key()
	if err != nil {
		return plan, err
	}
	exists, err := key.Exists(env.Host)
	if err != nil {
		return plan, err
	}
	isKeyOnly := s.ValueName == "" && s.Data == nil
	if isKeyOnly {
		plan.Comment = s.Name + " is already present"
	}
	if !exists {
		plan.Comment, plan.Pending = "Added "+s.Name, "Will add "+s.Name
		add(&plan, "Added", "Will add", value.MapOf("Key", s.Name), key.Create(false))
	}
	// The value may be a secret that only the new DACL keeps from others, so it comes last.
	if err := s.planAccess(&plan, env.Host, key, exists); err != nil || isKeyOnly {
		return plan, err
	}
	err = s.planValue(&plan, env, key)
	return plan, err
}

// Check implements states.Checker.
func (s Present) Check(string) diag.List {
	problems := s.Problems(security.Key)
	if _, err := s.key(); err != nil {
		problems = append(problems, diag.Errorf(diag.Pos{}, "%w", err))
	}
	if _, err := registry.Encode(s.Type, s.Data, ""); err != nil && s.Data != nil {
		problems = append(problems, diag.Errorf(diag.Pos{}, "%w", err))
	}
	return problems
}

func (s Present) planAccess(plan *states.Plan, h host.Reader, key registry.Key, exists bool) error {
	policy, err := s.Policy(h, key.Object().Kind)
	if err != nil || policy.Parts() == 0 {
		return err
	}
	compare := security.PlanNew
	if exists {
		compare = security.Plan
	}
	change, err := compare(h, key.Object(), policy)
	if err != nil || exists && change.IsZero() {
		return err
	}
	if exists {
		plan.Comment, plan.Pending = "Changed the security of "+s.Name, "Will change the security of "+s.Name
	}
	plan.Add(change.Describe(h), change.Apply).Foresee = change.Foresee
	return nil
}

func (s Present) planValue(plan *states.Plan, env states.Env, key registry.Key) error {
	var typed string
	if given := env.Self.Args.Entry("vdata"); given != nil {
		typed = args.TypedText(given.Origin)
	}
	wanted, err := registry.Encode(s.Type, s.Data, typed)
	if err != nil {
		return err
	}
	current, exists, err := key.Read(env.Host, string(s.ValueName))
	if err != nil || exists && current.Equal(wanted) {
		return err
	}
	what := entry(s.ValueName) + " to " + s.Name
	plan.Comment, plan.Pending = "Added "+what, "Will add "+what
	details := value.MapOf("Key", s.Name, "Entry", entry(s.ValueName), "Value", wanted.Value())
	if exists && current.Type != wanted.Type {
		details.Update(states.Changed("Type", current.Type.String(), wanted.Type.String()))
	}
	add(plan, "Added", "Will add", details, key.Set(string(s.ValueName), &wanted))
	return nil
}

// Absent makes sure that a registry key does not have a value. The key stays.
type Absent struct {
	Located
	ValueName args.Text `arg:"vname"` // The value's name. The key's default value if unset.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	plan := states.Plan{Comment: s.Name + " is already absent"}
	key, err := s.key()
	if err != nil {
		return plan, err
	}
	if _, exists, err := key.Read(env.Host, string(s.ValueName)); !exists {
		return plan, err
	}
	what := entry(s.ValueName) + " from " + s.Name
	plan.Comment, plan.Pending = "Removed "+what, "Will remove "+what
	add(&plan, "Removed", "Will remove", value.MapOf("Key", s.Name, "Entry", entry(s.ValueName)), key.Set(string(s.ValueName), nil))
	return plan, nil
}

// KeyAbsent makes sure that a registry key, with all its values and subkeys, does not exist.
// It refuses a hive, and a key such as HKLM\SOFTWARE.
type KeyAbsent struct{ Located }

// Plan implements states.State.
func (s KeyAbsent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	plan := states.Plan{Comment: s.Name + " is already absent"}
	key, err := s.key()
	if err != nil {
		return plan, err
	}
	if exists, err := key.Exists(env.Host); !exists {
		return plan, err
	}
	plan.Comment, plan.Pending = "Removed "+s.Name, "Will remove "+s.Name
	add(&plan, "Removed", "Will remove", value.MapOf("Key", s.Name), win32.Change{
		Apply: func(_ context.Context, w host.Writer) error {
			_, err := key.Remove(w)
			return err
		},
		Foresee: key.ForeseeRemoval,
	})
	return plan, key.CheckRemovable()
}
