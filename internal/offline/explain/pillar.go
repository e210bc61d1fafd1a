package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

// PillarKey shows a key's value, which file and line set it, and what that overrode.
// It gives nothing if the pillar has errors.
func (s *Subject) PillarKey(ctx context.Context, key string) (string, error) {
	if len(s.Fatal) > 0 {
		return "", nil
	}
	found, err := pillar.Explain(ctx, s.PillarScope(), s.PillarRequest(), key)
	if err != nil {
		return "", err
	}
	if len(found.Settings) == 0 && !found.Found {
		return "", diag.Errorf(diag.Pos{}, "the pillar of %s has no key %q", s.Host.ID, key).WithHelp(s.adviseOnKey(ctx, key))
	}
	var out strings.Builder
	if found.Found {
		fmt.Fprintf(&out, "%s on %s is%s\n", key, s.Host.ID, s.pillarValue(found.Value, "  "))
	} else {
		fmt.Fprintf(&out, "%s on %s is not set\n", key, s.Host.ID)
	}
	for i, setting := range slices.Backward(found.Settings) {
		where := setting.Pos.String()
		if setting.Source == "classifier" {
			where = "the inventory"
		} else if setting.Pos.File == nil {
			where = setting.File
		}
		fmt.Fprintf(&out, "\n%s %s\n", role(found, i), where)
		if setting.Above {
			out.WriteString("  which sets a key above it to what is no mapping\n")
		} else {
			fmt.Fprintf(&out, "  value:%s\n", s.pillarValue(setting.Value, "    "))
		}
		if setting.Via.File != nil {
			fmt.Fprintf(&out, "  read because of %s\n", setting.Via)
		}
		if setting.Environment != "" && setting.Environment != "base" {
			fmt.Fprintf(&out, "  in the environment %s\n", setting.Environment)
		}
	}
	return out.String(), nil
}

// role says what became of a setting. It goes by the result, so it holds for any merge strategy.
func role(found pillar.Explanation, i int) string {
	setting := found.Settings[i]
	replaces := func(later pillar.Setting) bool {
		return later.Above || !value.IsContainer(later.Value) || value.Equal(later.Value, found.Value)
	}
	switch isLast := i == len(found.Settings)-1; {
	case isLast && setting.Above:
		return "removed by"
	case isLast:
		return "set by"
	case survives(setting.Value, found.Value) && !slices.ContainsFunc(found.Settings[i+1:], replaces):
		return "merged with"
	}
	return "overrides"
}

// survives reports whether some of a mapping or list is in the result.
func survives(part, result value.Value) bool {
	if items, isList := value.Sequence(result); isList {
		own, _ := value.Sequence(part)
		return len(own) > 0 && slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(item, own[0]) })
	}
	own, _ := part.(*value.Map)
	whole, _ := result.(*value.Map)
	return slices.ContainsFunc(own.Entries(), func(e value.Entry) bool {
		kept, has := whole.Get(e.Key)
		return has && (value.Equal(e.Value, kept) || survives(e.Value, kept))
	})
}

// pillarValue gives a value as it follows a word: on that line if it is simple, or else below it.
func (s *Subject) pillarValue(v value.Value, margin string) string {
	text := YAML(s.Scope.Secrets, v)
	if _, isText := v.(string); !isText && !value.IsContainer(v) && s.Scope.Secrets.In(value.Str(v)) > secret.None {
		text = secret.Mask // A small number, which masking by text passes over.
	}
	if value.IsContainer(v) && value.Truthy(v) || strings.Contains(text, "\n") {
		return "\n" + indented(text, margin)
	}
	return " " + text
}

// adviseOnKey looks for a slip at the first step of the key that fails.
func (s *Subject) adviseOnKey(ctx context.Context, key string) string {
	if data, err := s.Scope.Pillar(ctx); err == nil && data.Len() == 0 {
		return s.Scope.WhyNoPillar(ctx)
	}
	at, walked := s.Pillar, ""
	for step := range strings.SplitSeq(key, ":") {
		inner, found := at.Get(step)
		if !found {
			if meant, ok := diag.Nearest(step, at.Names()); ok {
				return fmt.Sprintf("did you mean %q?", walked+meant)
			}
			break
		}
		at, _ = inner.(*value.Map)
		walked += step + ":"
	}
	return ""
}
