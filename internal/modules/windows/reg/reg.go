// Package reg owns the reg.* functions.
package reg

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[KeyExists]("reg.key_exists"),
		call.Observer[ValueExists]("reg.value_exists"),
		call.Observer[ReadValue]("reg.read_value"),
		call.Observer[ListKeys]("reg.list_keys"),
		call.Observer[ListValues]("reg.list_values"),
		call.Changer[SetValue]("reg.set_value"),
		call.Changer[DeleteValue]("reg.delete_value"),
		call.Changer[DeleteKeyRecursive]("reg.delete_key_recursive"),
		call.Changer[ImportFile]("reg.import_file").Needing(call.NeedsFiles),
		call.Changer[BroadcastChange]("reg.broadcast_change"),
	}
}

// Located holds the arguments that name a key.
type Located struct {
	Hive string    `arg:"hive,required"` // HKLM, HKCU, HKU, HKCR or HKCC, or its long name.
	Key  args.Text `arg:"key"`           // The key's path in the hive.
}

// Named is the argument that names a value.
type Named struct {
	Name args.Text `arg:"vname"` // The value's name. The key's default value if unset.
}

// View is the argument that picks a view.
type View struct {
	View32 bool `arg:"use_32bit_registry"` // Use the view of 32-bit programs.
}

func (l Located) String() string { return l.Hive + `\` + string(l.Key) }

func (l Located) in(v View) (registry.Key, error) { return registry.ParseKey(l.String(), v.View32) }

func (l Located) describe(name string, data, kind value.Value) *value.Map {
	return value.MapOf("hive", l.Hive, "key", string(l.Key), "vname", cmp.Or(name, "(Default)"), "vdata", data, "vtype", kind, "success", true)
}

// refusal words the errors that Salt answers with and does not raise, and is "" for any other.
func (l Located) refusal(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "Cannot find key: " + l.String()
	case errors.Is(err, fs.ErrPermission):
		return "Access is denied: " + l.String()
	}
	return ""
}

func (l Located) listing(list *value.List, err error) (value.Value, error) {
	if refusal := l.refusal(err); refusal != "" {
		return value.Tuple{false, refusal}, nil
	}
	return list, err
}

// KeyExists tells whether a registry key exists.
type KeyExists struct {
	Located
	View
}

// Call implements call.Query.
func (f KeyExists) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	return key.Exists(s.Host)
}

// ValueExists tells whether a registry key has a value.
type ValueExists struct {
	Located
	Named
	View
}

// Call implements call.Query.
func (f ValueExists) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	_, exists, err := key.Read(s.Host, string(f.Name))
	return exists, err
}

// ReadValue gives a registry value as vdata and vtype. If there is none, success is False.
type ReadValue struct {
	Located
	Named
	View
}

// Call implements call.Query.
func (f ReadValue) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	data, exists, err := key.Read(s.Host, string(f.Name))
	if exists {
		return f.describe(string(f.Name), data.Value(), data.Type.String()), nil
	}
	if err == nil {
		if exists, err = key.Exists(s.Host); err == nil && !exists {
			err = fs.ErrNotExist
		}
	}
	comment := f.refusal(err)
	switch {
	case err == nil && f.Name == "":
		return f.describe("", "(value not set)", "REG_SZ"), nil
	case err == nil:
		comment = "Cannot find " + string(f.Name) + " in " + f.String()
	case comment == "":
		return nil, err
	}
	answer := f.describe(string(f.Name), nil, nil)
	answer.Update(value.MapOf("success", false, "comment", comment))
	return answer, nil
}

// ListKeys names a registry key's subkeys.
type ListKeys struct {
	Located
	View
}

// Call implements call.Query.
func (f ListKeys) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	names, err := key.Subkeys(s.Host)
	return f.listing(value.ListOf(names), err)
}

// ListValues gives each value of a registry key, as reg.read_value does.
type ListValues struct {
	Located
	View
}

// Call implements call.Query.
func (f ListValues) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	names, err := key.ValueNames(s.Host)
	all := value.NewList()
	for _, name := range names {
		if data, exists, err := key.Read(s.Host, name); err != nil {
			return nil, err
		} else if exists {
			all.Append(f.describe(name, data.Value(), data.Type.String()))
		}
	}
	return f.listing(all, err)
}

// Data is the vdata argument, with a number's text as it was typed.
type Data struct {
	given value.Value
	typed string
}

// DecodeArg implements args.Decoder.
func (d *Data) DecodeArg(v value.Value, typed string) error {
	*d = Data{v, typed}
	return nil
}

// SetValue writes a registry value, and creates its key. With neither vname nor vdata it makes only the key.
type SetValue struct {
	Located
	Named
	Data Data          `arg:"vdata"`                  // The data, as for reg.present.
	Type registry.Type `arg:"vtype" default:"REG_SZ"` // Its type, as for reg.present.
	View
	Volatile bool `arg:"volatile"` // A key that is created lasts only until the next boot.
}

// Run implements call.Action.
func (f SetValue) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	data, err := registry.Encode(f.Type, f.Data.given, f.Data.typed)
	if err == nil {
		err = key.Create(f.Volatile).Apply(ctx, w)
	}
	if err != nil || f.Name == "" && f.Data.given == nil {
		return true, err
	}
	return true, key.Set(string(f.Name), &data).Apply(ctx, w)
}

// DeleteValue deletes a registry value. It answers None if there was none.
type DeleteValue struct {
	Located
	Named
	View
}

// Run implements call.Action.
func (f DeleteValue) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	key, err := f.in(f.View)
	if err == nil {
		err = key.Set(string(f.Name), nil).Apply(ctx, w)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return true, err
}

// DeleteKeyRecursive deletes a registry key and all below it, and lists those keys. It answers False if there was none.
type DeleteKeyRecursive struct {
	Located
	View
}

// Run implements call.Action.
func (f DeleteKeyRecursive) Run(_ context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	key, err := f.in(f.View)
	if err != nil {
		return nil, err
	}
	if exists, err := key.Exists(w.Reader); !exists {
		return false, err
	}
	removed, err := key.Remove(w)
	deleted := value.NewList()
	for _, each := range removed {
		deleted.Append(f.Hive + `\` + each.Path)
	}
	return value.MapOf("Deleted", deleted, "Failed", value.NewList()), err
}

// ImportFile applies a .reg file.
type ImportFile struct {
	Source string `arg:"source,required"` // The file's URL or path.
	View
}

// Run implements call.Action.
func (f ImportFile) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if !win32.Is(w.Reader) {
		return nil, win32.ErrNotWindows
	}
	file, err := source.Find(ctx, s, source.Spec{Source: f.Source, SkipVerify: true})
	if err != nil {
		return nil, err
	}
	path, err := file.Cache(ctx)
	if err != nil {
		return nil, err
	}
	return true, w.Do(ctx, command.Spec{Argv: argv.Of("reg.exe", "import", path).If(f.View32, "/reg:32").If(!f.View32, "/reg:64")})
}

// BroadcastChange tells the programs of the minion's own session that the environment has changed.
type BroadcastChange struct{}

// Run implements call.Action.
func (BroadcastChange) Run(_ context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, registry.Broadcast(w)
}
