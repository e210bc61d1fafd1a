package config

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// FillUnset gives each empty field the option, as config.option finds it, that its key names after prefix.
func FillUnset(ctx context.Context, s *call.Scope, prefix string, fields map[string]*string) error {
	for option, field := range fields {
		if *field != "" {
			continue
		}
		setting, err := s.Invoke(ctx, call.Request{Function: "config.option", Args: []value.Value{prefix + option}})
		if err != nil {
			return err
		}
		if value.Truthy(setting.Value) {
			*field = value.Str(setting.Value)
		}
	}
	return nil
}
