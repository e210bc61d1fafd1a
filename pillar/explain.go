package pillar

import (
	"context"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Setting is one source's say on a key.
type Setting struct {
	Layer
	Pos   diag.Pos    // Where the key is written.
	Value value.Value // For a Hiera file, before interpolation.
	// Above means that Value is set at a key above the one asked for, and is no mapping, so it wiped out what was below.
	Above bool
}

// Explanation says how a key came by its value.
type Explanation struct {
	Value    value.Value
	Found    bool
	Settings []Setting // From the weakest to the strongest: each overrides, or merges into, those before it.
}

// Explain compiles a pillar, and traces a key such as app:port.
func Explain(ctx context.Context, s *call.Scope, request Request, key string) (Explanation, error) {
	var explanation Explanation
	steps := strings.Split(markSteps(key), "\x00")
	request.Visit = func(layer Layer) {
		if setting, ok := trace(layer, steps); ok && (!setting.Above || len(explanation.Settings) > 0) {
			explanation.Settings = append(explanation.Settings, setting)
		}
	}
	data, err := Compile(ctx, s, request)
	if err != nil {
		return Explanation{}, err
	}
	explanation.Value, explanation.Found = Lookup(data, key, ":")
	return explanation, nil
}

func trace(layer Layer, steps []string) (Setting, bool) {
	setting := Setting{Layer: layer, Value: layer.Data}
	for _, step := range steps {
		_, isMap := setting.Value.(*value.Map)
		inner, found := value.Step(setting.Value, step)
		if !found {
			setting.Above = true
			return setting, !isMap
		}
		if origin := originOf(setting.Value, step); origin != nil {
			setting.Pos = origin.Pos()
		}
		setting.Value = inner
	}
	return setting, true
}

func originOf(container value.Value, step string) *value.Origin {
	m, _ := container.(*value.Map)
	for _, e := range m.Entries() {
		if value.Str(e.Key) == step {
			return e.Origin
		}
	}
	if list, ok := container.(*value.List); ok {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < list.Len() {
			return list.Origin(i)
		}
	}
	return nil
}
