package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// CheckPillar fails unless pillar keys, written as a:b, are there and have the right types.
type CheckPillar struct {
	Pretence
	Present    []string `arg:"present"`    // Keys of any type.
	Boolean    []string `arg:"boolean"`    // Keys that are True or False.
	Integer    []string `arg:"integer"`    // Keys that are whole numbers.
	String     []string `arg:"string"`     // Keys that are text.
	Listing    []string `arg:"listing"`    // Keys that are lists.
	Dictionary []string `arg:"dictionary"` // Keys that are mappings.
	Verbose    bool     `arg:"verbose"`    // List the keys that passed.
}

// Plan implements states.State.
func (s CheckPillar) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return states.Plan{}, err
	}
	var failures []error
	var passed []string
	for _, check := range []struct {
		typeName string
		keys     []string
	}{{"", s.Present}, {"bool", s.Boolean}, {"int", s.Integer}, {"str", s.String}, {"list", s.Listing}, {"dict", s.Dictionary}} {
		for _, key := range check.keys {
			switch v, _ := value.Traverse(pillar, key, ":"); {
			case v == nil:
				failures = append(failures, fmt.Errorf("pillar key %q is missing", key))
			case check.typeName != "" && value.TypeName(v) != check.typeName:
				failures = append(failures, fmt.Errorf("pillar key %q is a %s, not a %s", key, value.TypeName(v), check.typeName))
			default:
				passed = append(passed, key)
			}
		}
	}
	if len(failures)+len(passed) == 0 {
		return states.Plan{}, errors.New("no pillar keys are given to check")
	}
	plan := states.Plan{Comment: s.Comment, Failure: errors.Join(failures...)}
	if s.Verbose {
		plan.Comment = "These keys passed the check: " + strings.Join(passed, ", ")
	}
	return plan, nil
}
