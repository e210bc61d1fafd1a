package call

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// Request names a function and its arguments.
type Request struct {
	Function string
	Args     []value.Value
	Kwargs   *value.Map
}

// ListedRequest reads arguments as module.run lists them: a mapping holds named ones, and anything else is positional.
func ListedRequest(function string, arguments value.Value) Request {
	request := Request{Function: function, Kwargs: &value.Map{}}
	items, isList := value.Sequence(arguments)
	if !isList && arguments != nil {
		items = []value.Value{arguments}
	}
	for _, item := range items {
		if named, ok := item.(*value.Map); ok {
			request.Kwargs.Update(named)
		} else {
			request.Args = append(request.Args, item)
		}
	}
	return request
}

// Result is a function's answer, and its exit code.
type Result struct {
	Value   value.Value
	Retcode int
	// Unmasked is set if Value shows secrets. It is then for the one who asked, and must be stored nowhere.
	Unmasked bool
	// Pillar is set if Value is the host's pillar, or part of it. That is not stored with a job either.
	Pillar bool
}

// Answer gives the value, or as an error the text that Execute makes of one.
// A failed function's report, such as a listing with its problems, is still a value.
func (r Result) Answer() (value.Value, error) {
	if text, ok := r.Value.(string); ok && r.Retcode != 0 {
		return nil, errors.New(strings.TrimPrefix(text, "ERROR: "))
	}
	return r.Value, nil
}

// Lookup finds a function, or says what was probably meant.
func (t Table) Lookup(name string) (Function, error) {
	f, ok := t[name]
	if !ok {
		return f, notAvailable(name, t.Advise(name))
	}
	return f, nil
}

// Invoke calls a function. The exit code that it sets does not reach its caller's.
func (s *Scope) Invoke(ctx context.Context, request Request) (Result, error) {
	return value.Catch(func() (Result, error) { return s.invoke(ctx, request) })
}

func (s *Scope) invoke(ctx context.Context, request Request) (Result, error) {
	f, err := s.Lookup(request.Function)
	if err != nil {
		if _, _, broken := s.plugged(request.Function); broken != nil {
			return Result{}, broken
		}
		if result, ok := s.standIn(ctx, request); ok {
			return result, nil
		}
		return Result{}, err
	}
	if f.Needs&NeedsFiles != 0 {
		if s, err = s.Place(ctx); err != nil {
			return Result{}, err
		}
	}
	target := reflect.New(f.Type).Interface()
	if err := args.Bind(target, request.Args, request.Kwargs); err != nil {
		return Result{}, fmt.Errorf("%s: %s", f.Name, err.Error())
	}
	if result, ok := s.standIn(ctx, request); ok {
		return result, nil
	}
	if f.Effect != Computes {
		s.Observe()
	}
	if action, ok := target.(Action); ok {
		return s.Perform(ctx, action)
	}
	if f.run != nil {
		return s.nest(func() (value.Value, error) { return f.run(ctx, s, request) })
	}
	return s.nest(func() (value.Value, error) { return target.(Query).Call(ctx, s) })
}

// Perform runs an action whose arguments are already filled in.
func (s *Scope) Perform(ctx context.Context, action Action) (Result, error) {
	return s.nest(func() (value.Value, error) { return action.Run(ctx, s, s.writer) })
}

func (s *Scope) nest(function func() (value.Value, error)) (Result, error) {
	outer := *s.retcode
	defer s.SetRetcode(outer)
	s.SetRetcode(0)
	s.depth++
	defer func() { s.depth-- }()
	answer, err := function()
	return Result{Value: answer, Retcode: *s.retcode}, err
}

// Execute runs a job's own function. A failure becomes its answer, as Salt reports one.
// The answer has its secrets masked.
func (s *Scope) Execute(ctx context.Context, request Request) (result Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result = Result{Value: fmt.Sprintf("ERROR: %s hit a fault in Natron: %v", request.Function, fault), Retcode: 1}
		}
		result.Value, result.Unmasked = s.Secrets.Value(result.Value, *s.revealed+1), *s.revealed > secret.None
	}()
	var err error
	if s.Plugins != nil {
		err = s.Plugins.Begin(ctx, s, request)
	}
	if err == nil {
		result, err = s.Invoke(ctx, request)
	}
	if err != nil {
		return Result{Value: "ERROR: " + err.Error(), Retcode: max(result.Retcode, 1)}
	}
	result.Pillar = strings.HasPrefix(request.Function, "pillar.")
	if answer, ok := result.Value.(*value.Map); ok && result.Retcode == 0 &&
		(answer.At("result") == false || answer.At("success") == false) {
		result.Retcode = 1
	}
	return result
}
