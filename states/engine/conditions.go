package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/value"
)

// skipReason says why onlyif, unless or creates keeps the state from running, or is "".
func (t *task) skipReason(ctx context.Context) (string, error) {
	if t.cleared {
		t.cleared = false // A retry checks again.
		return "", nil
	}
	if met, err := t.allHold(ctx, t.Onlyif); err != nil || !met {
		return "onlyif condition is false", wrap("onlyif", err)
	}
	if len(t.Unless) > 0 {
		if met, err := t.allHold(ctx, t.Unless); err != nil || met {
			return "unless condition is true", wrap("unless", err)
		}
	}
	for _, path := range t.Creates {
		if _, err := files.Stat(t.host.Reader, path); err != nil {
			return "", nil //nolint:nilerr // What cannot be seen has not been created.
		}
	}
	switch len(t.Creates) {
	case 0:
		return "", nil
	case 1:
		return t.Creates[0] + " exists", nil
	}
	return "All files in creates exist", nil
}

func wrap(condition string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", condition, err)
}

func (t *task) allHold(ctx context.Context, conditions []value.Value) (bool, error) {
	for _, condition := range conditions {
		var holds bool
		var err error
		switch condition := condition.(type) {
		case string:
			holds, err = t.succeeds(ctx, condition, t.Shell)
			if errors.Is(err, fs.ErrNotExist) && !t.dry {
				// The command's folder or user is not there yet, so what it looks for is not either.
				holds, err = false, nil
			}
		case *value.Map:
			holds, err = t.functionHolds(ctx, condition)
		case bool:
			holds = condition
		default:
			err = fmt.Errorf("a condition is a command or a mapping with `fun`, not a %s", value.TypeName(condition))
		}
		if err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}

func (t *task) succeeds(ctx context.Context, line string, arguments *value.Map) (bool, error) {
	var options shell.Options
	if err := args.Bind(&options, nil, arguments); err != nil {
		return false, err
	}
	result, err := options.OrShell(t.scope.Grains.Text("shell")).Query(ctx, t.host.Reader, line)
	return result.Code == 0, err
}

func (t *task) functionHolds(ctx context.Context, condition *value.Map) (bool, error) {
	var check struct {
		Function string        `arg:"fun,required"`
		Args     []value.Value `arg:"args"`
		Path     string        `arg:"get_return"`
		Kwargs   *value.Map    `arg:"**"`
	}
	if err := args.Bind(&check, nil, condition); err != nil {
		return false, err
	}
	result, err := t.scope.Invoke(ctx, call.Request{Function: check.Function, Args: check.Args, Kwargs: check.Kwargs})
	if check.Path != "" {
		result.Value, _ = value.Traverse(result.Value, check.Path, ":")
	}
	return result.Retcode == 0 && value.Truthy(result.Value), err
}

// check lets check_cmd decide the result.
func (t *task) check(ctx context.Context, outcome *Outcome) {
	for _, line := range t.CheckCmd {
		passed, err := t.succeeds(ctx, line, nil)
		if err == nil && !passed {
			err = errors.New("check_cmd determined the state failed")
		}
		if err != nil {
			outcome.fail(err)
			return
		}
		outcome.Status, outcome.Comment = Succeeded, "check_cmd determined the state succeeded"
	}
}
