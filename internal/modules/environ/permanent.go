package environ

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Permanence says whose variables in the Windows registry are set too, if anyone's.
type Permanence struct{ key registry.Key }

// DecodeArg implements args.Decoder.
func (p *Permanence) DecodeArg(v value.Value, _ string) error {
	switch strings.ToUpper(value.Str(v)) {
	case "HKLM", string(registry.LocalMachine):
		p.key = registry.Environment(true)
	case "TRUE", "HKCU", string(registry.CurrentUser):
		p.key = registry.Environment(false)
	case "FALSE":
	default:
		return fmt.Errorf("want True, False, HKCU or HKLM, not %s", value.Repr(v))
	}
	return nil
}

// IsStored reports whether the variables go to the registry. As in Salt, other systems ignore the argument.
func (c Change) IsStored(h host.Reader) bool { return c.Permanent.key.Hive != "" && win32.Is(h) }

// Stored is one variable's change in the registry.
type Stored struct {
	Described *value.Map // Its name, and its text or None.
	win32.Change
}

// ToStore returns what the registry lacks of the wanted variables, which Differences has checked.
func (c Change) ToStore(h host.Reader, wanted *value.Map) (changes []Stored, err error) {
	if !c.IsStored(h) {
		return nil, nil
	} else if c.ClearAll {
		return nil, errors.New("clear_all cannot be used with permanent: it would empty the variables that Windows needs")
	}
	for key, v := range wanted.All() {
		name := value.Str(key)
		current, exists, err := c.Permanent.key.Read(h, name)
		if err != nil {
			return nil, err
		} else if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("%q cannot be the name of a variable", name)
		}
		text, isText := v.(string)
		if !isText && c.FalseUnsets {
			if exists {
				changes = append(changes, Stored{value.MapOf(name, nil), c.Permanent.key.Set(name, nil)})
			}
			continue
		}
		kind := registry.String
		if strings.Count(text, "%") > 1 || current.Type == registry.ExpandString {
			kind = registry.ExpandString
		}
		data, err := registry.Encode(kind, text, "")
		if err != nil {
			return nil, err
		} else if !exists || !current.Equal(data) {
			changes = append(changes, Stored{value.MapOf(name, text), c.Permanent.key.Set(name, &data)})
		}
	}
	return changes, nil
}

func (c Change) store(ctx context.Context, w host.Writer, wanted, report *value.Map) error {
	changes, err := c.ToStore(w.Reader, wanted)
	for _, change := range changes {
		if err := change.Apply(ctx, w); err != nil {
			return err
		}
		report.Update(change.Described)
	}
	return err
}
